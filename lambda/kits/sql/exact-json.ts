import { Problem } from '../../model/problem.ts';

// JSON.parse alone would round long numbers, and keep only the last of two columns with one name.

/** Far beyond real data, and well inside the stack of whatever handles the result next. */
const MAX_ROW_DEPTH = 500;

const TOKEN = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|-?\d[\d.eE+-]*|[{}[\]]/g;

/** A number's digits without the zeros around them, and the place of the first. */
function significant(number: string): string {
  const [, whole = '', fraction = '', exponent = '0'] = /(\d+)(?:\.(\d*))?(?:e(.+))?/i.exec(number) ?? [];
  const digits = whole + fraction;
  const first = digits.search(/[1-9]/);
  let end = digits.length;
  while (digits[end - 1] === '0') end--;
  return first < 0 ? '0' : `${digits.slice(first, end)}e${whole.length - first + Number(exponent)}`;
}

/** Whether a double gives back the same number. Past 2⁵³ that is luck, and an id should not change type by luck. */
export function fitsDouble(number: string): boolean {
  const value = Number(number);
  if (!Number.isFinite(value) || (Math.abs(value) > Number.MAX_SAFE_INTEGER && !/e/i.test(number))) return false;
  return significant(String(value)) === significant(number);
}

/** Turns each number that a double would change into a string of its digits. */
export const quoteLongNumbers = (json: string) =>
  json.replace(TOKEN, (token) => (/^[-\d]/.test(token) && !fitsDouble(token) ? `"${token}"` : token));

/** Below 10⁹ a double holds six decimal places and more. */
const fitsQuotient = (number: string) => Math.abs(Number(number)) < 1e9 && Number(number) !== 0;

/** The first of a name keeps it. A later one gets the first suffix that no other has, or was given by the query. */
function distinct(names: string[], reserved: string[]): string[] {
  const taken = new Set(names);
  const copies = new Map(reserved.map((name) => [name, 1]));
  return names.map((name) => {
    let copy = copies.get(name) ?? 0;
    let free = name;
    if (copy++ > 0) while (taken.has(`${name}_${copy}`)) copy++;
    if (copy > 1) free = `${name}_${copy}`;
    copies.set(name, copy);
    taken.add(free);
    return free;
  });
}

/** Reads a row's JSON. Rows nested in it, as by `json_agg`, can repeat a name too. */
export function parseRow(line: string, quotients: number[]): Record<string, unknown> {
  const pieces: string[] = [];
  /** For each open object or array, where its keys are among the pieces. */
  const open: { name: string; at: number }[][] = [];
  let copied = 0;
  for (const { 0: token, 1: text, 2: colon, index } of line.matchAll(TOKEN)) {
    const at = pieces.push(line.slice(copied, index), token) - 1;
    copied = index + token.length;
    if (text) {
      if (colon) open.at(-1)?.push({ name: JSON.parse(text), at });
    } else if (token === '{' || token === '[') {
      if (open.push([]) > MAX_ROW_DEPTH + 1)
        throw new Problem(
          'too_large',
          `A value is nested more than ${MAX_ROW_DEPTH} levels deep. Select a part of it, or cast it to text.`,
        );
    } else if (token === '}' || token === ']') {
      const keys = open.pop() ?? [];
      const names = distinct(
        keys.map(({ name }) => name),
        open.length === 0 ? ['__proto__'] : [],
      );
      for (const [position, key] of keys.entries()) pieces[key.at] = `${JSON.stringify(names[position])}:`;
    } else {
      const rounded = quotients.includes((open[0]?.length ?? 0) - 1) && fitsQuotient(token);
      if (!rounded && !fitsDouble(token)) pieces[at] = `"${token}"`;
    }
  }
  return JSON.parse(pieces.join(''));
}
