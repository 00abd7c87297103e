import type { SqlConnection, SqlDatabase } from './database.ts';

/** A Lambda serves one call at a time. The second connection is for the call after one that was cut short. */
export const POOL_SIZE = 2;
export const CONNECT_TIMEOUT_MS = 5_000;

/** A lost connection fails the statement in flight, or the next. Its event must not end the process as well. */
export const ignore = () => {};

/** A driver's pool, opened at the first call, and opened anew after a failure to connect. */
export function lazyPool<Pool extends { end(): Promise<void> }>(
  open: () => Promise<Pool>,
  borrow: (pool: Pool, maxBytes: number) => Promise<SqlConnection>,
): SqlDatabase & { close(): Promise<void> } {
  let current: Promise<Pool> | undefined;
  async function close(): Promise<void> {
    const closing = current;
    current = undefined;
    await closing?.then((pool) => pool.end(), ignore);
  }
  return {
    close,
    async connect({ maxBytes = Number.POSITIVE_INFINITY }) {
      current ??= open();
      const pool = current;
      try {
        return await borrow(await pool, maxBytes);
      } catch (error) {
        if (current === pool) close().catch(ignore);
        throw error;
      }
    },
  };
}
