import { jsonBytes } from '../../model/json.ts';
import { tooWide } from './query-errors.ts';
import type { SqlTransaction } from './transaction.ts';

export interface Caps {
  rows: number;
  /** Of the whole result, as JSON. */
  bytes: number;
}

export interface Rows {
  rows: Record<string, unknown>[];
  truncated: boolean;
}

/** The server stops one row past the row cap, and sends NULL in place of each row that is past the byte cap. */
const capped = (select: string) => `
SELECT CASE WHEN sum(octet_length(line)) OVER (ROWS UNBOUNDED PRECEDING) <= $2 THEN line END AS line
FROM (SELECT row_to_json(result.*)::text AS line FROM (
${select}
) AS result LIMIT $1) AS lines`;

/** Whether a double holds a number closely enough: exactly, or to six decimal places and more, as for an average. */
function fitsDouble(digits: string): boolean {
  const value = Number(digits);
  if (/e/i.test(digits)) return Number.isFinite(value);
  if (Math.abs(value) > Number.MAX_SAFE_INTEGER) return false;
  return Math.abs(value) < 1e9 || String(value) === digits.replace(/\.0*$|(\.\d*[1-9])0+$/, '$1');
}

const JSON_TOKEN = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|-?\d[\d.eE+-]*|[{}]/g;

/** JSON.parse alone would round large numbers, and keep only the last of two columns with one name. */
function parseRow(line: string): Record<string, unknown> {
  const taken = new Set(['__proto__']);
  let depth = 0;
  const lossless = line.replace(JSON_TOKEN, (token, text?: string, colon?: string) => {
    if (token === '{' || token === '}') {
      depth += token === '{' ? 1 : -1;
      return token;
    }
    if (!text) return fitsDouble(token) ? token : `"${token}"`;
    if (!colon || depth > 1) return token;
    const column: string = JSON.parse(text);
    let name = column;
    for (let copy = 2; taken.has(name); copy++) name = `${column}_${copy}`;
    taken.add(name);
    return `${JSON.stringify(name)}:`;
  });
  return JSON.parse(lossless);
}

/** Runs a SELECT, and gives as many of its first rows as fit the caps. */
export async function fetchRows(transaction: SqlTransaction, select: string, caps: Caps): Promise<Rows> {
  const { rows: lines } = await transaction.query<{ line: string | null }>(capped(select), [caps.rows + 1, caps.bytes]);
  const rows: Rows['rows'] = [];
  let bytes = jsonBytes({ rows, truncated: false });
  for (const { line } of lines.slice(0, caps.rows)) {
    if (line === null) break;
    const row = parseRow(line);
    bytes += jsonBytes(row) + 1;
    if (bytes > caps.bytes) break;
    rows.push(row);
  }
  // An empty list would read as "there are none".
  if (rows.length === 0 && lines.length > 0) throw tooWide();
  return { rows, truncated: rows.length < lines.length };
}
