import type { Pool, PoolClient, PoolConfig, QueryConfig } from 'pg';
import type { Awaitable } from '../../tools/definition.ts';
import { ReplyTooLarge, type SqlConnection, type SqlDatabase } from './database.ts';

/** A Lambda serves one call at a time. The second connection is for the call after one that was cut short. */
const DEFAULTS: PoolConfig = { max: 2, connectionTimeoutMillis: 5_000, allowExitOnIdle: true };

/** A lost connection fails the statement in flight, or the next. Its event must not end the process as well. */
const ignore = () => {};

function borrow(client: PoolClient, maxBytes: number): SqlConnection {
  const { stream } = client.connection;
  let received = 0;
  // Rows are capped by the server, but an error message can quote a value of any size.
  const count = (chunk: Buffer) => {
    received += chunk.length;
    if (received > maxBytes) stream.destroy(new ReplyTooLarge(`The server sent more than ${maxBytes} bytes.`));
  };
  stream.on('data', count);
  return {
    async query(text, values) {
      // Only the extended protocol refuses a second statement, and pg would not use it for an empty list of values.
      const { rows, rowCount } = await client.query({ text, values, queryMode: values && 'extended' } as QueryConfig);
      return { rows: rows ?? [], rowCount: rowCount ?? 0 };
    },
    release(destroy) {
      stream.off('data', count);
      client.release(destroy);
    },
  };
}

/**
 * A pool of `pg` connections, opened at the first call. `config` is asked again after a failure to connect, so a
 * rotated password is picked up.
 */
export function postgres(config: () => Awaitable<PoolConfig>): SqlDatabase & { close(): Promise<void> } {
  let current: Promise<Pool> | undefined;
  async function open(): Promise<Pool> {
    const [{ default: pg }, given] = await Promise.all([import('pg'), config()]);
    return new pg.Pool({ ...DEFAULTS, ...given }).on('error', ignore).on('connect', (each) => each.on('error', ignore));
  }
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
        return borrow(await (await pool).connect(), maxBytes);
      } catch (error) {
        if (current === pool) void close();
        throw error;
      }
    },
  };
}
