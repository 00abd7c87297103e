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
