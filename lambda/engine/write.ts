import type { Request } from '../entry/http/request.ts';
import { obstacleTo } from '../model/chain.ts';
import {
  cancelIfLapsed,
  isUnstarted,
  noted,
  type Operation,
  type Prepared,
  type Recorded,
} from '../model/operation.ts';
import { callReply, type Outcome, outcomeOf } from '../model/outcome.ts';
import { blocked, contended, expired, keyMismatch, notFound } from '../model/refusals.ts';
import { pause } from '../runtime/invocation.ts';
import { putSubject } from '../storage/chains.ts';
import { findRecord, getRecord, putMarker } from '../storage/operations.ts';
import type { Arguments } from '../tools/arguments.ts';
import type { Origin, ToolInvocation } from '../tools/context.ts';
import type { OperationTool } from '../tools/tool.ts';
import type { Account } from './account.ts';
import { advance, type Commit, commit, MAX_PASSES } from './commit.ts';
import { carryOut } from './deliver.ts';
import { type Draft, draftOperation, forExecutor, named } from './draft.ts';
import { type Intent, type Known, locate, type Place } from './place.ts';
import { start } from './start.ts';

// The write protocol. The tool only stages, so it is safe to run before knowing whether the call is new. The record's
// conditional put then decides, in the same transaction as the business writes: it commits, or it returns the first
// call's record.

export interface WriteCall {
  request: Request & ToolInvocation;
  tool: OperationTool;
  origin: Origin;
  args: Arguments;
  intent: Intent;
  known: Known;
  account: Account;
}

/** Starts the call's operation, or replays the one on record. If the commit is refused, it makes another pass. */
export async function write(call: WriteCall): Promise<Outcome> {
  const { request, tool, origin, args, intent } = call;
  let { record, runChains } = call.known;
  if (intent.via === 'prepared' && !record) throw notFound();
  const draft = await draftOperation(request, tool, origin, args, intent.via);
  let rejection: string | undefined;

  for (let pass = 1; ; pass++) {
    const stored = record && (await standing(call, record));
    if (stored && stored.status !== 'prepared') return outcomeOf(stored, true);
    if (pass > MAX_PASSES) throw contended();

    const subject = stored?.subject ?? (draft instanceof Error ? undefined : draft.subject);
    const place = await locate(request, tool, { intent, args, subject, runChains });
    const result = await orReplay(request, place.id, () => attempt(call, place, stored, draft, rejection));

    if (result.type === 'committed') return outcomeOf(await carryOut(request, tool, result.operation), false);
    rejection = result.type === 'condition' ? result.rejection : undefined;
    runChains = undefined;
    if (result.type === 'overtaken') record = result.record;
    else if (result.type === 'raced') record = await findRecord(request, origin.scope.tenantId, place.id);
    else if (!rejection) await pause(request, pass);
  }
}

/** One try at starting the operation, whether it is new or was prepared. */
async function attempt(
  { request, tool, origin, args, intent, account }: WriteCall,
  { id, own, guard, record }: Place,
  prepared: Prepared | undefined,
  draft: Draft | Error,
  rejection: string | undefined,
): Promise<Commit> {
  if (record) return { type: 'overtaken', record };
  // An id that the chain has seen can only replay, even if a long review has made the chain outlive that record.
  if (own?.since.includes(id)) throw expired(id);
  const obstacle = obstacleTo({ via: intent.via, repeatOf: args.repeatOf }, { own, guard });
  if (obstacle) {
    const inTheWay = await getRecord(request, origin.scope.tenantId, obstacle.operationId);
    if (inTheWay && obstacle.operationId === id) return { type: 'overtaken', record: inTheWay };
    throw blocked(obstacle, inTheWay);
  }

  const unstarted = prepared ? forExecutor(prepared, tool, origin, draft) : named(draft, id);
  const change = await start(request, tool, unstarted, rejection);
  const alongside = [
    ...(intent.via === 'key' && !prepared ? [putMarker(request, change.operation)] : []),
    ...(intent.via === 'window' ? [putSubject(request, change.operation)] : []),
  ];
  const joining = [own ?? [], guard ?? []].flat();
  return account.during(callReply(outcomeOf(change.operation, false)), (step) =>
    commit(request, prepared, change, { joining, alongside: [...alongside, ...step] }),
  );
}

/** Records the intent without running anything, so that a host can persist the id first. */
export async function prepare(call: WriteCall): Promise<Outcome> {
  const { request, tool, origin, args, intent } = call;
  const keyed = intent.via === 'key';
  const id = keyed ? intent.id : `op_${request.runtime.randomId()}`;
  const draft = await draftOperation(request, tool, origin, args, keyed ? 'key' : 'prepared');
  const result = await orReplay(request, id, () => {
    const operation = noted(named(draft, id), { at: request.runtime.now(), event: 'prepared' });
    return commit(request, undefined, { operation }, { alongside: keyed ? [putMarker(request, operation)] : [] });
  });
  if (result.type === 'committed') return outcomeOf(result.operation, false);
  const record = result.type === 'overtaken' ? result.record : await findRecord(request, origin.scope.tenantId, id);
  if (!record) throw contended();
  return outcomeOf(await standing(call, record), true);
}

/** Whatever stops a call today, such as a tightened schema or a crash, its earlier success is still the answer. */
async function orReplay(request: Request, id: string, work: () => Promise<Commit>): Promise<Commit> {
  try {
    return await work();
  } catch (error) {
    const record = await findRecord(request, request.scope.tenantId, id);
    if (!record || record.status === 'prepared') throw error;
    return { type: 'overtaken', record };
  }
}

/** The operation that a call has met, if it is the same call. One that can no longer start is cancelled here. */
async function standing({ request, tool, args }: WriteCall, record: Recorded): Promise<Operation> {
  if (record.status === 'expired') throw expired(record.id);
  if (record.tool !== tool.name || record.digest !== args.digest) throw keyMismatch(record);
  const { operation } = await advance(request, record, (current) => {
    if (!isUnstarted(current)) return undefined;
    const lapsed = cancelIfLapsed(current, tool.entry.version, request.runtime.now());
    return lapsed && { operation: lapsed };
  });
  return operation;
}
