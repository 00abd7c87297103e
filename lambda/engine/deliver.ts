import { isFree, keepsKillingWorkers, lease, maySend, toReview } from '../model/effect.ts';
import { conclude, type Evidence, withEvidence } from '../model/evidence.ts';
import { isStarted, type Operation, type Started } from '../model/operation.ts';
import { invokerOf, type WorkOrder } from '../runtime/runtime.ts';
import { getRecord } from '../storage/operations.ts';
import type { ToolInvocation } from '../tools/context.ts';
import type { AnyTool, ExternalTool } from '../tools/tool.ts';
import { close, closingFailed } from './close.ts';
import { advance } from './commit.ts';
import { askProvider, timeForProvider } from './provider.ts';
import { addLateEvidence, logUnstored, reportContradiction } from './stray-evidence.ts';

// Delivery and recovery of an external effect: take the lease, investigate, send if that is safe, and commit what was
// learned under the fence.

/** Follows the commit that this invocation has just made. From here on a fault only delays: the sweeper takes over. */
export async function carryOut(invocation: ToolInvocation, tool: AnyTool, operation: Operation): Promise<Operation> {
  if (tool.kind !== 'external' || operation.status !== 'processing') return operation;
  try {
    if (!tool.background) return await attempt(invocation, tool, operation);
    const order: WorkOrder = { oncegate: 'work', tenantId: operation.scope.tenantId, operationId: operation.id };
    await invokerOf(invocation.runtime).enqueue(tool.name, order, invocation.signal);
  } catch (error) {
    invocation.runtime.log.error('An operation is left to the sweeper', {
      tool: tool.name,
      operationId: operation.id,
      error,
    });
  }
  return operation;
}

/** Takes up an operation that was queued in the background or handed over by the sweeper. Duplicates are harmless. */
export async function takeUp(
  invocation: ToolInvocation,
  tool: AnyTool,
  { tenantId, operationId }: WorkOrder,
): Promise<void> {
  const { runtime } = invocation;
  const record = await getRecord(invocation, tenantId, operationId);
  if (!record || record.status === 'expired' || record.tool !== tool.name) return;
  const attemptId = runtime.randomId();
  const { operation } = await advance(invocation, record, (current) => {
    const now = runtime.now();
    if (!isStarted(current) || !isFree(current, now)) return undefined;
    if (tool.kind !== 'external' || tool.entry.version !== current.toolVersion) {
      return { operation: toReview(current, 'Its tool has changed since it started.', now) };
    }
    if (keepsKillingWorkers(current)) return { operation: toReview(current, 'Its workers keep dying.', now) };
    return { operation: lease(current, tool, attemptId, now) };
  });
  if (tool.kind === 'external' && holds(operation, attemptId)) await attempt(invocation, tool, operation);
}

/** The fence. */
function holds(operation: Operation, attemptId: string | undefined): operation is Started {
  return isStarted(operation) && operation.effect.attemptId === attemptId;
}

async function attempt(invocation: ToolInvocation, tool: ExternalTool, leased: Started): Promise<Operation> {
  const { runtime } = invocation;
  const evidence = await investigate(invocation, tool, leased);
  const sent = evidence.find(({ from }) => from === 'send');

  let closing = false;
  const record = (closingError?: unknown) =>
    advance(invocation, leased, async (current, rejection) => {
      const informed: Operation = evidence.reduce(withEvidence, current);
      if (!holds(informed, leased.effect.attemptId)) return evidence.length > 0 ? { operation: informed } : undefined;
      const next = conclude(informed, tool, sent, runtime.now());
      const { verdict } = next.effect;
      if (!verdict) return { operation: next };
      if (closingError ?? rejection)
        return { operation: closingFailed(next, closingError ?? rejection, runtime.now()) };
      closing = true;
      return close(invocation, tool, next, verdict);
    });

  const { operation } = await record()
    .catch((error: unknown) => {
      if (!closing) throw error;
      runtime.log.error('The closing writes failed', { tool: tool.name, operationId: leased.id, error });
      return record(error ?? 'unknown error');
    })
    .catch((error: unknown) => {
      logUnstored(invocation, leased, evidence, error);
      throw error;
    });
  reportContradiction(invocation, operation, evidence);
  if (evidence.at(-1)?.status === 'unknown') runtime.measure({ UnknownOutcomes: 1 });
  return operation;
}

/** Asks first, if an earlier request may have gone out. Then sends, if that settled nothing and is safe. */
async function investigate(invocation: ToolInvocation, tool: ExternalTool, leased: Started): Promise<Evidence[]> {
  const evidence: Evidence[] = [];
  const late = (answer: Evidence) => void addLateEvidence(invocation, leased, answer);
  const ask = async (from: Evidence['from'], share: number) => {
    const available = timeForProvider(invocation, leased);
    if (available)
      evidence.push(await askProvider(invocation, tool, leased, { from, milliseconds: available * share, late }));
  };

  const { verdict, exposure } = leased.effect;
  const resendable = () => maySend(evidence.reduce(withEvidence, leased), tool, invocation.runtime.now());
  // A lookup that hangs must leave time for the send.
  if (tool.lookup && !verdict && exposure !== 'first') await ask('lookup', resendable() ? 0.5 : 1);
  if (resendable()) await ask('send', 1);
  return evidence;
}
