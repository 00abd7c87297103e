import type * as Tree from 'libpg-query';
import { FUNCTIONS, IMPLIED_KINDS, NODES, OPERATORS, TYPES, VALUE_FUNCTIONS } from './allowlist.ts';
import { queryProblem } from './query-errors.ts';
import { listTables, type VisibleTable } from './tables.ts';

export interface Allowed {
  tables: VisibleTable[];
  /** Beyond the built-in list, spelt as a query calls them. */
  functions: readonly string[];
}

/** Where an accepted query names its tables. Locations are byte offsets. */
export interface References {
  tables: { location: number; table: VisibleTable; qualified: boolean; aliased: boolean }[];
  /** Columns written as `schema.table.column`. */
  schemaPrefixes: number[];
  /** Every column reference, as its last one or two names. */
  columns: string[][];
  /** The SELECTs that have a GROUP BY. */
  grouped: Tree.SelectStmt[];
}

/** Far beyond any real query, and well inside the stack. */
const MAX_DEPTH = 400;

const READ_ONLY = 'Only a SELECT that reads is allowed';
const REFUSALS: Record<string, string> = {
  intoClause: `${READ_ONLY}: leave out INTO`,
  lockingClause: `${READ_ONLY}: leave out FOR UPDATE and FOR SHARE`,
  ParamRef: 'There are no parameters: write each value into the query',
  RangeTableSample: 'TABLESAMPLE is not available',
};

function refuseSyntax(what: string): never {
  const usual = what.endsWith('Stmt') ? READ_ONLY : `This syntax is not available (${what}). Use plainer SQL`;
  throw queryProblem(REFUSALS[what] ?? usual);
}

export const names = (nodes: Tree.Node[] = []) =>
  nodes.map((node) => ('String' in node ? (node.String.sval ?? '') : '*'));

function checkName(what: string, nodes: Tree.Node[] | undefined, known: Set<string>, extra: readonly string[] = []) {
  const parts = names(nodes);
  const name = (parts.length === 2 && parts[0] === 'pg_catalog' ? parts.slice(1) : parts).join('.');
  if (!known.has(name) && !extra.includes(name)) throw queryProblem(`The ${what} ${name} is not available`);
}

/**
 * PostgreSQL reads `x.f` as the call `f(x)` when x has no column f. If x is a function in FROM, it can be a plain
 * string or number, which would put every one-argument function in reach. So there, f must be known to be a column.
 */
function functionSource({ alias, functions = [] }: Tree.RangeFunction): { name: string; columns: string[] } {
  const [call] = functions.flatMap((each) => ('List' in each ? (each.List.items ?? []) : []));
  if (!call || !('FuncCall' in call)) refuseSyntax('an expression in FROM');
  const called = names(call.FuncCall.funcname).at(-1) ?? '';
  const name = alias?.aliasname ?? called;
  const namedAfterAlias = !alias?.colnames && ['generate_series', 'unnest'].includes(called);
  return { name, columns: ['*', 'key', 'value', 'ordinality', ...(namedAfterAlias ? [name] : names(alias?.colnames))] };
}

