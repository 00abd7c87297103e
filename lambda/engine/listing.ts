import * as z from 'zod';
import { type Args, parseKey } from '../model/call.ts';
import { parseFields } from '../model/fields.ts';
import { idForKey } from '../model/ids.ts';
import { PREPARED_SECONDS } from '../model/operation.ts';
import { Problem } from '../model/problem.ts';
import { expired } from '../model/refusals.ts';
import { OPERATE_SCOPE, oversees, requireOauthScope, type Scope } from '../model/scope.ts';
import type { Invocation } from '../runtime/invocation.ts';
import { findRecord } from '../storage/operations.ts';
import {
  type Entry,
  openTimeline,
  readTimeline,
  type Timeline,
  tenantTimeline,
  userTimeline,
} from '../storage/timeline.ts';
import { listingPage } from '../tools/cursors.ts';
import { operationView } from './lookup.ts';
import { findRun, runSummary } from './run-lookup.ts';

const OPEN = ['prepared', 'awaiting_approval', 'processing', 'needs_review'] as const;
const STATUSES = [...OPEN, 'succeeded', 'failed', 'cancelled'] as const;

/** Two machines' clocks may disagree a little about when a run began. */
const CLOCK_SKEW_MS = 60_000;

const time = z.iso.datetime({ offset: true }).transform(Date.parse).optional();
const Filters = z.strictObject({
  user: z.string().max(200).optional(),
  tool: z.string().optional(),
  run: z.string().optional(),
  from: time,
  to: time,
  limit: z.coerce.number().int().positive().optional(),
  cursor: z.string().optional(),
});
const OperationsQuery = Filters.extend({
  status: z.enum(STATUSES).optional(),
  key: z.string().optional(),
  all: z.stringbool().optional(),
});
const AuditQuery = Filters.extend({
  status: z.enum([...STATUSES, 'refused', 'error', 'unknown']).optional(),
  kind: z.enum(['operation', 'step', 'run']).optional(),
});
type Query = z.output<typeof AuditQuery>;

function matches(query: Query, { kind, value }: Entry): boolean {
  const actual = {
    kind,
    user: kind === 'operation' ? value.scope.userId : value.userId,
    run: kind === 'run' ? value.id : value.runId,
    tool: kind === 'run' ? undefined : value.tool,
    status: kind === 'run' ? undefined : value.status,
  };
  return (['kind', 'user', 'run', 'tool', 'status'] as const).every(
    (name) => query[name] === undefined || query[name] === actual[name],
  );
}

/** The smallest index that holds every match. */
function timelineFor(tenantId: string, { kind, user, status }: Query): Timeline {
  const open = OPEN.find((each) => each === status);
  if (kind === 'operation' && user !== undefined) return userTimeline({ tenantId, userId: user });
  return kind === 'operation' && open ? openTimeline(tenantId, open) : tenantTimeline(tenantId);
}

async function list(
  invocation: Invocation,
  scope: Scope,
  asked: Query,
): Promise<{ entries: Entry[]; cursor?: string }> {
  const { limit, cursor, ...filters } = asked;
  const page = listingPage<string>(invocation, scope, JSON.stringify(filters), { limit, cursor });
  const query = { ...asked };
  if (query.run !== undefined) {
    const run = (await findRun(invocation, scope, query.run))?.run;
    if (!run) return { entries: [] };
    query.user ??= run.userId;
    // An operation that the run executed may have been prepared before it.
    const lead = query.kind === 'step' ? 0 : PREPARED_SECONDS * 1000;
    query.from = Math.max(query.from ?? 0, run.createdAt - lead - CLOCK_SKEW_MS);
    query.to = Math.min(query.to ?? Number.POSITIVE_INFINITY, run.expiresAt + CLOCK_SKEW_MS);
  }
  const { entries, position } = await readTimeline(invocation, timelineFor(scope.tenantId, query), {
    ...page,
    from: query.from,
    to: query.to,
    keep: (entry) => matches(query, entry),
  });
  return { entries, cursor: page.cursor(position) };
}

/** The caller's operations, or for those who oversee them the tenant's. */
export async function listOperations(invocation: Invocation, scope: Scope, query: Args) {
  const { key, all, ...filters } = parseFields(OperationsQuery, query);
  if ((all || (filters.user ?? scope.userId) !== scope.userId) && !oversees(scope)) {
    throw new Problem(
      'forbidden',
      "Listing other users' operations needs the scope oncegate:approve or oncegate:operate.",
    );
  }
  const user = filters.user ?? (all ? undefined : scope.userId);
  if (key !== undefined) {
    const record = await findRecord(
      invocation,
      scope.tenantId,
      idForKey({ ...scope, userId: user ?? scope.userId }, parseKey(key)),
    );
    if (record?.status === 'expired') throw expired(record.id);
    return { operations: record ? [operationView(record, scope)] : [] };
  }
  const { entries, cursor } = await list(invocation, scope, { ...filters, user, kind: 'operation' });
  return {
    operations: entries.flatMap(({ kind, value }) => (kind === 'operation' ? operationView(value, scope) : [])),
    cursor,
  };
}

/** The tenant's operations, runs and steps, together. */
export async function listAudit(invocation: Invocation, scope: Scope, query: Args) {
  requireOauthScope(scope, OPERATE_SCOPE);
  const { entries, cursor } = await list(invocation, scope, parseFields(AuditQuery, query));
  const views = entries.map(({ kind, value }) => {
    if (kind === 'step') return { kind, ...value };
    const view = kind === 'run' ? runSummary(value) : operationView(value, scope);
    return { kind, at: view.createdAt, ...view };
  });
  return { entries: views, cursor };
}
