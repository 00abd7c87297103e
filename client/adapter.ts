import type { Answer } from './answer.ts';
import type { CallOptions } from './caller.ts';
import type { Run } from './index.ts';
import { MAX_WAIT_SECONDS } from './operations.ts';
import { checkOptions } from './options.ts';
import { checkSeconds } from './time-limit.ts';

/** A call that waits for a person. It is plain JSON. */
export type Paused = { tool: string } & Pick<Answer & { status: 'awaiting_approval' }, 'operationId' | 'approval'>;

/** What an adapter applies to each call that the model makes. */
export interface AdapterOptions extends Pick<CallOptions, 'waitSeconds'> {
  /**
   * Pauses the agent, in its framework's own way, while a call waits for a person. A function is told about each such
   * call, perhaps more than once. To resume, open the run with the same `requestId`.
   */
  pause?: boolean | ((paused: Paused) => unknown);
}

type Moment = Pick<CallOptions, 'step' | 'signal'> & { callId?: string };

/** Frameworks save and trace what a tool returns, and a cause can hold anything. A preview is for the approver. */
function forModel(tool: string, answer: Answer): string {
  // A lookup's own "succeeded" would be read as the operation's.
  const found = tool === 'get_operation' && answer.status === 'succeeded' ? (answer.result as Answer) : answer;
  return JSON.stringify({ ...found, message: answer.message, cause: undefined, approval: undefined });
}

/** The run's tools, each with a function that takes whatever the model sent and gives the text for it to read. */
export async function callableTools<Tools>(run: Run<Tools>, options: AdapterOptions = {}) {
  const { waitSeconds, pause } = checkOptions('oncegateTools', options, ['waitSeconds', 'pause']);
  // Now, since inside a call the framework would hand the error to the model.
  if (waitSeconds) checkSeconds('waitSeconds', waitSeconds, MAX_WAIT_SECONDS);
  const untyped = run as unknown as Run;
  return (await run.tools()).map((listed) => {
    const { name: tool } = listed;
    const send = (args: unknown, { step, signal }: Moment) =>
      untyped.call(tool, args as object, { step, signal, waitSeconds });
    // Only the server knows whether a call must wait, so it is made when the framework asks, and its answer kept.
    const early = new Map<string | undefined, Answer>();

    async function pausedBy(args: unknown, moment: Moment): Promise<Paused | undefined> {
      const answer = await send(args, moment);
      if (answer.status !== 'awaiting_approval') return void early.set(moment.callId, answer);
      const paused = { tool, operationId: answer.operationId, approval: answer.approval };
      if (typeof pause === 'function') await pause(paused);
      return paused;
    }

    async function call(args: unknown, moment: Moment): Promise<string> {
      const kept = early.get(moment.callId);
      early.delete(moment.callId);
      return forModel(tool, kept ?? (await send(args, moment)));
    }
    return { ...listed, call, pausedBy: pause && listed.mayNeedApproval ? pausedBy : undefined };
  });
}
