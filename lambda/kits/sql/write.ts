import type { ProviderAnswer } from '../../model/provider-answer.ts';
import { Rejected } from '../../tools/errors.ts';
import type { SqlDatabase } from './database.ts';
import { claim, type Execution, recall, type Settlement, settle } from './executions.ts';
import { faultKind, isRolledBack, sqlState } from './faults.ts';
import { lend, type Query } from './lend.ts';
import { inTransaction, type SqlTransaction, type TransactionOptions } from './transaction.ts';

// One attempt at a write: claim the execution row, make the change, and commit the two together.

export interface Attempt extends Pick<TransactionOptions, 'scope' | 'signal' | 'timeoutMs'> {
  database: SqlDatabase;
  execution: Execution;
  warn(message: string): void;
}

type Answer = ProviderAnswer<unknown>;
type Run = (query: Query) => Promise<unknown>;

const SAVEPOINT = 'oncegate_claimed';
const INTERNAL_ERROR = 'It failed on an internal error.';

/**
 * Runs the tool's code. If that says no, or fails for good, its writes are undone and the row is kept to say so.
 * If they cannot all be undone, there is no settlement.
 */
async function change(
  { dialect, query }: SqlTransaction,
  loan: ReturnType<typeof lend>,
  run: Run,
): Promise<(Settlement & { cause?: unknown }) | undefined> {
  await query(`SAVEPOINT ${SAVEPOINT}`);
  try {
    const result = await loan.during(run);
    // On MySQL a lock's timeout undoes only its own statement, so the rest could commit without it.
    const swallowed = loan.passingFault();
    if (swallowed) throw swallowed;
    loan.checkAwaited();
    await query(dialect.verify);
    // Forgotten code may have made its first query only now.
    loan.checkAwaited();
    return { status: 'succeeded', result };
  } catch (error) {
    if (faultKind(error) === 'passing') throw error;
    // The code may have wrapped or swallowed a deadlock, and this error be only its consequence.
    const passing = loan.passingFault();
    if (passing && !(error instanceof Rejected)) throw passing;
    const undone = await dialect.undo(query, SAVEPOINT).catch((failure: unknown) => {
      throw passing ?? (sqlState(error) ? error : failure);
    });
    if (!undone) return undefined;
    if (error instanceof Rejected) return { status: 'refused', reason: error.message };
    return { status: 'refused', reason: INTERNAL_ERROR, cause: error };
  }
}

export function lookUp(attempt: Attempt): Promise<Answer> {
  return inTransaction(attempt.database, { ...attempt, access: 'READ ONLY' }, (transaction) =>
    recall(transaction, attempt.execution),
  );
}

export async function send(attempt: Attempt, run: Run): Promise<Answer> {
  const { database, execution, warn } = attempt;
  let commitSent = false;
  let answer: Answer | undefined;
  try {
    answer = await inTransaction(database, { ...attempt, access: 'READ WRITE' }, async (transaction) => {
      const check = await transaction.dialect.guard(transaction.query);
      if (!(await claim(transaction, execution))) return undefined;
      const loan = lend(async (text, values) => {
        check(text);
        return transaction.query(text, values);
      }, warn);
      const settlement = await change(transaction, loan, run);
      // A row with no outcome stops other attempts, and leaves the operation to a person.
      if (settlement) await settle(transaction, execution, settlement);
      else warn('run failed after a trigger, view or procedure changed a table that cannot roll back. Use InnoDB.');
      commitSent = true;
      await transaction.commit();
      // Only a committed row makes a refusal final: it stops every other attempt, earlier or later.
      return settlement?.status === 'refused' ? { ...settlement, final: true } : settlement;
    });
  } catch (cause) {
    if (commitSent && !isRolledBack(cause)) throw cause;
    // This attempt can never commit. That says nothing of an earlier one, so the refusal is not final.
    if (faultKind(cause) === 'permanent') return { status: 'refused', reason: INTERNAL_ERROR, cause };
    return { status: 'refused', retry: true, reason: 'The database could not take the change.', cause };
  }
  // The duplicate key spoilt that transaction, and its snapshot might not show the row in any case.
  return answer ?? lookUp(attempt);
}
