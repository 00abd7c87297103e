import { isDeepStrictEqual } from 'node:util';
import { CLOCK_SKEW } from '../lambda.ts';
import { SECOND } from '../scheduler.ts';
import { APPROVAL_SECONDS, hasApproval, NEEDS_APPROVAL_FROM } from '../tools.ts';

/** Whatever needed approval was started by an approver, in time, on the very arguments and state that they saw. */
export function* checkApprovals({ operations, termsChanges }) {
  for (const { id, tool, args, owner, begun, started, commits } of operations.values()) {
    if (started && started.invocation.version !== commits[0].invocation.version) {
      yield `G7: ${id} was started by another version of its tool`;
    }
    if (!started || !hasApproval(tool) || args.amount < NEEDS_APPROVAL_FROM) continue;
    const { saw, body, sentAt } = started.invocation.exchange ?? {};
    const approved = commits.some(({ invocation }) =>
      invocation.exchange?.scope.oauthScopes.includes('oncegate:approve'),
    );
    if (!saw || !approved || body.digest !== saw.digest) {
      yield `G7: ${id} started without an approver's approval`;
      continue;
    }
    const terms = termsChanges.filter((change) => change.owner === owner && change.order < started.order).length;
    if (!isDeepStrictEqual(saw.preview, { args, terms }))
      yield `G7: ${id} started on a state that its approver never saw`;
    const expiresAt = Date.parse(saw.expiresAt);
    if (sentAt > expiresAt + CLOCK_SKEW) yield `G7: ${id} was approved too late`;
    if (expiresAt > begun.at + APPROVAL_SECONDS * SECOND + CLOCK_SKEW) {
      yield `G7: ${id} could be approved for longer than its tool allows`;
    }
  }
}
