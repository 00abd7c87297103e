/** Shortens text that is echoed or stored, without splitting a character. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length).replace(/[\uD800-\uDBFF]$/, '')}…`;
}

/** Like {@link clip}, for a hard limit: the ellipsis counts too. */
export const clipWithin = (text: string, length: number) => (text.length > length ? clip(text, length - 1) : text);
