import type { Scope } from '../../model/scope.ts';
import type { SqlConnection } from './database.ts';

export interface Opening {
  scope: Scope;
  access: 'READ ONLY' | 'READ WRITE';
  /** For one statement. */
  timeoutMs: number;
  /** Between two statements, after which the server must end the transaction. */
  idleMs: number;
  settings?: Record<string, string>;
}

/** All that a write needs to know of one kind of server. */
export interface Dialect {
  /** The statements around one transaction. `reset` follows either ending. */
  transaction(opening: Opening): Record<'begin' | 'commit' | 'rollback' | 'reset', string[]>;
  /** Fits one of our own statements, written with a `?` for each value, to the server. */
  own(text: string, values: (string | null)[]): [text: string, values: unknown[]];
  /** The `?` of the execution row's result, as it is written, and its column, as it is read. */
  result: { written: string; read: string };
  /** Gives a check that throws for a statement that could not commit together with the execution row. */
  guard(query: SqlConnection['query']): Promise<(text: string) => void>;
  /** Run after the tool's code. It fails if the commit would, while a refusal can still be recorded. */
  verify: string;
  /** Rolls back to a savepoint, and says whether that undid everything. */
  undo(query: SqlConnection['query'], savepoint: string): Promise<boolean>;
}
