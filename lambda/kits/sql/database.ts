/** What a statement returned. `rowCount` is the number of rows that it read or changed. */
export interface SqlResult<Row = Record<string, unknown>> {
  rows: Row[];
  rowCount: number;
}

/** One PostgreSQL session, held by one call. */
export interface SqlConnection {
  /**
   * With `values`, even none, `text` must be run as exactly one statement; without, it may hold several. An error
   * from the server has its SQLSTATE as `code`, and a `severity`.
   */
  query(text: string, values?: unknown[]): Promise<SqlResult>;
  /** Gives the session back. With `destroy` it must be closed instead, even in the middle of a statement. */
  release(destroy: boolean): void;
}

/** Where the SQL tools get their connections. `postgres()` makes one. */
export interface SqlDatabase {
  /** @param options.maxBytes The most that the server should be allowed to send before the session is released. */
  connect(options: { maxBytes?: number }): Promise<SqlConnection>;
}

/** The server sent more than `maxBytes`. */
export class ReplyTooLarge extends Error {
  override readonly name = 'ReplyTooLarge';
}

/** The SQLSTATE of an error that the server reported. Network errors have a `code` too, but no severity. */
export function sqlState(error: unknown): string | undefined {
  return error instanceof Error && 'severity' in error && 'code' in error ? String(error.code) : undefined;
}

/** Lost connections, conflicts, exhausted resources, lock waits, timeouts, shutdowns, and a primary turned standby. */
export const isPassingState = (state: string) => /^(08|40|53|55P03|57|58|25006)/.test(state);
