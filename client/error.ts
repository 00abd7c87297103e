import type { Code, Unsuccessful } from './answer.ts';

/** The whole answer behind each error, for the console and the command line. */
export const problems = new WeakMap<object, Unsuccessful>();

/** Thrown by the methods that a host or an operator calls, and whose failure no model needs to read. */
export class OncegateError extends Error {
  override readonly name = 'OncegateError';
  readonly code: Code;
  /** What is wrong with the request, by path. */
  readonly errors?: { path: string; message: string }[];

  constructor(doing: string, problem: Unsuccessful) {
    const { code, message, errors, cause } = problem;
    super(`Could not ${doing}: ${message}${cause instanceof Error ? ` (${cause.message})` : ''}`, { cause });
    this.code = code;
    this.errors = errors;
    problems.set(this, problem);
  }
}
