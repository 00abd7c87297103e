import * as z from 'zod';
import type { Definition } from '../../tools/definition.ts';
import { readTool, type Tool } from '../../tools/tool.ts';
import type { SqlDatabase } from './database.ts';
import { admit } from './entry.ts';
import { runRestricted } from './restricted-query.ts';
import { describeTables, type SqlTable, visibleTables } from './tables.ts';
import { statementClock } from './transaction.ts';

/** What `sqlQueryTool` takes. */
export interface SqlQueryOptions<Name extends string = string>
  extends Pick<Definition<Name>, 'name' | 'description' | 'requires' | 'source' | 'timeoutSeconds'> {
  /** Logs in as a role that row-level security applies to. The tool refuses to run on any other. */
  database: SqlDatabase;
  /** All that a query can read. The model's description of the tables is made from this. */
  tables: Record<string, SqlTable>;
  /** More functions that a query may call, your own as `schema.name`. None may run its argument as SQL. */
  functions?: readonly string[];
  /** Default 200, at most 10,000. */
  maxRows?: number;
  /** Default 5,000. It is shortened when the call has less time left. */
  statementTimeoutMs?: number;
}

const MAX_SQL_LENGTH = 20_000;

/**
 * Defines a tool that runs a model's SELECT on PostgreSQL. Policies choose the rows from the settings
 * `oncegate.tenant_id`, `oncegate.user_id` and `oncegate.roles`; `tables` chooses the columns.
 */
export function sqlQueryTool<const Name extends string>(
  options: SqlQueryOptions<Name>,
): Tool<Name, { sql: string }, { rows: Record<string, unknown>[]; truncated: boolean }> {
  const { database, tables, functions = [], maxRows = 200, statementTimeoutMs = 5_000, ...definition } = options;
  function check(condition: boolean, reason: string) {
    if (!condition) throw new Error(`Tool "${options.name}": ${reason}`);
  }
  check(database?.dialect !== 'mysql', 'queries that a model writes run only on PostgreSQL.');
  check(Object.keys(tables).length > 0, 'it needs at least one table.');
  for (const [name, { columns }] of Object.entries(tables))
    check(Object.keys(columns).length > 0, `the table ${name} lists no columns.`);
  check(
    Number.isInteger(maxRows) && maxRows >= 1 && maxRows <= 10_000,
    'maxRows must be a whole number from 1 to 10000.',
  );
  check(
    Number.isInteger(statementTimeoutMs) && statementTimeoutMs > 0,
    'statementTimeoutMs must be a positive whole number.',
  );

  const tool = readTool({
    ...definition,
    description: [
      definition.description,
      'Write one PostgreSQL SELECT. The tables already hold only the rows that this user may see. ' +
        `At most ${maxRows} rows come back, and truncated says whether there were more: count and sum in SQL. ` +
        'Times are in UTC. A number with too many digits for JSON comes back as a string.',
      describeTables(tables),
      ...(functions.length > 0 ? [`Functions besides the common ones: ${functions.join(', ')}`] : []),
    ].join('\n'),
    input: z.object({ sql: z.string().trim().min(1).max(MAX_SQL_LENGTH).describe('One SELECT statement.') }),
    output: z.object({ rows: z.array(z.record(z.string(), z.unknown())), truncated: z.boolean() }),
    async run({ sql }, context) {
      const timeLeft = statementClock(definition.timeoutSeconds);
      const visible = visibleTables(tables, context.scope.roles);
      return runRestricted(database, context, {
        ...(await admit(sql, { tables: visible, functions })),
        tables: visible,
        caps: { rows: maxRows, bytes: context.limits.resultBytes },
        timeoutMs: () => Math.min(statementTimeoutMs, timeLeft()),
      });
    },
  });
  return tool;
}
