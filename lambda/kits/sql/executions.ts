import type { ProviderAnswer } from '../../model/provider-answer.ts';
import { sqlState } from './database.ts';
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

const UNIQUE_VIOLATION = '23505';

/**
 * Inserts the row, or answers false if it exists. While another attempt holds an uncommitted one, this waits for it.
 * So once it answers true, no other attempt has committed, and none can until this transaction ends.
 */
export async function claim(transaction: SqlTransaction, execution: Execution): Promise<boolean> {
  const { tenantId, operationId, userId, tool, digest } = execution;
  try {
    await transaction.query(
      `INSERT INTO oncegate_executions (tenant_id, operation_id, user_id, tool, digest, status)
       VALUES ($1, $2, $3, $4, $5, 'started')`,
      [tenantId, operationId, userId, tool, digest],
    );
    return true;
  } catch (error) {
    if (sqlState(error) === UNIQUE_VIOLATION) return false;
    throw error;
  }
}

export async function settle(transaction: SqlTransaction, execution: Execution, settlement: Settlement): Promise<void> {
  const { rowCount } = await transaction.query(
    `UPDATE oncegate_executions SET status = $3, result = $4::text::json, reason = $5
     WHERE tenant_id = $1 AND operation_id = $2`,
    [
      execution.tenantId,
      execution.operationId,
      settlement.status,
      settlement.status === 'succeeded' ? JSON.stringify(settlement.result) : null,
      settlement.status === 'refused' ? settlement.reason.replaceAll('\0', '') : null,
    ],
  );
  if (rowCount !== 1) throw new Error('The execution row could not be updated. Does a policy hide it?');
}

type Row = Record<'user_id' | 'tool' | 'digest' | 'status' | 'result' | 'reason', string>;

/** What the committed row says. A missing row proves nothing, since an attempt may be about to commit one. */
export async function recall(transaction: SqlTransaction, execution: Execution): Promise<ProviderAnswer<unknown>> {
  const { rows } = await transaction.query<Row>(
    `SELECT user_id, tool, digest, status, result::text AS result, reason FROM oncegate_executions
     WHERE tenant_id = $1 AND operation_id = $2`,
    [execution.tenantId, execution.operationId],
  );
  const [row] = rows;
  if (!row) return { status: 'unknown', detail: 'No execution row has been committed.' };
  if (row.user_id !== execution.userId || row.tool !== execution.tool || row.digest !== execution.digest)
    return { status: 'refused', final: true, reason: 'The database has this operation id on record for another call.' };
  if (row.status === 'succeeded') return { status: 'succeeded', result: JSON.parse(row.result) };
  if (row.status === 'refused') return { status: 'refused', final: true, reason: row.reason };
  return { status: 'unknown', detail: 'The execution row was committed without an outcome.' };
}
