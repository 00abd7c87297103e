import type { FieldError } from '../schema/field-errors.ts';

/** What the caller should do now. */
export type Next = 'fix_arguments' | 'retry' | 'check_status' | 'stop';

/** Each code's HTTP status, and its usual next step. */
export const PROBLEMS = {
  invalid_arguments: [400, 'fix_arguments'],
  invalid_request: [400, 'fix_arguments'],
  unauthenticated: [401, 'stop'],
  forbidden: [403, 'stop'],
  not_found: [404, 'stop'],
  conflict: [409, 'check_status'],
  expired: [410, 'stop'],
  too_large: [413, 'fix_arguments'],
  rejected: [422, 'stop'],
  cancelled: [422, 'stop'],
  stale_approval: [422, 'stop'],
  operation_mismatch: [422, 'check_status'],
  budget_exceeded: [429, 'stop'],
  tool_error: [500, 'stop'],
  upstream_failure: [502, 'retry'],
  unavailable: [503, 'retry'],
  unknown_outcome: [504, 'check_status'],
} as const satisfies Record<string, readonly [number, Next]>;

export type ProblemCode = keyof typeof PROBLEMS;

export interface ProblemDetails {
  next?: Next;
  errors?: FieldError[];
  operationId?: string;
  operationStatus?: string;
  replayed?: boolean;
}

/** An answer other than an outcome. Its message goes to the model; its cause goes only to the log. */
export class Problem extends Error {
  override readonly name = 'Problem';
  readonly code: ProblemCode;
  readonly details: ProblemDetails;

  constructor(code: ProblemCode, message: string, details: ProblemDetails = {}, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
    this.details = details;
  }
}

export function invalidFields(code: 'invalid_arguments' | 'invalid_request', errors: FieldError[]): Problem {
  const list = errors.map(({ path, message }) => `${path ? `${path}: ` : ''}${message.replace(/\.?$/, '.')}`);
  return new Problem(code, `Nothing was done. Fix this and call again. ${list.join(' ')}`, { errors });
}

/** Shortens text that is echoed or stored, without splitting a character. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length).replace(/[\uD800-\uDBFF]$/, '')}…`;
}

/** Like {@link clip}, for a hard limit: the ellipsis counts too. */
export const clipWithin = (text: string, length: number) => (text.length > length ? clip(text, length - 1) : text);
