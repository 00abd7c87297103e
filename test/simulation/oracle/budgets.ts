import { isOutcome, isRunSpent } from './answers.ts';

/** No run is served more calls than its budget, and none is refused before that many could have been charged. */
export function* checkBudgets({ exchanges, commits, callBudget = Number.POSITIVE_INFINITY }) {
  const inRuns = exchanges.filter(
    ({ tool, headers, mustLookLike }) => tool && headers['Oncegate-Run'] && !mustLookLike,
  );
  for (const runId of new Set(inRuns.map(({ headers }) => headers['Oncegate-Run']))) {
    const calls = inRuns.filter(({ headers }) => headers['Oncegate-Run'] === runId);
    const served = calls.filter(
      (call) => isOutcome(call.answer) || commits.some(({ invocation }) => invocation.exchange === call),
    );
    if (served.length > callBudget) yield `G10: ${runId} was served ${served.length} calls, and may have ${callBudget}`;
    for (const refused of calls.filter(({ answer }) => isRunSpent(answer))) {
      const sent = calls.filter(({ sentAt }) => sentAt <= refused.answeredAt);
      // A charge whose reply is lost is sent again, and counts twice.
      if (sent.length <= callBudget && !sent.some(({ faulted }) => faulted))
        yield `G10: ${runId} was refused a call though its budget had room`;
    }
  }
}
