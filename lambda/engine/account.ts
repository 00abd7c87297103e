import type { TransactWriteItem } from '@aws-sdk/client-dynamodb';
import type { Reply } from '../entry/http/reply.ts';
import { header, type Request } from '../entry/http/request.ts';
import type { CatalogEntry } from '../model/catalog.ts';
import { digestOf } from '../model/digest.ts';
import { isoTime } from '../model/outcome.ts';
import { clip, Problem } from '../model/problem.ts';
import { chargeRefusal, isRunId, noSuchRun, type Run } from '../model/run.ts';
import { OPERATE_SCOPE } from '../model/scope.ts';
import { resultOf, type Step, type StepResult } from '../model/step.ts';
import type { Invocation } from '../runtime/invocation.ts';
import { chargeCall, chargeOutput } from '../storage/runs.ts';
import { finishStep, openStep, type StepSlot, stepPut } from '../storage/steps.ts';
import { jsonBytes } from '../tools/results.ts';

/** The run's id from its header, if it is well formed. Only admission says whether there is such a run. */
export function claimedRunId(request: Request): string | undefined {
  const id = header(request, 'oncegate-run');
  return id && isRunId(id) ? id : undefined;
}

/** The model's round, from its header. */
export function stepNumber(request: Request): number | undefined {
  const sent = header(request, 'oncegate-step');
  if (sent === undefined) return undefined;
  if (/^\d{1,9}$/.test(sent)) return Number(sent);
  throw new Problem('invalid_request', "Oncegate-Step must be a whole number: the model's round, counted from 1.");
}

/**
 * One call's place in its run's budget and in the audit. Admission charges the budget and stores an unfinished step,
 * side by side. A write's finished step then rides in its own transaction, so the call takes two round trips in all.
 */
export class Account {
  run?: Run;
  /** The run that the request names, whether or not it is admitted to it. */
  runId?: string;
  step?: number;
  argsDigest?: string;
  dropped: string[] = [];

  readonly #request: Request;
  readonly #tool: Pick<CatalogEntry, 'name' | 'kind'>;
  readonly #at: string;
  #slot?: StepSlot;
  #stored?: string;
  #chargedBytes = 0;

  constructor(request: Request, tool: Pick<CatalogEntry, 'name' | 'kind'>) {
    this.#request = request;
    this.#tool = tool;
    this.#at = isoTime(request.runtime.now());
  }

  /** Charges the call to the run that the request names, if any, or refuses it. */
  async admit(): Promise<void> {
    const request = this.#request;
    const { scope, runtime } = request;
    const runId = header(request, 'oncegate-run');
    if (runId === undefined) {
      if (!runtime.settings.requireRun || scope.oauthScopes.includes(OPERATE_SCOPE)) return;
      throw new Problem(
        'forbidden',
        'This deployment takes tool calls only in a run. Open one with POST /runs, and send its id as Oncegate-Run.',
      );
    }
    if (!isRunId(runId)) throw noSuchRun();

    // The monotonic part keeps one function's steps in order within a millisecond.
    const id = process.hrtime.bigint().toString(16).padStart(16, '0') + runtime.randomId().slice(0, 16);
    this.runId = runId;
    this.#slot = { owner: scope, runId, id };
    const [{ charged, state }] = await Promise.all([
      chargeCall(request, scope, runId, this.step),
      openStep(request, this.#slot, this.#entry({ status: 'unknown', code: 'unfinished', replayed: false })),
    ]);
    if (!charged || !state) throw chargeRefusal(state, scope.userId, runtime.now());
    this.run = state.run;
  }

  /** Runs a commit that would be answered with `expected`, giving it the step to include and charging the output meanwhile. */
  async during<T extends { type: string }>(
    expected: Reply,
    commit: (step: TransactWriteItem[]) => Promise<T>,
  ): Promise<T> {
    if (!this.#slot) return commit([]);
    const step = this.#entry(resultOf(expected));
    const charging = this.#chargeOutput(this.#request, this.annotate(expected));
    try {
      const result = await commit([{ Put: stepPut(this.#request, this.#slot, step) }]);
      if (result.type === 'committed') this.#stored = JSON.stringify(step);
      return result;
    } finally {
      await charging;
    }
  }

  /** Tells the model about arguments that were dropped. */
  annotate(reply: Reply): Reply {
    if (this.dropped.length === 0) return reply;
    const { message } = reply.body as { message: string };
    const note = `Ignored ${this.dropped.join(', ')}: the server supplies identity and context, so do not send them.`;
    return { ...reply, body: { ...reply.body, message: `${message} ${note}` } };
  }

  /** Logs the step, and stores it if the commit has not. The answer is already decided, so nothing here can change it. */
  async finish(invocation: Invocation, reply: Reply): Promise<void> {
    const { runtime, scope } = this.#request;
    const step = this.#entry(resultOf(reply));
    runtime.log.info('step', { tenantId: scope.tenantId, requestId: this.run?.requestId, ...step });
    runtime.measure({
      Calls: 1,
      ...(this.#tool.kind !== 'read' && { WriteCalls: 1, Replays: Number(step.replayed) }),
    });
    if (!this.#slot) return;
    const storing = this.#stored === JSON.stringify(step) ? undefined : finishStep(invocation, this.#slot, step);
    await Promise.all([
      storing?.catch((error: unknown) => runtime.log.error('A step is left unfinished', { runId: step.runId, error })),
      this.#chargeOutput(invocation, reply),
    ]);
  }

  #entry({ status, code, operationId, replayed }: StepResult): Step {
    const { scope, event } = this.#request;
    return {
      at: this.#at,
      runId: this.runId,
      step: this.step ?? null,
      tool: clip(this.#tool.name, 64),
      userId: scope.userId,
      agentId: scope.agentId,
      // A body that could not be decoded is digested as the text it was.
      argsDigest: this.argsDigest ?? digestOf(JSON.stringify(event.body)),
      operationId,
      status,
      code,
      replayed,
      dropped: this.dropped,
    };
  }

  /** Brings the run's count in line with this reply. It stays outside transactions, where parallel calls would conflict. */
  async #chargeOutput(invocation: Invocation, reply: Reply): Promise<void> {
    const difference = jsonBytes(reply.body) - this.#chargedBytes;
    if (!this.run || difference === 0) return;
    this.#chargedBytes += difference;
    await chargeOutput(invocation, this.run, difference).catch((error: unknown) =>
      invocation.runtime.log.error('Output could not be charged', { runId: this.run?.id, error }),
    );
  }
}
