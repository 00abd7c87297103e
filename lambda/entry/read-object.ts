import type { Args } from '../model/call.ts';
import { Problem } from '../model/problem.ts';
import type { Limits } from '../runtime/settings.ts';
import { MAX_DEPTH, tooDeep } from '../schema/depth.ts';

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

/** A JSON body as an object, within the limits. Models also send nothing, null, or the object inside a string. */
export function readObject(bytes: Buffer, { bodyBytes }: Limits): Args {
  const sent = parseJson(bodyText(bytes, bodyBytes));
  const value = (typeof sent === 'string' ? parseJson(sent) : sent) ?? {};
  if (tooDeep(value)) {
    throw new Problem('too_large', `The JSON is nested too deeply: the limit is ${MAX_DEPTH} levels.`);
  }
  if (typeof value !== 'object' || Array.isArray(value)) {
    throw new Problem('invalid_request', 'The request body must be a JSON object, such as {"name": "value"}.');
  }
  return value as Args;
}
