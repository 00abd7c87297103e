import type { CatalogEntry } from '../model/catalog.ts';
import { handOff, toReview } from '../model/effect.ts';
import { cancelIfLapsed, dueAt, isSettled, isStarted, type Operation } from '../model/operation.ts';
import type { Invocation } from '../runtime/invocation.ts';
import { invokerOf } from '../runtime/invoker.ts';
import { backlog, dueOperations, openOperations } from '../storage/backlog.ts';
import { skipUnreadable } from '../storage/codec.ts';
import { getRecord } from '../storage/operations.ts';
import { advance, to } from './commit.ts';

/** With the growing wait between them, about a quarter of an hour in which no worker has taken the operation. */
const MAX_HANDOFFS = 5;
/** Kept for the gauges, which matter most when the backlog is too long to finish. */
const GAUGE_MS = 3_000;

function nextState(operation: Operation, tool: CatalogEntry | undefined, now: number): Operation | undefined {
  if (isSettled(operation) || (dueAt(operation) ?? Number.POSITIVE_INFINITY) > now) return undefined;
  if (!isStarted(operation)) return cancelIfLapsed(operation, tool?.version, now);
  if (tool?.kind !== 'external') return toReview(operation, 'Its tool has been removed.', now);
  if (operation.effect.handoffs >= MAX_HANDOFFS)
    return toReview(operation, "Its tool's function never took it up.", now);
  return handOff(operation, now);
}

async function sweepOne(
  invocation: Invocation,
  catalog: readonly CatalogEntry[],
  due: { tenantId: string; operationId: string },
) {
  const { runtime } = invocation;
  const record = await getRecord(invocation, due.tenantId, due.operationId).catch((error) =>
    skipUnreadable(runtime, error),
  );
  if (!record || record.status === 'expired') return;
  const tool = catalog.find(({ name }) => name === record.tool);
  const { operation, changed } = await advance(invocation, record, (current) =>
    to(nextState(current, tool, runtime.now())),
  );
  // The handoff is counted before it is made, so one that keeps failing ends in review.
  if (changed && isStarted(operation) && operation.effect.dueAt !== undefined) {
    await invokerOf(runtime).enqueue(operation.tool, { oncegate: 'work', ...due }, invocation.signal);
  }
}

/** Expires what waited too long and hands out what is due, until done or out of time. Returns the number of failures. */
export async function sweep(invocation: Invocation, catalog: readonly CatalogEntry[]): Promise<number> {
  const { runtime } = invocation;
  const now = runtime.now();
  let failures = 0;
  const report = (fields: object) => (error: unknown) => {
    failures++;
    runtime.log.error('The sweeper skipped something', { ...fields, error });
  };
  const sweepPartition = async (partition: string) => {
    for await (const due of dueOperations(invocation, partition, now)) {
      if (invocation.timeLeft() < GAUGE_MS) return;
      await sweepOne(invocation, catalog, due).catch(report(due));
    }
  };
  await Promise.all(backlog('due').map((partition) => sweepPartition(partition).catch(report({ partition }))));
  return failures;
}

/** How much work is unresolved, across tenants. */
export async function gauges(
  invocation: Invocation,
): Promise<{ OperationsInReview: number; OldestProcessingAge: number }> {
  const now = invocation.runtime.now();
  let inReview = 0;
  let oldest = now;
  await Promise.all([
    ...backlog('needs_review').map(async (partition) => {
      for await (const _ of openOperations(invocation, partition)) inReview++;
    }),
    ...backlog('processing').map(async (partition) => {
      for await (const operation of openOperations(invocation, partition)) {
        if (isStarted(operation)) oldest = Math.min(oldest, operation.effect.startedAt);
      }
    }),
  ]);
  return { OperationsInReview: inReview, OldestProcessingAge: Math.round((now - oldest) / 1000) };
}
