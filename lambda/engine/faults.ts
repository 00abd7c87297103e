import { clip, PROBLEMS, Problem } from '../model/problem.ts';
import { unknownOutcome } from '../model/refusals.ts';
import type { Invocation } from '../runtime/invocation.ts';
import { OUT_OF_TIME } from '../runtime/invocation.ts';
import { isPassingFault } from '../storage/table.ts';
import { Rejected, UpstreamFailure } from '../tools/errors.ts';

function classify(error: unknown, outOfTime: boolean): Problem {
  if (error instanceof Problem) return error;
  if (error instanceof Rejected) return new Problem('rejected', clip(error.message, 1_000), { next: error.next });
  if (outOfTime) return OUT_OF_TIME;
  if (error instanceof UpstreamFailure) {
    return new Problem(
      'upstream_failure',
      'A service that this tool needs did not answer. This call had no effect; try again shortly.',
    );
  }
  if (isPassingFault(error))
    return new Problem('unavailable', 'The service is busy. This call had no effect; send it again.');
  return new Problem(
    'tool_error',
    'This call failed on an internal error and had no effect. Tell the user; do not keep retrying.',
  );
}

/** What the caller is told about an error. Stacks and other systems' words go to the log, and no further. */
export function problemFor({ runtime, signal, uncertain }: Invocation, error: unknown): Problem {
  let problem = classify(error, signal.aborted);
  // "No effect" is a promise, and it cannot be made while a commit may have landed.
  if (uncertain && problem.details.operationId === undefined) problem = unknownOutcome(uncertain, error);
  const fault = PROBLEMS[problem.code][0] >= 500;
  if (fault || problem.cause)
    runtime.log.error('A request failed', { code: problem.code, operationId: uncertain, error });
  if (fault) runtime.measure(problem.code === 'unknown_outcome' ? { UnknownOutcomes: 1 } : { Faults: 1 });
  return problem;
}
