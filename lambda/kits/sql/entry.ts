import type { ScanToken } from 'libpg-query';
import { type Allowed, inspect, type References } from './inspect.ts';
import { queryProblem } from './query-errors.ts';
import { quoted } from './tables.ts';

// The first of the two limits: what the model wrote is parsed, checked and narrowed before the database sees it.

const isComment = ({ text }: ScanToken) => /^(--|\/\*)/.test(text);

/**
 * Puts a subquery of the caller's columns in each table's place. So `*`, whole-row references and NATURAL JOIN meet
 * only those columns, and a hidden column is as unknown to PostgreSQL as a misspelt one.
 */
function narrow(sql: string, tokens: ScanToken[], references: References): string {
  const edits = new Map(references.schemaPrefixes.map((location) => [location, { tokens: 2, text: '' }]));
  for (const { location, table, qualified, aliased } of references.tables) {
    const columns = table.columns.map((column) => quoted(column)).join(', ');
    const alias = aliased ? '' : `AS ${quoted(table.name)} `;
    const text = ` (SELECT ${columns} FROM ${quoted(table.schema, table.name)}) ${alias}`;
    edits.set(location, { tokens: qualified ? 3 : 1, text });
  }

  // `TABLE orders` cannot take a subquery, so it is written out.
  for (const [index, { start, text }] of tokens.entries()) {
    if (/^table$/i.test(text) && edits.has(tokens[index + 1]?.start ?? -1))
      edits.set(start, { tokens: 1, text: 'SELECT * FROM' });
  }

  const source = Buffer.from(sql);
  let narrowed = '';
  let copied = tokens[0]?.start;
  for (const [index, { start }] of tokens.entries()) {
    const edit = edits.get(start);
    if (!edit) continue;
    edits.delete(start);
    narrowed += source.toString('utf8', copied, start) + edit.text;
    copied = tokens[index + edit.tokens - 1]?.end;
  }
  if (edits.size > 0) throw new Error('The parser and the scanner disagree about where a table is named.');
  return narrowed + source.toString('utf8', copied, tokens.at(-1)?.end);
}

/** Gives the SELECT to run in place of `sql`, or throws a problem that says what to fix. */
export async function admit(sql: string, allowed: Allowed): Promise<string> {
  if (sql.includes('\0')) throw queryProblem('The query contains a NUL character');
  // Importing the parser compiles its WebAssembly, so that waits for the first query.
  const { parse, scan, SqlError } = await import('libpg-query');
  const { stmts = [] } = await parse(sql).catch((error: unknown) => {
    throw error instanceof SqlError ? queryProblem(error.message) : error;
  });
  const statement = stmts[0]?.stmt;
  if (!statement || stmts.length > 1) throw queryProblem('Send exactly one SELECT statement');
  const references = inspect(statement, allowed);
  const { tokens } = await scan(sql);
  return narrow(
    sql,
    tokens.filter((token) => token.text !== ';' && !isComment(token)),
    references,
  );
}
