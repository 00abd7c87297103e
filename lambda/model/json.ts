import { Problem } from './problem.ts';

export const jsonBytes = (value: unknown) => Buffer.byteLength(JSON.stringify(value) ?? '');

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

/** The same, for a value with a limit on its size. */
export function bounded<T>(value: T, limit: number, what: string): T {
  if (jsonBytes(value) > limit)
    throw new Problem('too_large', `${what} would be over its limit of ${limit} bytes. Nothing was done.`);
  return storable(value, what);
}
