import type { Answer } from './answer.ts';
import type { CallOptions } from './caller.ts';
import type { Run } from './index.ts';
import { MAX_WAIT_SECONDS } from './operations.ts';
import { checkOptions } from './options.ts';
import { checkSeconds } from './time-limit.ts';

/** What an adapter applies to each call that the model makes. */
export type AdapterOptions = Pick<CallOptions, 'waitSeconds'>;

/** Frameworks save and trace what a tool returns, and a cause can hold anything. A preview is for the approver. */
function forModel(tool: string, answer: Answer): string {
  // A lookup's own "succeeded" would be read as the operation's.
  const found = tool === 'get_operation' && answer.status === 'succeeded' ? (answer.result as Answer) : answer;
  return JSON.stringify({ ...found, message: answer.message, cause: undefined, approval: undefined });
}

/** The run's tools, each with a function that takes whatever the model sent and gives the text for it to read. */
export async function callableTools<Tools>(run: Run<Tools>, options: AdapterOptions = {}) {
  const { waitSeconds } = checkOptions('oncegateTools', options, ['waitSeconds']);
  // Now, since inside a call the framework would hand the error to the model.
  if (waitSeconds) checkSeconds('waitSeconds', waitSeconds, MAX_WAIT_SECONDS);
  const untyped = run as unknown as Run;
  return (await run.tools()).map((listed) => ({
    ...listed,
    call: async (args: unknown, options: Pick<CallOptions, 'step' | 'signal'>) =>
      forModel(listed.name, await untyped.call(listed.name, args as object, { ...options, waitSeconds })),
  }));
}
