import { current, NotAwaited } from '../../tools/context.ts';
import type { SqlResult } from './database.ts';
import { faultKind } from './faults.ts';

/** Runs one statement in the operation's transaction. */
export type Query = <Row = Record<string, unknown>>(text: string, values?: unknown[]) => Promise<SqlResult<Row>>;

/** Knows whether anyone waits for it. `await` calls `then` on a subclass, though not on a plain promise. */
class Watched<T> extends Promise<T> {
  static override readonly [Symbol.species] = Promise;
  awaited = false;
  // biome-ignore lint/suspicious/noThenProperty: this is a promise
  override then<A = T, B = never>(
    fulfilled?: ((value: T) => A | PromiseLike<A>) | null,
    rejected?: ((reason: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    this.awaited = true;
    return super.then(fulfilled, rejected);
  }
}

const ADVICE = 'Await every query, and use for...of or Promise.all in place of forEach(async ...).';

/**
 * Lends a transaction to a tool's code until that returns. A query that outlives it never settles: the code that waits
 * for it has been forgotten, so whatever that threw next would be an unhandled rejection, and end the process.
 */
export function lend(execute: Query, warn: (message: string) => void) {
  const inFlight = new Set<Promise<void>>();
  const failures: { reply: Watched<unknown>; error: unknown }[] = [];
  const call = current.getStore();
  let returned = false;
  let strays = 0;

  function query<Row>(text: string, values: unknown[] = []) {
    if (returned) {
      strays++;
      warn(`query() was called after run had returned, so the statement was not run. ${ADVICE}`);
      return new Promise<never>(() => {});
    }
    const reply: Watched<SqlResult<Row>> = new Watched((resolve, reject) => {
      const flight: Promise<void> = execute<Row>(text, values).then(
        (result) => {
          inFlight.delete(flight);
          if (!returned) resolve(result);
        },
        (error: unknown) => {
          inFlight.delete(flight);
          failures.push({ reply, error });
          if (!returned) reject(error);
        },
      );
      inFlight.add(flight);
    });
    Promise.prototype.then.call(reply, undefined, () => {});
    return reply;
  }

  return {
    /** Gives what `work` gives, once the connection is quiet again. */
    async during<T>(work: (query: Query) => Promise<T>): Promise<T> {
      try {
        return await work(query);
      } finally {
        returned = true;
        strays += inFlight.size;
        await Promise.all(inFlight);
      }
    },
    /** Throws if the code left a query behind, or never looked at one that failed. */
    checkAwaited(): void {
      if (strays > 0) throw new Error(`run returned with queries still in flight, so nothing was committed. ${ADVICE}`);
      // The engine looks for these too, but only after the commit.
      if (call && (call.reads > 0 || 'stray' in call))
        throw new Error(new NotAwaited(call, undefined).message, { cause: call.stray });
      const missed = failures.find(({ reply }) => !reply.awaited);
      if (missed)
        throw new Error(`A query failed that run did not await, so nothing was committed. ${ADVICE}`, {
          cause: missed.error,
        });
    },
    /** A passing fault that a query met, even if the code caught it. */
    passingFault: () => failures.find(({ error }) => faultKind(error) === 'passing')?.error,
  };
}
