import { type Answer, contentOf } from '../model/answer.ts';
import type { Call } from '../model/call.ts';
import { jsonBytes } from '../model/json.ts';
import { chargeRefusal, type Run } from '../model/run.ts';
import type { Invocation } from '../runtime/invocation.ts';
import { chargeCall, chargeOutput } from '../storage/runs.ts';

/** One call's share of its run's budget. */
export class BudgetShare {
  /** Set once the call has been admitted to a run. */
  run?: Run;
  #chargedBytes = 0;

  /** Counts the call against the run, or refuses it. */
  async chargeCall(invocation: Invocation, { scope, round }: Call, runId: string): Promise<void> {
    const { charged, state } = await chargeCall(invocation, scope, runId, round);
    if (!charged || !state) throw chargeRefusal(state, scope.userId, invocation.runtime.now());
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
