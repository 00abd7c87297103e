import { hash } from 'node:crypto';
import type { Call } from '../model/call.ts';
import { Problem } from '../model/problem.ts';
import type { Scope } from '../model/scope.ts';
import type { Limits } from '../runtime/settings.ts';
import { readObject } from './read-object.ts';

/** What stands beside a call's arguments, by its name as an HTTP header. */
export type CallField = 'authorization' | 'oncegate-run' | 'oncegate-step' | 'oncegate-operation' | 'idempotency-key';

/** The key of an MCP message's `_meta` that can stand in for each header. */
export const META_KEYS = {
  'oncegate-run': 'oncegate/run',
  'oncegate-step': 'oncegate/step',
  'oncegate-operation': 'oncegate/operation',
  'idempotency-key': 'oncegate/idempotency-key',
} as const;

/** A call as a transport has it. */
export interface CallSource {
  scope: Scope;
  /** The arguments, as JSON. */
  body: Buffer;
  /** It throws a `Problem` for a field that it cannot read. */
  field(name: CallField): string | undefined;
  /** What else the transport could not read. */
  problem?: Problem;
  traceparent?: string;
}

/** A field's one value, however many times it was sent. */
export function soleValue(name: string, sent: string[]): string | undefined {
  const values = new Set(sent.map((each) => each.trim()));
  if (values.size > 1) throw new Problem('invalid_request', `The ${name} header was sent with more than one value.`);
  return [...values][0];
}

function roundOf(sent: string | undefined): number | undefined {
  if (sent === undefined) return undefined;
  if (/^\d{1,9}$/.test(sent)) return Number(sent);
  throw new Problem('invalid_request', "Oncegate-Step must be a whole number: the model's round, counted from 1.");
}

/** Reads as much of a call as can be read. The rest is left for the engine to refuse, once it has charged the call. */
export function readCall({ scope, body, field, problem, traceparent }: CallSource, limits: Limits): Call {
  const problems = problem ? [problem] : [];
  function leniently<T>(read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      problems.push(error);
      return undefined;
    }
  }
  const runId = leniently(() => field('oncegate-run'));
  const round = leniently(() => roundOf(field('oncegate-step')));
  const args = leniently(() => readObject(body, limits));
  const key = leniently(() => field('idempotency-key'));
  const operationId = leniently(() => field('oncegate-operation'));
  const token = leniently(() => field('authorization'))?.replace(/^bearer\s+/i, '');

  const [first] = problems;
  const unreadable = first && {
    code: first.code,
    message: first.message,
    argsDigest: args ? undefined : hash('sha256', body),
  };
  return { scope, arguments: args ?? {}, key, operationId, runId, round, token, traceparent, unreadable };
}
