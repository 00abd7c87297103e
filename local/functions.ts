import type { APIGatewayProxyEvent, APIGatewayProxyResult } from 'aws-lambda';
import { createConsoleHandler } from '../lambda/entry/console/handler.ts';
import { createControlHandler } from '../lambda/entry/control.ts';
import type { HttpHandler } from '../lambda/entry/http/middleware.ts';
import { type Target, TIMEOUT_SECONDS } from '../lambda/entry/http/routes.ts';
import { createMcpHandler } from '../lambda/entry/mcp/handler.ts';
import { createStatusHandler } from '../lambda/entry/status.ts';
import { createSweeperHandler } from '../lambda/entry/sweeper.ts';
import { createToolHandler } from '../lambda/entry/tool.ts';
import { GET_OPERATION } from '../lambda/model/catalog.ts';
import type { LambdaContext } from '../lambda/runtime/invocation.ts';
import type { Invoker, Runtime } from '../lambda/runtime/runtime.ts';
import type { AnyTool } from '../lambda/tools/tool.ts';
import { LOCAL_ISSUER } from './issuer.ts';

/** The handlers that are deployed, in this process, each with its function's deadline. */
export interface Functions {
  invoke(target: Target, event: APIGatewayProxyEvent): Promise<APIGatewayProxyResult>;
  sweep(): Promise<void>;
  /** Resolves once all queued work has ended. */
  idle(): Promise<void>;
}

/** Makes the Lambda context for one invocation of the named function or tool. */
export type ContextFactory = (name: string, timeoutSeconds: number) => LambdaContext;

export const realDeadline: ContextFactory = (_name, timeoutSeconds) => {
  const deadline = performance.now() + timeoutSeconds * 1000;
  return { getRemainingTimeInMillis: () => Math.floor(deadline - performance.now()) };
};

let consoleHandler: HttpHandler | undefined;

/** Bundles the page at its first request, since most starts and tests never ask for it. */
const serveConsole: HttpHandler = async (event, context) => {
  const { buildConsoleAssets } = await import('../console/assets.ts');
  consoleHandler ??= createConsoleHandler({ assets: buildConsoleAssets() });
  return consoleHandler(event, context);
};

export function createFunctions(tools: AnyTool[], base: Runtime, contextFor = realDeadline): Functions {
  const catalog = tools.map(({ entry }) => entry);
  const queued = new Set<Promise<unknown>>();
  const invoker: Invoker = {
    // As on Lambda, a caller that runs out of time stops waiting, and the function runs on.
    request: (tool, event, signal) =>
      new Promise((resolve, reject) => {
        signal.throwIfAborted();
        signal.addEventListener('abort', () => reject(signal.reason));
        invoke(tool === GET_OPERATION.name ? 'status' : { tool }, event).then(resolve, reject);
      }),
    async enqueue(name, order) {
      const work = toolFunction(name)(order)
        .catch((error: unknown) => base.log.error('Queued work failed', { tool: name, error }))
        .finally(() => queued.delete(work));
      queued.add(work);
    },
  };
  const runtime = { ...base, invoker };
  const toolHandlers = new Map(tools.map((tool) => [tool.name, { tool, handler: createToolHandler(tool, runtime) }]));
  const shared: Record<Extract<Target, string>, HttpHandler> = {
    status: createStatusHandler(runtime),
    control: createControlHandler(catalog, runtime),
    mcp: createMcpHandler(catalog, runtime, { authorizationServers: [LOCAL_ISSUER] }),
    console: serveConsole,
  };
  const sweeper = createSweeperHandler(catalog, runtime);

  function toolFunction(name: string) {
    const found = toolHandlers.get(name);
    if (!found) throw new Error(`There is no function for the tool ${name}.`);
    return (event: Parameters<typeof found.handler>[0]) =>
      found.handler(event, contextFor(name, found.tool.entry.timeoutSeconds));
  }

  async function invoke(target: Target, event: APIGatewayProxyEvent): Promise<APIGatewayProxyResult> {
    const response =
      typeof target === 'string'
        ? await shared[target](event, contextFor(target, TIMEOUT_SECONDS[target]))
        : await toolFunction(target.tool)(event);
    if (!response) throw new Error('The function gave no response.');
    return response;
  }

  return {
    invoke,
    sweep: () => sweeper({}, contextFor('sweeper', TIMEOUT_SECONDS.sweeper)),
    async idle() {
      while (queued.size > 0) await Promise.all(queued);
    },
  };
}
