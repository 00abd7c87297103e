import { setMaxListeners } from 'node:events';
import type { Context } from 'aws-lambda';
import { Problem } from '../model/problem.ts';
import type { Runtime } from './runtime.ts';

/** Kept in hand before Lambda's own deadline, to write the audit step and answer. */
export const RESERVED_MS = 750;

export type LambdaContext = Pick<Context, 'getRemainingTimeInMillis'>;

/** One execution of a function. Once it has ended, nothing that it started can reach DynamoDB. */
export interface Invocation {
  readonly runtime: Runtime;
  readonly signal: AbortSignal;
  /** Milliseconds until the signal aborts. */
  timeLeft(): number;
  end(): void;
  /** An operation that this invocation may have changed. While it is set, a fault means "unknown", not "no effect". */
  uncertain?: string;
}

export const OUT_OF_TIME = new Problem('unavailable', 'The call ran out of time and had no effect. Send it again.');

export function beginInvocation(runtime: Runtime, context: LambdaContext, reservedMs = RESERVED_MS): Invocation {
  const controller = new AbortController();
  // Every request in flight listens, and a listing sends one to each shard.
  setMaxListeners(0, controller.signal);
  const timeLeft = () => context.getRemainingTimeInMillis() - reservedMs;
  const end = () => {
    clearTimeout(timer);
    controller.abort(OUT_OF_TIME);
  };
  const timer = setTimeout(end, Math.max(0, timeLeft()));
  if (timeLeft() <= 0) end();
  return { runtime, signal: controller.signal, timeLeft, end };
}

export async function withInvocation<T>(
  runtime: Runtime,
  context: LambdaContext,
  work: (invocation: Invocation) => Promise<T>,
  reservedMs?: number,
): Promise<T> {
  const invocation = beginInvocation(runtime, context, reservedMs);
  try {
    return await work(invocation);
  } finally {
    invocation.end();
  }
}

/** A jittered wait that doubles from about 20 ms, for contention inside one invocation. */
export function pause({ runtime }: Invocation, attempt: number): Promise<void> {
  const jitter = Number.parseInt(runtime.randomId().slice(0, 2), 16) / 256;
  return runtime.sleep(10 * 2 ** attempt * (0.5 + jitter));
}
