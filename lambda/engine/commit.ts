import type { TransactWriteItem } from '@aws-sdk/client-dynamodb';
import { type Chain, follow } from '../model/chain.ts';
import { isSettled, type Operation, type Recorded } from '../model/operation.ts';
import { contended, expired } from '../model/refusals.ts';
import { type Invocation, pause } from '../runtime/invocation.ts';
import { putChain } from '../storage/chains.ts';
import { decodeRecord, getRecord, putRecord } from '../storage/operations.ts';
import { checkTransactionSize } from '../storage/sizes.ts';
import type { StagedWrite } from '../storage/staging.ts';
import { transact } from '../storage/transact.ts';

/** An operation's next state, with the business writes that must commit with it or not at all. */
export interface Change {
  operation: Operation;
  writes?: StagedWrite[];
}

export type Commit =
  | { type: 'committed'; operation: Operation }
  /** Someone else wrote the record first. */
  | { type: 'overtaken'; record: Recorded }
  /** A chain moved, or a key's marker is there. */
  | { type: 'raced' }
  /** A business condition failed. `rejection` is set if the tool said that this means no. */
  | { type: 'condition'; rejection?: string };

/** How often a tool may be run again because what it read has changed. */
export const MAX_PASSES = 6;

/** Commits one transition: the record, its chains, the business writes and any `alongside` items of our own. */
export async function commit(
  invocation: Invocation,
  previous: Operation | undefined,
  { operation: next, writes = [] }: Change,
  { joining, alongside = [] }: { joining?: Chain[]; alongside?: TransactWriteItem[] } = {},
): Promise<Commit> {
  const { runtime } = invocation;
  let operation: Operation = { ...next, revision: runtime.randomId() };
  const releasing = previous && !isSettled(previous) && isSettled(operation) ? previous.work.chains : [];
  const links = (joining ?? releasing).map((before) => ({ before, after: follow(before, operation) }));
  if (joining && !isSettled(operation)) {
    operation = { ...operation, work: { ...operation.work, chains: links.map(({ after }) => after) } };
  }
  const own = [
    putRecord(invocation, operation, previous),
    ...links.map(({ before, after }) => putChain(invocation, operation, after, before)),
    ...alongside,
  ];
  const actions = [...own, ...writes.map(({ action }) => action)];
  checkTransactionSize(actions);

  const earlierDoubt = invocation.uncertain;
  invocation.uncertain = operation.id;
  const answer = await transact(invocation, actions, operation.revision);
  if (answer.type === 'committed') return { type: 'committed', operation };
  if (!answer.doubtful) invocation.uncertain = earlierDoubt;

  const met = answer.type === 'conditions' && answer.failed.get(0);
  let record = met ? decodeRecord(met, runtime.now()) : undefined;
  if (!met && answer.doubtful) record = await getRecord(invocation, operation.scope.tenantId, operation.id);
  const revision = record?.status === 'expired' ? 'expired' : record?.revision;
  if (revision === operation.revision) return { type: 'committed', operation };
  if (record && revision !== previous?.revision) return { type: 'overtaken', record };
  if (answer.type === 'fault') throw answer.error;

  const failed = [...answer.failed.keys()];
  if (failed.some((index) => index < own.length)) return { type: 'raced' };
  const rejections = failed.map((index) => writes[index - own.length]?.orReject);
  return { type: 'condition', rejection: rejections.every(Boolean) ? rejections[0] : undefined };
}

/**
 * Applies a transition to a stored operation. If the record or the business data has moved on, `decide` is asked again
 * about the record as it now is. It returns nothing to leave the operation alone.
 */
export async function advance(
  invocation: Invocation,
  operation: Operation,
  decide: (current: Operation, rejection?: string) => Promise<Change | undefined> | Change | undefined,
): Promise<{ operation: Operation; changed: boolean }> {
  let current = operation;
  let rejection: string | undefined;
  for (let pass = 1; pass <= MAX_PASSES; pass++) {
    const change = await decide(current, rejection);
    if (!change) return { operation: current, changed: false };
    const result = await commit(invocation, current, change);
    if (result.type === 'committed') return { operation: result.operation, changed: true };
    rejection = result.type === 'condition' ? result.rejection : undefined;
    if (result.type === 'overtaken') {
      if (result.record.status === 'expired') throw expired(current.id);
      current = result.record;
    } else if (!rejection) await pause(invocation, pass);
  }
  throw contended();
}
