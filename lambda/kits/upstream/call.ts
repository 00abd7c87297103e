import { type ContentBlock, ProtocolError, type Tool } from '@modelcontextprotocol/client';
import type { Args } from '../../model/call.ts';
import { isSecureUrl } from '../../model/secure-url.ts';
import { clip } from '../../schema/clip.ts';
import type { ToolContext } from '../../tools/context.ts';
import type { Awaitable } from '../../tools/definition.ts';
import { markLongIntegers } from './digits.ts';
import { runSession } from './run-session.ts';
import { openSession, type Session, type SessionKey } from './session.ts';
import type { ImportedTool } from './tool-list.ts';

/** How to reach a server. */
export interface Connection {
  /** Your name for the server, such as `'the CRM'`. Its results are marked as untrusted, and as coming from this. */
  source: string;
  /** Its Streamable HTTP endpoint. A function is asked at each call, so it can read the environment. */
  url: string | (() => string | undefined);
  /** Headers for one call, such as your own credential for that server. */
  headers?(context: ToolContext): Awaitable<Record<string, string>>;
  /** `'run'` gives the calls of one run one session, for a server that keeps state, such as a browser. Default `'call'`. */
  session?: 'call' | 'run';
}

/** An error that the server reported. `code` is set for a JSON-RPC error, and not for a result with `isError`. */
export interface UpstreamError {
  text: string;
  code?: number;
}

/** What came of one call. Credentials that the server echoed are already taken out. */
export type Answer =
  | { type: 'result'; text: string; structured: unknown }
  | ({ type: 'error' } & UpstreamError)
  /** `unsent` is certain that `tools/call` never went out, and `misconfigured` that it never will. After `lost`, nothing is. */
  | { type: 'unsent' | 'misconfigured' | 'lost'; text: string };

export interface Call {
  tool: ImportedTool;
  /** Asked at the last moment, because the answer may hold the caller's token. */
  arguments(): Args;
  usesToken: boolean;
  handshakeMs: number;
}

/** The SDK has a timeout of its own, of a minute. The context's signal is the real one. */
const LONGEST_LAMBDA_MS = 900_000;
const CREDENTIAL_HEADER = /auth|key|token|secret|cookie/;
/** Anything shorter is no credential, and would match ordinary text. */
const SHORTEST_SECRET = 8;
const REDACTED = '[redacted]';

class BadUrl extends Error {}

function endpoint({ url }: Connection, usesToken: boolean): URL {
  const text = typeof url === 'string' ? url : url();
  if (!text || !/^\s*https?:/i.test(text) || !URL.canParse(text))
    throw new BadUrl('The url is missing, or is not an http or https URL.');
  const parsed = new URL(text);
  if (usesToken && !isSecureUrl(parsed)) {
    throw new BadUrl("The caller's token is only sent over https.");
  }
  return parsed;
}

function redacted<T>(value: T, secrets: string[]): T {
  const real = secrets.filter(({ length }) => length >= SHORTEST_SECRET);
  const hide = (text: string) => real.reduce((rest, secret) => rest.replaceAll(secret, REDACTED), text);
  return JSON.parse(JSON.stringify(value), (_, part: unknown) => {
    if (typeof part === 'string') return hide(part);
    if (typeof part === 'number') return real.includes(String(part)) ? REDACTED : part;
    if (typeof part !== 'object' || part === null || Array.isArray(part)) return part;
    return Object.fromEntries(Object.entries(part).map(([key, child]) => [hide(key), child]));
  });
}

/** An error as one line, with the cause that fetch hides behind "fetch failed". */
export function explain(error: unknown): string {
  const cause = error instanceof Error && error.cause instanceof Error ? ` (${explain(error.cause)})` : '';
  return `${error instanceof Error ? error.message : error}${cause}`;
}

/** A link is shown, and never followed. */
function textOf(part: ContentBlock): string {
  if (part.type === 'text') return part.text;
  if (part.type === 'resource_link')
    return `[link: ${[part.title ?? part.name, part.uri, part.description].filter(Boolean).join(', ')}]`;
  if (part.type !== 'resource') return `[${part.type} left out]`;
  const { resource } = part;
  return 'text' in resource
    ? `[resource: ${resource.uri}]\n${resource.text}`
    : `[binary resource left out: ${resource.uri}]`;
}

async function send({ client, signal }: Session, { name, inputSchema }: ImportedTool, args: Args): Promise<Answer> {
  try {
    // Given a definition, the client never lists the tools and calls again. With no output schema, the check is ours.
    const toolDefinition = { name, inputSchema } as Tool;
    const { content, structuredContent, isError } = await client.callTool(
      { name, arguments: args },
      { signal, toolDefinition, timeout: LONGEST_LAMBDA_MS },
    );
    const text = content.map(textOf).join('\n');
    return isError ? { type: 'error', text } : { type: 'result', text, structured: structuredContent };
  } catch (error) {
    if (error instanceof ProtocolError) return { type: 'error', text: error.message, code: error.code };
    return { type: 'lost', text: explain(signal.reason ?? error) };
  }
}

/** Sends `tools/call` at most once. */
export async function callOnce(connection: Connection, call: Call, context: ToolContext): Promise<Answer> {
  const secrets: string[] = [];
  const controller = new AbortController();
  context.signal.addEventListener('abort', () => controller.abort());

  async function connect() {
    if (call.usesToken) secrets.push(context.bearerToken());
    const args = markLongIntegers(call.tool.inputSchema, call.arguments());
    const given = Object.entries((await connection.headers?.(context)) ?? {});
    for (const [name, value] of given) {
      if (CREDENTIAL_HEADER.test(name.toLowerCase()))
        secrets.push(
          String(value)
            .trim()
            .replace(/^\w+ +/, ''),
        );
    }
    const url = endpoint(connection, call.usesToken);
    const open = (key?: SessionKey) => openSession(url, new Headers(given), controller.signal, key);
    const server = { source: connection.source, url: url.href };
    const session = await (connection.session === 'run' ? runSession(context, server, open) : open());
    return { session, args };
  }

  // A handshake that used up the whole time would leave an unknown outcome, where nothing was even sent.
  const timer = setTimeout(() => controller.abort(new Error('The handshake took too long.')), call.handshakeMs);
  const ready = await new Promise<Awaited<ReturnType<typeof connect>>>((resolve, reject) => {
    controller.signal.addEventListener('abort', () => reject(controller.signal.reason));
    connect().then(resolve, reject);
  }).catch((error: unknown) => ({ error }));
  clearTimeout(timer);
  if ('error' in ready) {
    const text = clip(redacted(explain(ready.error), secrets), 1_000);
    return { type: ready.error instanceof BadUrl ? 'misconfigured' : 'unsent', text };
  }

  const answer = await send(ready.session, call.tool, ready.args);
  await ready.session.close().catch(() => {});
  return redacted(answer, secrets);
}
