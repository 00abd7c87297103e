/** Further than any one emoji or accented letter reaches. */
const LONGEST_CHARACTER = 32;

/** Shortens text that is echoed or stored, without splitting a character, a flag or a joined emoji. */
export function clip(text: string, length: number): string {
  if (text.length <= length) return text;
  const characters = new Intl.Segmenter().segment(text.slice(0, length + 2));
  const start = characters.containing(length)?.index ?? length;
  const end = length - start > LONGEST_CHARACTER ? length : start;
  return `${text.slice(0, end).replace(/[\uD800-\uDBFF]$/, '')}…`;
}

/** Like {@link clip}, for a hard limit: the ellipsis counts too. */
export const clipWithin = (text: string, length: number) => (text.length > length ? clip(text, length - 1) : text);

/** Text with U+FFFD for each half of a surrogate pair. Model providers refuse a request that holds one. */
export const wellFormed = (text: string) => text.replace(/\p{Surrogate}/gu, '\uFFFD');

/** The same for all the text in a result, which a tool or a server may have cut at any place. */
export function wellFormedJson(value: unknown): unknown {
  // JSON.stringify escapes a surrogate only when it stands alone.
  const json = JSON.stringify(value) ?? '';
  if (!json.includes('\\ud')) return value;
  return JSON.parse(json.replace(/\\(?:ud[89a-f]..|.)/g, (escaped) => (escaped.length > 2 ? '\uFFFD' : escaped)));
}
