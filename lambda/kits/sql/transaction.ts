import type { Scope } from '../../model/scope.ts';
import { RESERVED_MS } from '../../runtime/invocation.ts';
import { DEFAULT_TIMEOUT_SECONDS } from '../../tools/compile.ts';
import type { SqlConnection, SqlDatabase, SqlResult } from './database.ts';

/** A transaction that carries the caller's identity. Unless it commits, it is rolled back. */
export interface SqlTransaction {
  query<Row = Record<string, unknown>>(text: string, values?: unknown[]): Promise<SqlResult<Row>>;
  commit(): Promise<void>;
  /** Fails the statement in flight and every later one with `reason`, and has the connection closed. */
  abandon(reason: unknown): void;
}

export interface TransactionOptions {
  scope: Scope;
  signal: AbortSignal;
  access: 'READ ONLY' | 'READ WRITE';
  /** Asked once there is a connection, since getting one takes some of the call's time. */
  timeoutMs(): number;
  settings?: Record<string, string>;
  maxBytes?: number;
}

/** For what the call did before the tool's code began, and for the answer's way back. */
const MARGIN_MS = 1_250;
/** Never zero, which PostgreSQL reads as no limit. */
const LEAST_TIMEOUT_MS = 100;

/** Starts a clock that says how long a statement may still take, if it is to end before the call does. */
export function statementClock(timeoutSeconds = DEFAULT_TIMEOUT_SECONDS): () => number {
  const end = performance.now() + timeoutSeconds * 1000 - RESERVED_MS - MARGIN_MS;
  return () => Math.max(LEAST_TIMEOUT_MS, Math.floor(end - performance.now()));
}

/** SET LOCAL rather than set_config(), so that a database can take that function away from the role altogether. */
async function opening({ scope, access, timeoutMs, settings }: TransactionOptions): Promise<string> {
  const { default: pg } = await import('pg');
  const timeout = String(timeoutMs());
  const local = Object.entries({
    ...settings,
    statement_timeout: timeout,
    // A Lambda that is frozen or cut off must not keep its locks.
    idle_in_transaction_session_timeout: String(Number(timeout) + MARGIN_MS),
    'oncegate.tenant_id': scope.tenantId,
    'oncegate.user_id': scope.userId,
    'oncegate.roles': JSON.stringify(scope.roles),
  }).map(([name, value]) => `SET LOCAL ${name} = ${pg.escapeLiteral(value)}`);
  return [`BEGIN ${access}`, ...local].join('; ');
}

export async function inTransaction<T>(
  database: SqlDatabase,
  options: TransactionOptions,
  work: (transaction: SqlTransaction) => Promise<T>,
): Promise<T> {
  const { signal, maxBytes } = options;
  signal.throwIfAborted();
  const ended = new AbortController();
  const abandon = (reason: unknown) => ended.abort(reason);
  const abandoned = new Promise<never>((_, reject) => {
    ended.signal.addEventListener('abort', () => reject(ended.signal.reason));
  });
  abandoned.catch(() => {});
  signal.addEventListener('abort', () => abandon(signal.reason), { signal: ended.signal });

  const connecting = database.connect({ maxBytes });
  const connection: SqlConnection = await Promise.race([connecting, abandoned]).catch((error: unknown) => {
    connecting.then((late) => late.release(false)).catch(() => {});
    abandon(error);
    throw error;
  });

  async function query<Row>(text: string, values?: unknown[]) {
    ended.signal.throwIfAborted();
    return (await Promise.race([connection.query(text, values), abandoned])) as SqlResult<Row>;
  }
  let open = true;
  async function end(command: 'COMMIT' | 'ROLLBACK') {
    await query(command);
    open = false;
  }
  try {
    await query(await opening(options));
    return await work({ query, abandon, commit: () => end('COMMIT') });
  } finally {
    if (open) await end('ROLLBACK').catch(() => {});
    abandon(new Error('The transaction has ended.'));
    // A session that may still be in the transaction holds an identity, so it never goes back to the pool.
    connection.release(open);
  }
}