/** Walks a statement's whole parse tree, and refuses it unless every part is on an allowlist. */
export function inspect(statement: Tree.Node, allowed: Allowed): References {
  const references: References = { tables: [], schemaPrefixes: [], columns: [], grouped: [] };
  const functionSources: ReturnType<typeof functionSource>[] = [];

  function findTable(schema: string | undefined, name: string | undefined): VisibleTable {
    const table = allowed.tables.find((each) => each.name === name && each.schema === (schema ?? each.schema));
    if (table) return table;
    const written = schema ? `${schema}.${name}` : name;
    throw queryProblem(`The table ${written} is not available. You can read ${listTables(allowed.tables)}`);
  }

  const rules: Record<string, (node: never, ctes: string[]) => void> = {
    SelectStmt: (node: Tree.SelectStmt) => node.groupClause && references.grouped.push(node),
    RangeVar({ schemaname, relname = '', alias, inh, location = 0 }: Tree.RangeVar, ctes) {
      if (!inh) refuseSyntax('ONLY');
      if (!schemaname && ctes.includes(relname)) return;
      const table = findTable(schemaname, relname);
      references.tables.push({ location, table, qualified: Boolean(schemaname), aliased: Boolean(alias) });
    },
    RangeFunction: (node: Tree.RangeFunction) => functionSources.push(functionSource(node)),
    ColumnRef({ fields, location = 0 }: Tree.ColumnRef) {
      const parts = names(fields);
      if (parts.length > 3) refuseSyntax('a database name');
      if (parts.length === 3) {
        findTable(parts[0], parts[1]);
        references.schemaPrefixes.push(location);
      }
      references.columns.push(parts.slice(-2));
    },
    A_Indirection({ indirection = [] }: Tree.A_Indirection) {
      // `(x).f` is another way to call f(x).
      if (indirection.some((step) => 'String' in step)) refuseSyntax('(value).field');
    },
    FuncCall: ({ funcname }: Tree.FuncCall) => checkName('function', funcname, FUNCTIONS, allowed.functions),
    A_Expr: ({ name }: Tree.A_Expr) => checkName('operator', name, OPERATORS),
    SubLink: ({ operName }: Tree.SubLink) => operName && checkName('operator', operName, OPERATORS),
    TypeName: (type: Tree.TypeName) => checkName('type', type.names, TYPES),
    CollateClause: ({ collname = [] }: Tree.CollateClause) =>
      collname.length > 1 && refuseSyntax("a schema's collation"),
    SQLValueFunction(node: Tree.SQLValueFunction) {
      const op = String(node.op);
      if (!VALUE_FUNCTIONS.test(op)) throw queryProblem(`${op.replace('SVFOP_', '')} is not available`);
    },
  };

  /** A list, a scalar, or a node wrapped as `{Kind: fields}`. */
  function visit(value: unknown, ctes: string[], depth: number): void {
    if (Array.isArray(value)) for (const each of value) visit(each, ctes, depth);
    else if (typeof value === 'object' && value !== null)
      for (const [kind, node] of Object.entries(value)) visitNode(kind, node, ctes, depth + 1);
  }

  function visitNode(kind: string, node: object, outer: string[], depth: number): void {
    if (depth > MAX_DEPTH) throw queryProblem('The query is nested too deeply');
    const fields = NODES.get(kind) ?? refuseSyntax(kind);
    for (const field of Object.keys(node)) if (!fields.has(field)) refuseSyntax(field);
    rules[kind]?.(node as never, outer);
    if (kind === 'A_Const') return;

    if (kind === 'WithClause') {
      // Without RECURSIVE, a CTE sees only those before it: its own name, or a later one's, still means a table.
      const { ctes = [], recursive } = node as Tree.WithClause;
      const own = cteNames(node);
      for (const [index, cte] of ctes.entries())
        visit(cte, [...outer, ...(recursive ? own : own.slice(0, index))], depth);
      return;
    }
    const inner = [...outer, ...cteNames((node as Tree.SelectStmt).withClause)];
    for (const [field, value] of Object.entries(node)) {
      const implied = IMPLIED_KINDS[`${kind}.${field}`];
      if (implied) visitNode(implied, value, field === 'withClause' ? outer : inner, depth + 1);
      else visit(value, inner, depth);
    }
  }

  if (!('SelectStmt' in statement)) throw queryProblem(READ_ONLY);
  visit(statement, [], 0);
  for (const [source, column = ''] of references.columns.filter((parts) => parts.length > 1)) {
    if (functionSources.some(({ name, columns }) => name === source && !columns.includes(column)))
      throw queryProblem(`Name the columns of the function in FROM, as in AS ${source}(${column})`);
  }
  return references;
}

function cteNames({ ctes = [] }: Tree.WithClause = {}): string[] {
  return ctes.map((cte) => ('CommonTableExpr' in cte ? (cte.CommonTableExpr.ctename ?? '') : ''));
}
