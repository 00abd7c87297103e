import type { ProviderAnswer } from '../../model/provider-answer.ts';
import { Rejected, UpstreamFailure } from '../../tools/errors.ts';
import { isPassingState, type SqlDatabase, type SqlResult, sqlState } from './database.ts';
import { claim, type Execution, recall, type Settlement, settle } from './executions.ts';
import { inTransaction, type SqlTransaction, type TransactionOptions } from './transaction.ts';

// One attempt at a write: claim the execution row, make the change, and commit the two together.

/** Runs one statement in the operation's transaction. Values go in `values`, as `$1`, `$2` and so on. */
export type Query = <Row = Record<string, unknown>>(text: string, values?: unknown[]) => Promise<SqlResult<Row>>;

export interface Attempt extends Pick<TransactionOptions, 'scope' | 'signal' | 'timeoutMs'> {
  database: SqlDatabase;
  execution: Execution;
}

type Answer = ProviderAnswer<unknown>;

const COMMENTS = /--[^\n\r]*|\/\*.*?\*\//gs;
const ENDS_TRANSACTION = /^[\s;]*(commit|end|abort|prepare\s+transaction|rollback(?!(\s+(work|transaction))?\s+to))\b/i;

/** Runs the tool's code. If that says no, or fails for good, its writes are undone and the row is kept to say so. */
async function change(
  transaction: SqlTransaction,
  run: (query: Query) => Promise<unknown>,
): Promise<Settlement & { cause?: unknown }> {
  let running = true;
  const query: Query = async (text, values = []) => {
    if (!running) throw new Error('query() was called after run had returned.');
    if (ENDS_TRANSACTION.test(text.replace(COMMENTS, ' ')))
      throw new Error('run must not end the transaction, which has to commit together with the execution row.');
    return transaction.query(text, values);
  };
  await transaction.query('SAVEPOINT oncegate_claimed');
  try {
    const result = await run(query).finally(() => {
      running = false;
    });
    // A deferred constraint fails here, where the refusal can still be recorded, rather than at COMMIT.
    await transaction.query('SET CONSTRAINTS ALL IMMEDIATE');
    return { status: 'succeeded', result };
  } catch (error) {
    if (error instanceof UpstreamFailure || isPassingState(sqlState(error) ?? '')) throw error;
    await transaction.query('ROLLBACK TO SAVEPOINT oncegate_claimed');
    if (error instanceof Rejected) return { status: 'refused', reason: error.message };
    return { status: 'refused', reason: 'It failed on an internal error.', cause: error };
  }
}

export function lookUp(attempt: Attempt): Promise<Answer> {
  return inTransaction(attempt.database, { ...attempt, access: 'READ ONLY' }, (transaction) =>
    recall(transaction, attempt.execution),
  );
}

export async function send(attempt: Attempt, run: (query: Query) => Promise<unknown>): Promise<Answer> {
  const { database, execution } = attempt;
  let commitSent = false;
  let answer: Answer | undefined;
  try {
    answer = await inTransaction(database, { ...attempt, access: 'READ WRITE' }, async (transaction) => {
      if (!(await claim(transaction, execution))) return undefined;
      const settlement = await change(transaction, run);
      await settle(transaction, execution, settlement);
      commitSent = true;
      await transaction.commit();
      // Only a committed row makes a refusal final: it stops every other attempt, earlier or later.
      return settlement.status === 'refused' ? { ...settlement, final: true } : settlement;
    });
  } catch (error) {
    // A serialization failure is the server's word that it rolled back. Any other error leaves a COMMIT unknown.
    if (commitSent && sqlState(error) !== '40001') throw error;
    // This attempt can never commit. That says nothing of an earlier one, so the refusal is not final.
    return { status: 'refused', retry: true, reason: 'The database could not take the change.', cause: error };
  }
  // The duplicate key spoilt that transaction, and its snapshot might not show the row in any case.
  return answer ?? lookUp(attempt);
}
