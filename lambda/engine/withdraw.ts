import * as z from 'zod';
import { bodyObject, parseFields, type Request } from '../entry/http/request.ts';
import { cancel, isUnstarted, MAX_REASON_LENGTH, noted, type Operation } from '../model/operation.ts';
import { type Outcome, outcomeOf } from '../model/outcome.ts';
import { Problem } from '../model/problem.ts';
import { wrongState } from '../model/refusals.ts';
import { OPERATE_SCOPE } from '../model/scope.ts';
import { advance } from './commit.ts';

// An unstarted operation has staged nothing, so ending it needs none of its tool's code.

export async function cancelOperation(request: Request, found: Operation): Promise<Outcome> {
  const { scope, runtime } = request;
  if (found.scope.userId !== scope.userId && !scope.oauthScopes.includes(OPERATE_SCOPE)) {
    throw new Problem('forbidden', "Only an operation's owner or an operator can cancel it. An approver can deny it.");
  }
  const { operation, changed } = await advance(request, found, (current) => {
    if (current.status === 'cancelled') return undefined;
    if (!isUnstarted(current)) throw wrongState(current, 'cancelled');
    const decided = noted(
      { ...current, decision: { type: 'cancel', by: scope.userId } },
      { at: runtime.now(), event: 'withdrawn', by: scope.userId },
    );
    return { operation: cancel(decided, 'cancelled', 'It was withdrawn.', runtime.now()) };
  });
  return outcomeOf(operation, !changed);
}

const Denial = z.strictObject({
  reason: z
    .string()
    .trim()
    .max(MAX_REASON_LENGTH - 100)
    .optional(),
});

export async function denyOperation(request: Request, found: Operation): Promise<Outcome> {
  const { scope, runtime } = request;
  const { reason } = parseFields(Denial, bodyObject(request));
  const { operation, changed } = await advance(request, found, (current) => {
    if (current.decision?.type === 'deny') return undefined;
    if (current.status !== 'awaiting_approval') throw wrongState(current, 'denied');
    const entry = { at: runtime.now(), event: 'denied', by: scope.userId, note: reason };
    const decided = noted({ ...current, decision: { type: 'deny', by: scope.userId } }, entry);
    return {
      operation: cancel(decided, 'cancelled', `An approver denied it${reason ? `: ${reason}` : '.'}`, runtime.now()),
    };
  });
  return outcomeOf(operation, !changed);
}
