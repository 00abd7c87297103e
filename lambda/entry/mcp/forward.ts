import type { APIGatewayProxyEvent } from 'aws-lambda';
import type { CatalogEntry } from '../../model/catalog.ts';
import { clip, Problem } from '../../model/problem.ts';
import { invokerOf } from '../../runtime/runtime.ts';
import { fromResponse, problemReply, type Reply } from '../http/reply.ts';
import { headerValues, type Request } from '../http/request.ts';

/** The only headers that reach a tool, each with the `_meta` key that can stand in for it. */
const PASSED_ON = {
  authorization: undefined,
  'oncegate-run': 'oncegate/run',
  'oncegate-step': 'oncegate/step',
  'oncegate-operation': 'oncegate/operation',
  'idempotency-key': 'oncegate/idempotency-key',
};

/** The event with just those headers. A header and a `_meta` key that differ are both kept, so reading it is refused. */
export function withMeta(event: APIGatewayProxyEvent, meta: Record<string, unknown> = {}): APIGatewayProxyEvent {
  // Ignored, a misspelt key would leave a retry unprotected, and a misspelt run would leave its limits behind.
  const known = Object.values(PASSED_ON).flatMap((key) => key ?? []);
  const stray = Object.keys(meta).find((key) => /^oncegate\b/i.test(key) && !known.includes(key));
  if (stray) {
    const message = `Unknown _meta key ${JSON.stringify(clip(stray, 64))}. Nothing was done. Use ${known.join(', ')}.`;
    throw new Problem('invalid_request', message);
  }
  const multiValueHeaders: Record<string, string[]> = {};
  for (const [name, key] of Object.entries(PASSED_ON)) {
    const values = headerValues(event, name);
    const given = key && meta[key];
    if (given !== undefined && given !== null) values.push(typeof given === 'string' ? given : JSON.stringify(given));
    if (values.length > 0) multiValueHeaders[name] = values;
  }
  return { ...event, headers: {}, multiValueHeaders };
}

/** What the gateway would send for `POST /tools/{name}`, with the identity that it verified for this request. */
export function toolEvent(event: APIGatewayProxyEvent, name: string, body: string): APIGatewayProxyEvent {
  const path = `/tools/${name}`;
  return {
    ...event,
    resource: path,
    path,
    pathParameters: null,
    queryStringParameters: null,
    multiValueQueryStringParameters: null,
    body,
    isBase64Encoded: false,
  };
}

function noAnswer({ name, kind }: CatalogEntry, cause: unknown): Problem {
  if (kind === 'read') {
    return new Problem('unavailable', `${name} did not answer. It only reads, so call it again.`, {}, { cause });
  }
  const message =
    `It is not known whether ${name} took effect. Do not tell the user that it worked or failed. ` +
    'Send the identical call again now, which is safe: it reports what the first one did, and never does it twice.';
  return new Problem('unknown_outcome', message, { next: 'retry' }, { cause });
}

/** Invokes the tool's function once. Without its answer, a write may or may not have happened. */
export async function forward(request: Request, tool: CatalogEntry, event: APIGatewayProxyEvent): Promise<Reply> {
  const { runtime, signal } = request;
  try {
    return fromResponse(await invokerOf(runtime).request(tool.name, event, signal));
  } catch (error) {
    const problem = noAnswer(tool, error);
    runtime.log.error('A tool gave no answer', { tool: tool.name, code: problem.code, error });
    runtime.measure(tool.kind === 'read' ? { Faults: 1 } : { UnknownOutcomes: 1 });
    return problemReply(problem);
  }
}
