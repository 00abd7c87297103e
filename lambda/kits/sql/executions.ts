import type { ProviderAnswer } from '../../model/provider-answer.ts';
import { isDuplicateKey } from './faults.ts';
import type { SqlTransaction } from './transaction.ts';

/** Creates the table that `sqlWriteTool` needs. Its role needs SELECT, INSERT and UPDATE on it, on its search path. */
export const EXECUTIONS_DDL = `CREATE TABLE IF NOT EXISTS oncegate_executions (
  tenant_id    text NOT NULL,
  operation_id text NOT NULL,
  user_id      text NOT NULL,
  tool         text NOT NULL,
  digest       text NOT NULL,
  status       text NOT NULL CHECK (status IN ('started', 'succeeded', 'refused')),
  result       json,
  reason       text,
  created_at   timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (tenant_id, operation_id)
);`;

/** An operation, and what it is bound to. */
export interface Execution {
  tenantId: string;
  operationId: string;
  userId: string;
  tool: string;
  digest: string;
}

export type Settlement = { status: 'succeeded'; result: unknown } | { status: 'refused'; reason: string };

const run = <Row>({ dialect, query }: SqlTransaction, text: string, values: (string | null)[]) =>
  query<Row>(...dialect.own(text, values));

/**
 * Inserts the row, or answers false if it exists. While another attempt holds an uncommitted one, this waits for it.
 * So once it answers true, no other attempt has committed, and none can until this transaction ends.
 */
export async function claim(transaction: SqlTransaction, execution: Execution): Promise<boolean> {
  const { tenantId, operationId, userId, tool, digest } = execution;
  try {
    await run(
      transaction,
      `INSERT INTO oncegate_executions (tenant_id, operation_id, user_id, tool, digest, status)
       VALUES (?, ?, ?, ?, ?, 'started')`,
      [tenantId, operationId, userId, tool, digest],
    );
    return true;
  } catch (error) {
    if (isDuplicateKey(error)) return false;
    throw error;
  }
}

export async function settle(transaction: SqlTransaction, execution: Execution, settlement: Settlement): Promise<void> {
  const { rowCount } = await run(
    transaction,
    `UPDATE oncegate_executions SET status = ?, result = ${transaction.dialect.result.written}, reason = ?
     WHERE tenant_id = ? AND operation_id = ? AND status = 'started'`,
    [
      settlement.status,
      settlement.status === 'succeeded' ? JSON.stringify(settlement.result) : null,
      settlement.status === 'refused' ? settlement.reason.replaceAll('\0', '') : null,
      execution.tenantId,
      execution.operationId,
    ],
  );
  if (rowCount !== 1) throw new Error('The execution row could not be updated. Does a policy hide it?');
}

/** What the committed row says. A missing row proves nothing, since an attempt may be about to commit one. */
export async function recall(transaction: SqlTransaction, execution: Execution): Promise<ProviderAnswer<unknown>> {
  const { tenantId, operationId, userId, tool, digest } = execution;
  const { rows } = await run<Record<string, string | Buffer | null>>(
    transaction,
    `SELECT tenant_id, operation_id, user_id, tool, digest, status, ${transaction.dialect.result.read} AS result, reason
     FROM oncegate_executions WHERE tenant_id = ? AND operation_id = ?`,
    [tenantId, operationId],
  );
  const [row] = rows;
  if (!row) return { status: 'unknown', detail: 'No execution row has been committed.' };
  // The key is compared here too, since a table's collation may take two ids for one.
  const expected = { tenant_id: tenantId, operation_id: operationId, user_id: userId, tool, digest };
  if (Object.entries(expected).some(([column, value]) => String(row[column]) !== value))
    return { status: 'refused', final: true, reason: 'The database has this operation id on record for another call.' };
  if (row.status === 'succeeded') return { status: 'succeeded', result: JSON.parse(String(row.result)) };
  if (row.status === 'refused') return { status: 'refused', final: true, reason: String(row.reason) };
  return {
    status: 'unknown',
    detail: 'The execution row was committed without an outcome: part of the change may stand.',
  };
}
