import type * as Tree from 'libpg-query';
import { names, type References } from './inspect.ts';
import { quoted, type VisibleTable } from './tables.ts';
import type { SqlTransaction } from './transaction.ts';

// PostgreSQL lets GROUP BY a primary key stand for the table's other columns, but the subquery in a table's place has
// no key. So those columns are added to the GROUP BY. That changes no group, and names only what the caller may see.

export interface TableKey {
  schema: string;
  name: string;
  key: string[];
  /** For each column whose type has no equality, the nearest type that has. */
  casts: Record<string, string> | null;
}

/** What to add to a GROUP BY for one table. `table` and `before` are byte offsets in the query. */
export interface Regrouping {
  table: number;
  casts: Map<string, string>;
  before: number;
  items: string[];
}

// A key that is deferrable, or that inheriting tables can repeat, does not single out a row.
const KEYS = `
SELECT json_build_object('schema', t.schema, 'name', t.name,
  'key', json_agg(a.attname) FILTER (WHERE a.attnum = ANY (k.conkey)),
  'casts', json_object_agg(a.attname, groupable.type) FILTER (WHERE groupable.type IS NOT NULL))::text AS line
FROM json_to_recordset($1::text::json) AS t(schema text, name text)
JOIN pg_namespace n ON n.nspname = t.schema
JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = t.name AND (c.relkind = 'p' OR NOT c.relhassubclass)
JOIN pg_constraint k ON k.conrelid = c.oid AND k.contype = 'p' AND NOT k.condeferrable
JOIN pg_attribute a ON a.attrelid = c.oid
JOIN pg_type y ON y.oid = a.atttypid,
LATERAL (SELECT CASE
  WHEN y.typoutput = 'json_out'::regproc THEN 'jsonb'
  WHEN y.typelem = 'json'::regtype THEN 'jsonb[]'
  WHEN y.typoutput = 'xml_out'::regproc OR y.typcategory = 'G' THEN 'text'
END) AS groupable(type)
GROUP BY t.schema, t.name`;

export async function primaryKeys(transaction: SqlTransaction, tables: VisibleTable[]): Promise<TableKey[]> {
  const { rows } = await transaction.query<{ line: string }>(KEYS, [JSON.stringify(tables)]);
  return rows.map(({ line }) => JSON.parse(line));
}

/** The tables of a FROM item that its SELECT can name. A join's alias hides those inside it. */
function tablesIn(node: Tree.Node | undefined): Tree.RangeVar[] {
  if (node && 'RangeVar' in node) return [node.RangeVar];
  if (!node || !('JoinExpr' in node) || node.JoinExpr.alias) return [];
  return [node.JoinExpr.larg, node.JoinExpr.rarg].flatMap(tablesIn);
}

const reference = (node?: Tree.Node) => (node && 'ColumnRef' in node ? names(node.ColumnRef.fields).slice(-2) : []);

/** Gives the column of the table `alias` that a GROUP BY item means, by name, output name or position. */
function resolver({ targetList = [] }: Tree.SelectStmt, alias: string, columns: string[]) {
  const own = (parts: string[]) =>
    parts.length < 2 || parts[0] === alias ? columns.find((column) => column === parts.at(-1)) : undefined;
  const targets = targetList.flatMap((target) => ('ResTarget' in target ? target.ResTarget : []));
  const outputs: (string | undefined)[] = [];
  for (const parts of targets.map(({ val }) => reference(val))) {
    if (parts.at(-1) !== '*') outputs.push(own(parts));
    else if (parts[0] === alias) outputs.push(...columns);
    else break;
  }
  return (item: Tree.Node): string | undefined => {
    if ('A_Const' in item) return outputs[(item.A_Const.ival?.ival ?? 0) - 1];
    const parts = reference(item);
    const output = parts.length === 1 ? targets.find(({ name }) => name === parts[0]) : undefined;
    return own(parts) ?? own(reference(output?.val));
  };
}

/** The columns that a GROUP BY item has in every one of its grouping sets, or in some. */
function grouped(item: Tree.Node, sets: 'every' | 'some', resolve: ReturnType<typeof resolver>): string[] {
  const inside = (items: Tree.Node[] = []) => items.map((each) => grouped(each, sets, resolve));
  if ('RowExpr' in item)
    return item.RowExpr.row_format === 'COERCE_IMPLICIT_CAST' ? inside(item.RowExpr.args).flat() : [];
  if (!('GroupingSet' in item)) return [resolve(item) ?? []].flat();
  const lists = inside(item.GroupingSet.content);
  if (sets === 'some') return lists.flat();
  if (item.GroupingSet.kind !== 'GROUPING_SET_SETS') return [];
  return lists.flat().filter((column) => lists.every((list) => list.includes(column)));
}

function regroupTable(select: Tree.SelectStmt, range: Tree.RangeVar, references: References, keys: TableKey[]) {
  const { location, table } = references.tables.find((each) => each.location === range.location) ?? {};
  const known = keys.find(({ schema, name }) => schema === table?.schema && name === table.name);
  if (location === undefined || !table || !known) return [];
  const alias = range.alias?.aliasname ?? table.name;
  const renamed = names(range.alias?.colnames);
  const columns = table.columns.map((column, index) => renamed[index] ?? column);
  const resolve = resolver(select, alias, columns);
  const { groupClause = [] } = select;
  const [always, ever] = (['every', 'some'] as const).map((sets) =>
    groupClause.flatMap((item) => grouped(item, sets, resolve)),
  );
  if (!known.key.every((column) => always?.includes(columns[table.columns.indexOf(column)] ?? ''))) return [];

  const mentioned = references.columns
    .filter((parts) => parts.length < 2 || parts[0] === alias)
    .map((parts) => parts.at(-1));
  const wholeRow = mentioned.includes('*') || mentioned.includes(alias);
  const added = columns.filter((column) => (wholeRow || mentioned.includes(column)) && !ever?.includes(column));
  const items = [...added.map((column) => quoted(alias, column)), ...(wholeRow ? [`${quoted(alias)}.*`] : [])];
  const casts = Object.entries(known.casts ?? {}).filter(([column]) =>
    added.includes(columns[table.columns.indexOf(column)] ?? ''),
  );
  // Unlike an operator's, the location of an item that holds a key is where it starts.
  const holder = groupClause.find((item) => grouped(item, 'every', resolve).length > 0);
  const [{ location: before }] = Object.values(holder ?? {}) as [{ location: number }];
  return items.length > 0 ? [{ table: location, casts: new Map(casts), before, items }] : [];
}

export const regroup = (references: References, keys: TableKey[]): Regrouping[] =>
  references.grouped.flatMap((select) =>
    (select.fromClause ?? []).flatMap(tablesIn).flatMap((range) => regroupTable(select, range, references, keys)),
  );
