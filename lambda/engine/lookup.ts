import { decisionsOf } from '../model/decision.ts';
import { isOperationId } from '../model/ids.ts';
import { isSettled, isStarted, type Operation, ownArguments } from '../model/operation.ts';
import { isoTime, outcomeOf } from '../model/outcome.ts';
import { expired, notFound } from '../model/refusals.ts';
import { oversees, type Scope } from '../model/scope.ts';
import type { Invocation } from '../runtime/invocation.ts';
import { findRecord } from '../storage/operations.ts';

/** The operation, for its owner and its tenant's approvers and operators. To anyone else it does not exist. */
export async function visibleOperation(invocation: Invocation, scope: Scope, id: string): Promise<Operation> {
  const record = isOperationId(id) ? await findRecord(invocation, scope.tenantId, id) : undefined;
  if (!record || (record.scope.userId !== scope.userId && !oversees(scope))) throw notFound();
  if (record.status === 'expired') throw expired(id);
  return record;
}

/** The outcome, with what a person needs to know about the operation. */
export function operationView(operation: Operation, viewer: Scope) {
  const { tool, scope, runId, createdAt, history, approval } = operation;
  const overseer = oversees(viewer);
  return {
    ...outcomeOf(operation, false),
    tool,
    userId: scope.userId,
    agentId: scope.agentId,
    runId,
    arguments: overseer ? operation.arguments : ownArguments(operation),
    createdAt: isoTime(createdAt),
    startedAt: isStarted(operation) ? isoTime(operation.effect.startedAt) : undefined,
    settledAt: isSettled(operation) ? isoTime(operation.settledAt) : undefined,
    reason: 'reason' in operation ? operation.reason : undefined,
    summary: approval?.summary,
    values: approval?.values,
    drift: approval?.drift,
    decisions: decisionsOf(operation).map(({ at, note, ...decision }) => ({
      ...decision,
      at: isoTime(at),
      ...(overseer && { note }),
    })),
    history: history.map(({ at, note, detail, ...entry }) => ({
      at: isoTime(at),
      ...entry,
      ...(overseer && { note, detail }),
    })),
  };
}
