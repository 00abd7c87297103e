/** A span of time that the caller's signal can cut short. */
export interface TimeLimit {
  signal: AbortSignal;
  isOver(): boolean;
  secondsLeft(): number;
}

export async function within<T>(
  seconds: number,
  outer: AbortSignal | undefined,
  work: (limit: TimeLimit) => Promise<T>,
): Promise<T> {
  const own = new AbortController();
  const timer = setTimeout(() => own.abort(new Error(`No answer within ${seconds} seconds.`)), seconds * 1000);
  const signal = outer ? AbortSignal.any([outer, own.signal]) : own.signal;
  // Timers stand still while a machine sleeps or a Lambda is frozen. The server's windows do not.
  const end = Date.now() + seconds * 1000;
  try {
    return await work({
      signal,
      isOver: () => signal.aborted || Date.now() >= end,
      secondsLeft: () => (end - Date.now()) / 1000,
    });
  } finally {
    clearTimeout(timer);
  }
}

/** Gives up on work that takes no signal. */
export function orAbort<T>(work: T | Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    Promise.resolve(work)
      .then(resolve, reject)
      .finally(() => signal.removeEventListener('abort', abort));
  });
}

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 5_000;

/** Backs off after the given round, counted from 1. Resolves to whether there is time for another. */
export async function pause(round: number, limit: TimeLimit, alreadyWaitedMs = 0): Promise<boolean> {
  const milliseconds = Math.min(FIRST_PAUSE_MS * 2 ** round, LONGEST_PAUSE_MS) * (0.5 + Math.random() / 2);
  let timer: ReturnType<typeof setTimeout> | undefined;
  const slept = new Promise((resolve) => {
    timer = setTimeout(resolve, Math.max(0, milliseconds - alreadyWaitedMs));
  });
  await orAbort(slept, limit.signal).catch(() => clearTimeout(timer));
  return !limit.isOver();
}

export function checkSeconds(name: string, seconds: number, most: number): number {
  if (seconds > 0 && seconds <= most) return seconds;
  throw new RangeError(`${name} must be more than 0 and at most ${most}, not ${seconds}.`);
}
