/** What stands in a record, and in everything made from one, in place of a sensitive value. */
export const MASK = '[sensitive]';

/** A value that was masked. Its path starts with `arguments`, `result` or `preview`. */
export interface Hidden {
  path: string[];
  value: unknown;
  /** The field is not sensitive itself, but has such a value in it. */
  quotes?: true;
}

/** A result with its sensitive values put back. */
export function unmasked(result: unknown, hidden: Hidden[] = []): unknown {
  const whole = { result: structuredClone(result) };
  for (const { path, value } of hidden.filter(({ path }) => path[0] === 'result')) {
    const holder = path.slice(0, -1).reduce((node, key) => Object(node[key]), Object(whole));
    holder[path.at(-1) ?? ''] = value;
  }
  return whole.result;
}
