import { once } from 'node:events';
import { backOff, toReview, type Verdict, withEffect } from '../model/effect.ts';
import { noted, type Started, settle } from '../model/operation.ts';
import { type Invocation, withInvocation } from '../runtime/invocation.ts';
import type { ToolInvocation } from '../tools/context.ts';
import type { ExternalTool } from '../tools/tool.ts';
import type { Change } from './commit.ts';
import { stageFor } from './tool-code.ts';

const MAX_CLOSING_FAILURES = 3;
/** Kept back from the tool's code, so that the verdict is stored even if that code hangs. */
const VERDICT_MS = 400;

/** The outcome, with the tool's closing writes. */
export async function close(
  invocation: ToolInvocation,
  tool: ExternalTool,
  operation: Started,
  verdict: Verdict,
): Promise<Change> {
  const ending =
    verdict.status === 'succeeded' ? { status: verdict.status, result: verdict.result } : { status: verdict.status };
  const extra = structuredClone({ reservation: operation.effect.reservation, ending, version: operation.toolVersion });
  const stage = (own: Invocation) =>
    Promise.race([
      stageFor({ ...invocation, ...own }, operation, extra, (args, context) => tool.close?.(args, context)),
      once(own.signal, 'abort').then(() => Promise.reject(new Error('close ran out of time.'))),
    ]);
  const deadline = { getRemainingTimeInMillis: invocation.timeLeft };
  const { writes } = await withInvocation(invocation.runtime, deadline, stage, VERDICT_MS);
  return { operation: settle(operation, verdict, invocation.runtime.now()), writes };
}

/** The verdict stays on record, so the next worker only closes; if that keeps failing, a person does. */
export function closingFailed(operation: Started, error: unknown, now: number): Started {
  const { fence, closingFailures, verdict } = operation.effect;
  const failed = noted(withEffect(operation, { closingFailures: closingFailures + 1 }), {
    at: now,
    event: 'closing_failed',
    fence,
    detail: String(error),
  });
  if (closingFailures + 1 < MAX_CLOSING_FAILURES) return backOff(failed, now);
  return toReview(failed, `The provider says that it ${verdict?.status}, but the closing writes keep failing.`, now);
}
