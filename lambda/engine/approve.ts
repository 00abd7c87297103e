import * as z from 'zod';
import { bodyObject, parseFields, type Request } from '../entry/http/request.ts';
import { cancelIfLapsed, noted, type Operation } from '../model/operation.ts';
import { asProblem, type Outcome, outcomeOf } from '../model/outcome.ts';
import { Problem } from '../model/problem.ts';
import { wrongDigest, wrongState } from '../model/refusals.ts';
import type { OperationTool } from '../tools/tool.ts';
import { advance } from './commit.ts';
import { carryOut } from './deliver.ts';
import { startApproved } from './start.ts';

/** Starts the operation as its requester. `tool` is undefined if the tool has been removed. */
export async function approveOperation(
  request: Request,
  tool: OperationTool | undefined,
  found: Operation,
): Promise<Outcome> {
  const { scope, runtime } = request;
  const { digest } = parseFields(z.strictObject({ digest: z.string() }), bodyObject(request));

  const { operation, changed } = await advance(request, found, (current, rejection) => {
    const { approval } = current;
    if (!approval || current.decision?.type === 'deny' || current.decision?.type === 'cancel')
      throw wrongState(current, 'approved');
    if (digest !== approval.digest) throw wrongDigest(current);
    if (current.status !== 'awaiting_approval') return undefined;

    const policy = tool?.approval;
    const lapsed = cancelIfLapsed(current, policy && tool.entry.version, runtime.now());
    if (lapsed || !policy) return lapsed && { operation: lapsed };
    if (current.scope.userId === scope.userId && !policy.allowSelfApproval) {
      throw new Problem(
        'forbidden',
        `${current.tool} must be approved by someone other than the person who asked for it.`,
      );
    }
    const entry = { at: runtime.now(), event: 'approved', by: scope.userId };
    const approved = noted({ ...current, approval: { ...approval, approvedBy: scope.userId } }, entry);
    return startApproved(request, tool, policy, approved, rejection);
  });

  const outcome = outcomeOf(changed && tool ? await carryOut(request, tool, operation) : operation, !changed);
  // An approved operation that then failed was still approved. A cancelled one was not.
  if (outcome.status === 'cancelled') throw asProblem(outcome);
  return outcome;
}
