import { clip, Problem } from '../model/problem.ts';
import type { AnyTool } from './tool.ts';

export const jsonBytes = (value: unknown) => Buffer.byteLength(JSON.stringify(value) ?? '');

/** Strips a result to its schema, or refuses it. For reads, and for writes that have not committed yet. */
export async function checkedResult(tool: AnyTool, raw: unknown, limit: number): Promise<unknown> {
  const parsed = await tool.output.safeParseAsync(raw);
  if (!parsed.success)
    throw new Error(`The result of ${tool.name} does not fit its output schema.`, { cause: parsed.error });
  const bytes = jsonBytes(parsed.data);
  if (bytes > limit) {
    const message = `The result would be ${bytes} bytes, and the limit is ${limit}. Nothing was changed. Ask for less.`;
    throw new Problem('too_large', message);
  }
  return parsed.data;
}

export interface BoundedResult {
  result?: unknown;
  truncated?: true;
}

/** Ever shorter limits on strings and arrays. Ids are short, so they survive. */
const CUTS = [4096, 512, 64];

/** For an effect that has already happened, and so must be reported whatever the provider returned. */
export async function boundedResult(tool: AnyTool, raw: unknown, limit: number): Promise<BoundedResult> {
  const parsed = await tool.output.safeParseAsync(raw).catch(() => undefined);
  if (!parsed?.success) return { truncated: true };
  if (jsonBytes(parsed.data) <= limit) return { result: parsed.data };
  for (const length of CUTS) {
    const text = JSON.stringify(parsed.data, (_, value) => {
      if (typeof value === 'string') return clip(value, length);
      return Array.isArray(value) ? value.slice(0, length / 16) : value;
    });
    if (Buffer.byteLength(text) <= limit) return { result: JSON.parse(text), truncated: true };
  }
  return { truncated: true };
}

/** Copies a value that is about to be stored, refusing what JSON would silently change. */
export function storable<T>(value: T, what: string): T {
  const text = JSON.stringify(value, function (this: Record<string, unknown>, key, each) {
    const raw = this[key];
    const plain =
      typeof raw !== 'object' || raw === null || Array.isArray(raw) || Object.getPrototypeOf(raw) === Object.prototype;
    if (plain) return each;
    throw new Error(
      `${what} must be plain JSON to be stored, and "${key}" is not. Convert it inside the tool instead.`,
    );
  });
  return text === undefined ? value : JSON.parse(text);
}
