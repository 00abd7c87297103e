import type { Args } from '../model/call.ts';
import { Problem } from '../model/problem.ts';
import type { Limits } from '../runtime/settings.ts';
import { clip } from '../schema/clip.ts';
import { MAX_DEPTH, tooDeep } from '../schema/depth.ts';
import { isInexact, isLong, replaceNumbers } from '../schema/long-numbers.ts';

/** The body as text, within the size limit. */
function bodyText(bytes: Buffer, limit: number): string {
  if (bytes.length > limit) {
    throw new Problem('too_large', `The request body is ${bytes.length} bytes, and the limit is ${limit}. Send less.`);
  }
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new Problem('invalid_request', 'The request body is not UTF-8 text.');
  }
}

function parseJson(text: string): unknown {
  try {
    return text.trim() === '' ? null : JSON.parse(text);
  } catch (error) {
    throw new Problem('invalid_request', `The request body is not valid JSON: ${(error as Error).message}`);
  }
}

/** For a body with no schema to refuse a number that has been rounded. */
export function refuseLongNumbers(json: string): void {
  replaceNumbers(json, (literal) => {
    if (!isLong(literal) || !isInexact(literal)) return literal;
    throw new Problem('invalid_request', `The number ${clip(literal, 40)} would lose digits. Send it as a string.`);
  });
}

/** A JSON body as an object, within the limits. Models also send nothing, null, or the object inside a string. */
export function readObject(bytes: Buffer, { bodyBytes }: Limits, check?: (json: string) => void): Args {
  const text = bodyText(bytes, bodyBytes);
  const sent = parseJson(text);
  check?.(typeof sent === 'string' ? sent : text);
  const value = (typeof sent === 'string' ? parseJson(sent) : sent) ?? {};
  if (tooDeep(value)) {
    throw new Problem('too_large', `The JSON is nested too deeply: the limit is ${MAX_DEPTH} levels.`);
  }
  if (typeof value !== 'object' || Array.isArray(value)) {
    throw new Problem('invalid_request', 'The request body must be a JSON object, such as {"name": "value"}.');
  }
  return value as Args;
}
