import { header, type Request } from '../entry/http/request.ts';
import { type Chain, currentWindow, emptyChain, hasLapsed } from '../model/chain.ts';
import { idForKey, idForRequest, isOperationId } from '../model/ids.ts';
import type { Recorded } from '../model/operation.ts';
import { Problem } from '../model/problem.ts';
import { getRunChains, getSubject, getWindowChain } from '../storage/chains.ts';
import { getRecord } from '../storage/operations.ts';
import type { Arguments } from '../tools/arguments.ts';
import type { OperationTool } from '../tools/tool.ts';

/** Which wish a call belongs to, as its headers say. */
export type Intent = { via: 'prepared' | 'key'; id: string } | { via: 'run'; runId: string } | { via: 'window' };

/** A key may be bare, or a quoted string as the IETF draft writes it. */
export function parseKey(sent: string): string {
  const key = /^"(.*)"$/.exec(sent)?.[1]?.replaceAll(/\\(["\\])/g, '$1') ?? sent;
  if (key.length >= 1 && key.length <= 255) return key;
  throw new Problem('invalid_request', 'An Idempotency-Key must be 1 to 255 characters long.');
}

export function intentOf(request: Request, runId: string | undefined): Intent {
  const key = header(request, 'idempotency-key');
  const id = header(request, 'oncegate-operation');
  if (id !== undefined && key !== undefined) {
    throw new Problem('invalid_request', 'Send Oncegate-Operation or Idempotency-Key, not both.');
  }
  if (id !== undefined) return { via: 'prepared', id };
  if (key !== undefined) return { via: 'key', id: idForKey(request.scope, parseKey(key)) };
  return runId ? { via: 'run', runId } : { via: 'window' };
}

/** What is on record for an intent. It needs nothing from the run, so it is read while the budget is being charged. */
export interface Known {
  record?: Recorded;
  runChains?: Chain[];
}

export async function lookAhead(request: Request, tool: string, intent: Intent): Promise<Known> {
  const { scope } = request;
  if (intent.via === 'run') return { runChains: await getRunChains(request, scope, tool, intent.runId) };
  if (intent.via !== 'prepared' || !isOperationId(intent.id)) return {};
  const record = await getRecord(request, scope.tenantId, intent.id);
  return record?.scope.userId === scope.userId ? { record } : {};
}

/** Where a call stands: the id that it has or would get, and the chains that it would join. */
export interface Place {
  id: string;
  own?: Chain;
  guard?: Chain;
  /** Set if this very request is already on record. */
  record?: Recorded;
}

/** Finds a request made under an earlier schema, which gave its arguments another subject or found them valid. */
async function underFormerSubject(request: Request, tool: string, args: Arguments, subject: string) {
  const chain = await getWindowChain(request, request.scope, tool, subject);
  if (!chain || hasLapsed(chain, request.runtime.now())) return undefined;
  return getRecord(request, request.scope.tenantId, idForRequest(request.scope, tool, chain.epoch, args));
}

/** `subject` is undefined for arguments that are not valid: they can replay, but never start. */
export async function locate(
  request: Request,
  tool: OperationTool,
  call: { intent: Intent; args: Arguments; subject: string | undefined; runChains?: Chain[] },
): Promise<Place> {
  const { scope, runtime } = request;
  const { intent, args, subject } = call;
  const window = async (of: string) =>
    currentWindow(await getWindowChain(request, scope, tool.name, of), of, runtime.randomId(), runtime.now());

  if (intent.via === 'window') {
    const [own, former] = await Promise.all([
      subject ? window(subject) : undefined,
      getSubject(request, scope, tool.name, args.digest),
    ]);
    const record =
      former && former !== subject ? await underFormerSubject(request, tool.name, args, former) : undefined;
    return { id: idForRequest(scope, tool.name, own?.epoch ?? '', args), own, record };
  }
  const id = intent.via === 'run' ? idForRequest(scope, tool.name, intent.runId, args) : intent.id;
  if (!subject) return { id };
  const guard = tool.kind === 'external' ? await window(subject) : undefined;
  if (intent.via !== 'run') return { id, guard };
  const chains = call.runChains ?? (await getRunChains(request, scope, tool.name, intent.runId));
  return {
    id,
    guard,
    own: chains.find((chain) => chain.subject === subject) ?? emptyChain(subject, intent.runId, intent.runId),
  };
}
