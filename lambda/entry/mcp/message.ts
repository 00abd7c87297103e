import { Problem } from '../../model/problem.ts';
import { MAX_DEPTH, tooDeep } from '../../schema/depth.ts';
import { type Request, rawBody } from '../http/request.ts';

/** Well above the limit on arguments, so that it is the tool that refuses those, in words that a model gets to read. */
const MAX_MESSAGE_BYTES = 1_048_576;

export const PARSE_ERROR = -32_700;
export const INVALID_REQUEST = -32_600;

/** One JSON-RPC message. A call's arguments are kept apart, where the SDK can neither refuse nor alter them. */
export interface Message {
  envelope: unknown;
  arguments?: unknown;
}

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

/** Throws a `SyntaxError` for what is not JSON, and a `Problem` for what is past a limit. */
export function readMessage({ event }: Request): Message {
  const bytes = rawBody(event);
  if (bytes.length > MAX_MESSAGE_BYTES) {
    throw new Problem('too_large', `The message is ${bytes.length} bytes, and the limit is ${MAX_MESSAGE_BYTES}.`);
  }
  const message = split(parse(bytes));
  if (Array.isArray(message.envelope)) {
    throw new Problem('invalid_request', 'JSON-RPC batches are not accepted. Send one message in each request.');
  }
  if (tooDeep(message.envelope)) {
    throw new Problem('too_large', `The message is nested too deeply: the limit is ${MAX_DEPTH} levels.`);
  }
  return message;
}

function parse(bytes: Buffer): unknown {
  try {
    return JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes));
  } catch (error) {
    throw new SyntaxError(`The request body is not valid JSON in UTF-8: ${(error as Error).message}`);
  }
}

function split(sent: unknown): Message {
  if (!isObject(sent) || sent.method !== 'tools/call' || !isObject(sent.params)) return { envelope: sent };
  const { arguments: args, ...params } = sent.params;
  return { envelope: { ...sent, params }, arguments: args };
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
