/** Throws on a key that is not in `known`: a misspelt `key` or `pause` would otherwise switch off a protection. */
export function checkOptions<Options extends object | undefined>(
  owner: string,
  options: Options,
  known: readonly string[],
): Options {
  const takes = `It takes ${known.join(', ')}.`;
  if (options !== undefined && (typeof options !== 'object' || options === null || options instanceof AbortSignal)) {
    throw new TypeError(`The options of ${owner} must be a plain object. ${takes}`);
  }
  const unknown = Object.keys(options ?? {}).find((name) => !known.includes(name));
  if (unknown !== undefined) throw new TypeError(`${owner} has no option ${JSON.stringify(unknown)}. ${takes}`);
  return options;
}
