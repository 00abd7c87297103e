import { type Answer, contentOf } from '../model/answer.ts';
import type { Call } from '../model/call.ts';
import { jsonBytes } from '../model/json.ts';
import { chargeRefusal, deadlineOf, type Run } from '../model/run.ts';
import type { Invocation } from '../runtime/invocation.ts';
import { chargeCall, chargeOutput } from '../storage/runs.ts';
import { waitedIn } from '../storage/waits.ts';

/** One call's share of its run's budget. */
export class BudgetShare {
  /** Set once the call has been admitted to a run. */
  run?: Run;
  #chargedBytes = 0;

  /** Counts the call against the run, or refuses it. */
  async chargeCall(invocation: Invocation, { scope, round }: Call, runId: string): Promise<void> {
    let { charged, state } = await chargeCall(invocation, scope, runId, round);
    const now = invocation.runtime.now();
    // Waiting for people does not count. Only a run that seems out of time pays for finding out how long it waited.
    const late =
      !charged && state?.run.userId === scope.userId && deadlineOf(state.run) <= now && now < state.run.expiresAt;
    const waited = late ? await waitedIn(invocation, scope.tenantId, runId, now) : 0;
    if (waited > 0) ({ charged, state } = await chargeCall(invocation, scope, runId, round, waited));
    if (!charged || !state) throw chargeRefusal(state, scope.userId, invocation.runtime.now(), waited);
    this.run = state.run;
  }

  /** Brings the run's count in line with this answer. It stays outside transactions, where parallel calls would conflict. */
  async chargeOutput(invocation: Invocation, answer: Answer): Promise<void> {
    const difference = jsonBytes(contentOf(answer)) - this.#chargedBytes;
    if (!this.run || difference === 0) return;
    this.#chargedBytes += difference;
    await chargeOutput(invocation, this.run, difference).catch((error: unknown) =>
      invocation.runtime.log.error('Output could not be charged', { runId: this.run?.id, error }),
    );
  }
}
