import { digestOf } from '../model/digest.ts';
import { PREPARED_SECONDS, type Prepared, type Via } from '../model/operation.ts';
import { Problem } from '../model/problem.ts';
import type { Arguments } from '../tools/arguments.ts';
import { inContext, type Origin, type ToolInvocation } from '../tools/context.ts';
import { jsonBytes, storable } from '../tools/results.ts';
import type { OperationTool } from '../tools/tool.ts';

/** Decoding and defaults can grow a body. Two copies of this, a result and a history must share one 400 KB item. */
const MAX_STORED_ARGUMENT_BYTES = 112 * 1024;

/** The operation that a call would be, before it has an id. */
export type Draft = Omit<Prepared, 'id'>;

/** Fails as a value, because a call that cannot start today may still have an operation to replay. */
export async function draftOperation(
  invocation: ToolInvocation,
  tool: OperationTool,
  origin: Origin,
  { sent, digest, parsed }: Arguments,
  via: Via,
): Promise<Draft | Error> {
  if (parsed instanceof Problem) return parsed;
  const now = invocation.runtime.now();
  try {
    const input = storable(parsed, "A write's parsed arguments");
    if (Math.max(jsonBytes(sent), jsonBytes(input)) > MAX_STORED_ARGUMENT_BYTES) {
      throw new Problem(
        'too_large',
        `Once decoded, the arguments are over ${MAX_STORED_ARGUMENT_BYTES} bytes. Send less.`,
      );
    }
    const subject = await inContext(invocation, tool.name, origin, {}, () => tool.subject(structuredClone(input)));
    return {
      status: 'prepared',
      scope: origin.scope,
      tool: tool.name,
      toolVersion: tool.entry.version,
      digest,
      subject: digestOf(subject),
      via,
      runId: origin.runId,
      step: origin.step,
      arguments: sent,
      source: tool.source,
      createdAt: now,
      expiresAt: now + PREPARED_SECONDS * 1000,
      revision: '',
      history: [],
      work: { input, bindings: origin.bindings, chains: [] },
    };
  } catch (error) {
    return error instanceof Error ? error : new Error(String(error));
  }
}

/** Gives a draft its id, or throws the reason why there is no draft. */
export function named(draft: Draft | Error, id: string): Prepared {
  if (draft instanceof Error) throw draft;
  return { ...draft, id };
}

/** A prepared operation runs with the arguments that it stored, and the powers of the token that executes it. */
export function forExecutor(
  prepared: Prepared,
  tool: OperationTool,
  { scope, runId }: Origin,
  draft: Draft | Error,
): Prepared {
  const input = { ...prepared.work.input };
  for (const [field, from] of Object.entries(tool.inject ?? {})) {
    if (from === 'roles' || from === 'agentId') input[field] = named(draft, prepared.id).work.input[field];
  }
  return { ...prepared, scope, runId: prepared.runId ?? runId, work: { ...prepared.work, input } };
}
