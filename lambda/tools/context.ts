import { AsyncLocalStorage } from 'node:async_hooks';
import type { Scope } from '../model/scope.ts';
import type { Invocation } from '../runtime/invocation.ts';
import type { Limits } from '../runtime/settings.ts';
import { businessReader, type Reader } from '../storage/reader.ts';
import type { Transaction } from '../storage/staging.ts';
import { openPage, type Page } from './cursors.ts';
import type { Awaitable } from './definition.ts';

/** What code knows about a call. None of it comes from the model. It is frozen, and ends with the call. */
export interface ToolContext {
  /** Who is calling, from the verified token. */
  readonly scope: Scope;
  readonly runId: string | undefined;
  /** The model's round, from the `Oncegate-Step` header. */
  readonly step: number | undefined;
  /** The run's bindings. They are the host's word, not proof of ownership: check them against the scope. */
  readonly bindings: Readonly<Record<string, unknown>>;
  /** The deployment's limits on sizes. */
  readonly limits: Limits;
  /** Aborts shortly before the Lambda's deadline. Pass it to everything that waits. */
  readonly signal: AbortSignal;
  /** Reads the business tables that this tool was given. */
  readonly db: Reader;
  /** Caps `limit` and opens `cursor`. A cursor works only for the user and tool that it was made for. */
  page<Position = Record<string, unknown>>(args: { limit?: number; cursor?: string }): Page<Position>;
  /** The caller's access token. It throws unless the tool sets `usesToken` and the request is still live. */
  bearerToken(): string;
}

/** The context of a write or external tool. */
export interface OperationContext extends ToolContext {
  /** The same in every retry of this operation, so it serves as a provider's idempotency key. */
  readonly operationId: string;
}

/** The context of code that stages writes. */
export interface WriteContext extends OperationContext {
  /** Stages writes, which commit together with the operation's record. */
  readonly tx: Transaction;
}

/** On whose behalf a tool runs: a live request, or the record of one. */
export interface Origin {
  scope: Scope;
  runId?: string;
  step?: number;
  bindings: Record<string, unknown>;
}

/** An invocation of one tool's Lambda. */
export interface ToolInvocation extends Invocation {
  token?: string;
}

const current = new AsyncLocalStorage<{ context: ToolContext; live: boolean }>();

/** The context of the call in progress, for code too deep to be handed it. It throws outside a call. */
export function currentContext(): ToolContext {
  const call = current.getStore();
  if (!call?.live) throw new Error('currentContext() was called outside a tool call.');
  return call.context;
}

function frozen<T>(value: T): T {
  if (typeof value !== 'object' || value === null) return value;
  const copy = Array.isArray(value)
    ? value.map(frozen)
    : Object.fromEntries(Object.entries(value).map(([key, each]) => [key, frozen(each)]));
  return Object.freeze(copy) as T;
}

/** Runs a tool's own code, in a context made for this one use. */
export async function inContext<Extra extends object, T>(
  invocation: ToolInvocation,
  tool: string,
  { scope, runId, step, bindings }: Origin,
  extra: Extra,
  code: (context: ToolContext & Extra) => Awaitable<T>,
): Promise<T> {
  const { runtime, signal, token } = invocation;
  const { limits } = runtime.settings;
  signal.throwIfAborted();
  const base: ToolContext = {
    ...frozen({ scope, runId, step, bindings, limits }),
    signal,
    db: businessReader(invocation),
    page: (args) => openPage({ secret: runtime.cursorKey, scope, listing: tool, pageSize: limits.pageSize }, args),
    bearerToken() {
      if (!token || !call.live) throw new Error("The caller's token needs usesToken, and a live request.");
      return token;
    },
  };
  const context = Object.freeze({ ...base, ...extra });
  const call = { context, live: true };
  try {
    return await current.run(call, code, context);
  } finally {
    call.live = false;
  }
}
