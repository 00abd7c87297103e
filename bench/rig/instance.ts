import { pathToFileURL } from 'node:url';
import type { APIGatewayProxyResult } from 'aws-lambda';
import { resolveSettings } from '../../lambda/runtime/settings.ts';
import type { Environment } from '../../lambda/runtime/variables.ts';
import type { Bundles, FunctionName } from './bundles.ts';
import { Child } from './child.ts';
import { OWN_TABLE } from './database.ts';
import type { Invoked } from './host.ts';

/** A heap that fits the smallest Lambda. Left alone, V8 would size it for the whole machine. */
const NODE_FLAGS = ['--expose-gc', '--max-semi-space-size=6', '--max-old-space-size=116'];

const ONCEGATE: Environment = {
  ONCEGATE_SERVICE: 'bench',
  ONCEGATE_TABLE: OWN_TABLE,
  ONCEGATE_SETTINGS: JSON.stringify(resolveSettings()),
  ONCEGATE_CURSOR_KEY: 'bench',
  ONCEGATE_TABLES: JSON.stringify({ tickets: 'tickets', orders: 'orders' }),
};

/** What Lambda and the construct would set, with every AWS endpoint on this machine. Nothing is inherited. */
export const functionEnvironment = (endpoint: string) => ({
  ...ONCEGATE,
  ONCEGATE_FUNCTION_PREFIX: 'bench',
  AWS_ENDPOINT_URL: endpoint,
  AWS_REGION: 'us-east-1',
  AWS_ACCESS_KEY_ID: 'local',
  AWS_SECRET_ACCESS_KEY: 'local',
  AWS_SESSION_TOKEN: 'local',
  AWS_EC2_METADATA_DISABLED: 'true',
  AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
  AWS_LAMBDA_FUNCTION_NAME: 'bench',
  AWS_LAMBDA_INITIALIZATION_TYPE: 'on-demand',
  TZ: ':UTC',
});

/** One execution environment: a process that loads its bundle on the first call, and takes one call at a time. */
export class Instance {
  readonly #child: Child;
  /** The most that was resident at the end of a call. */
  peakBytes = 0;

  static async start(bundles: Bundles, name: FunctionName, endpoint: string, variables = {}): Promise<Instance> {
    const env = { ...functionEnvironment(endpoint), ...variables };
    const child = new Child(bundles.host, [pathToFileURL(bundles[name]).href], { env, execArgv: NODE_FLAGS });
    await child.next();
    return new Instance(child);
  }

  private constructor(child: Child) {
    this.#child = child;
  }

  get logBytes(): number {
    return this.#child.stdoutBytes;
  }

  async invoke<Response = APIGatewayProxyResult>(event: unknown, timeoutMs = 10_000) {
    const { response, ms, residentBytes } = await this.#child.ask<Invoked>({ event, timeoutMs });
    this.peakBytes = Math.max(this.peakBytes, residentBytes);
    return { response: response as Response, ms };
  }

  /** An HTTP call that must succeed, since a quick refusal would pass for speed. */
  async call<Body>(event: unknown): Promise<{ body: Body; ms: number }> {
    const { response, ms } = await this.invoke(event);
    if (response.statusCode > 201) throw new Error(`A call was answered ${response.statusCode}: ${response.body}`);
    return { body: JSON.parse(response.body), ms };
  }

  /** What the heap holds after a full collection. */
  liveHeapBytes(): Promise<number> {
    return this.#child.ask('heap');
  }

  kill(): void {
    this.#child.kill();
  }
}
