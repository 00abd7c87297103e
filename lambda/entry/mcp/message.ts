import { jsonBytes } from '../../model/json.ts';
import { Problem } from '../../model/problem.ts';
import { MAX_DEPTH, tooDeep } from '../../schema/depth.ts';
import { isInexact, replaceNumbers } from '../../schema/long-numbers.ts';
import { type Request, rawBody } from '../http/request.ts';
import { KEY_IN_META } from './meta.ts';

/** For all but a call's arguments, which the tool refuses itself, in words that a model gets to read. */
const MAX_MESSAGE_BYTES = 1_048_576;

export const PARSE_ERROR = -32_700;
export const INVALID_REQUEST = -32_600;

/** One JSON-RPC message. A call's arguments are kept apart, where the SDK can neither refuse nor alter them. */
export interface Message {
  envelope: unknown;
  arguments?: unknown;
  /** Why a call must be refused. It still goes to its tool, to be charged and audited. */
  problem?: Problem;
}

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

/** Throws a `SyntaxError` for what is not JSON, and a `Problem` for what is past a limit. */
export function readMessage({ event }: Request): Message {
  const { text, sent } = parse(rawBody(event));
  if (Array.isArray(sent)) {
    throw new Problem('invalid_request', 'JSON-RPC batches are not accepted. Send one message in each request.');
  }
  const message: Message =
    isObject(sent) && sent.method === 'tools/call' && isObject(sent.params)
      ? splitCall(sent, sent.params, text)
      : { envelope: sent };
  const problem = pastLimits(message.envelope);
  if (problem) throw problem;
  return message;
}

function parse(bytes: Buffer): { text: string; sent: unknown } {
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    return { text, sent: JSON.parse(text) };
  } catch (error) {
    throw new SyntaxError(`The request body is not valid JSON in UTF-8: ${(error as Error).message}`);
  }
}

function pastLimits(value: unknown): Problem | undefined {
  if (tooDeep(value))
    return new Problem('too_large', `The message is nested too deeply: the limit is ${MAX_DEPTH} levels.`);
  const bytes = jsonBytes(value);
  if (bytes <= MAX_MESSAGE_BYTES) return undefined;
  return new Problem('too_large', `The message is ${bytes} bytes, and the limit is ${MAX_MESSAGE_BYTES}.`);
}

function splitCall(sent: object, { arguments: args, ...params }: Record<string, unknown>, text: string): Message {
  const envelope = { ...sent, params };
  const problem = pastLimits(envelope);
  const meta = isObject(params._meta) ? params._meta : {};
  if (!problem) return { envelope, arguments: args, problem: inexactKey(meta, text) };
  const needed = Object.entries(meta).filter(
    ([key, value]) =>
      /^(oncegate|io\.modelcontextprotocol)\//.test(key) && !pastLimits({ params: { _meta: { value } } }),
  );
  return {
    envelope: { ...sent, params: { name: params.name, _meta: Object.fromEntries(needed) } },
    arguments: args,
    problem,
  };
}

/** Two numbers that are read as one would make two writes one. */
function inexactKey(meta: Record<string, unknown>, text: string): Problem | undefined {
  const key = meta[KEY_IN_META];
  if (key === undefined || typeof key === 'string') return undefined;
  const quoted = JSON.parse(replaceNumbers(text, (literal) => (isInexact(literal) ? `"${literal}"` : literal)));
  if (JSON.stringify(quoted.params._meta[KEY_IN_META]) === JSON.stringify(key)) return undefined;
  return new Problem('invalid_request', `${KEY_IN_META} is a number that cannot be read exactly. Send it as a string.`);
}

/** The arguments as a request body, on which the tool gives the verdict that it would give on the original text. */
export const argumentsBody = (args: unknown) => JSON.stringify(writable(args ?? {}, MAX_DEPTH + 1));

function writable(value: unknown, levels: number): unknown {
  // 1e999 would be written as null, which means "omitted".
  if (typeof value === 'number' && !Number.isFinite(value)) return String(value);
  if (!isObject(value)) return value;
  // What is left is still too deep for the tool, but no longer deep enough to overflow the stack.
  if (levels === 0) return null;
  if (Array.isArray(value)) return value.map((each) => writable(each, levels - 1));
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, writable(each, levels - 1)]));
}
