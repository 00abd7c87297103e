import * as z from 'zod';
import { header, parseFields, type Request } from '../entry/http/request.ts';
import { isoTime } from '../model/outcome.ts';
import { isRunId, noSuchRun, type Run, type RunState, runExpired } from '../model/run.ts';
import { oversees } from '../model/scope.ts';
import { getRun } from '../storage/runs.ts';
import { listSteps } from '../storage/steps.ts';
import { listingPage } from '../tools/cursors.ts';

/** The run, for its owner and its tenant's approvers and operators. */
export async function findRun(request: Request, id: string): Promise<RunState | undefined> {
  const { scope } = request;
  const state = isRunId(id) ? await getRun(request, scope.tenantId, id) : undefined;
  return state?.run.userId === scope.userId || oversees(scope) ? state : undefined;
}

/** The caller's own live run that the request names, if it names one. Nothing is charged. */
export async function namedRun(request: Request): Promise<Run | undefined> {
  const id = header(request, 'oncegate-run');
  if (id === undefined) return undefined;
  const run = (await findRun(request, id))?.run;
  if (run?.userId !== request.scope.userId) throw noSuchRun();
  if (run.expiresAt <= request.runtime.now()) throw runExpired();
  return run;
}

/** Everything about a run but its bindings. */
export function runSummary({ id, userId, requestId, tools, budget, createdAt, expiresAt }: Run) {
  return { runId: id, userId, requestId, tools, budget, createdAt: isoTime(createdAt), expiresAt: isoTime(expiresAt) };
}

const Paging = z.strictObject({ limit: z.coerce.number().int().positive().optional(), cursor: z.string().optional() });

/** `GET /runs/{id}` */
export async function showRun(request: Request, id: string) {
  const page = listingPage<string>(request, id, parseFields(Paging, request.event.queryStringParameters));
  const state = await findRun(request, id);
  if (!state) throw noSuchRun();
  const { run, used } = state;
  const elapsed = Math.floor((request.runtime.now() - run.createdAt) / 1000);
  const { steps, position } = await listSteps(request, run, id, page);
  return {
    ...runSummary(run),
    used: { ...used, seconds: Math.min(elapsed, run.budget.seconds) },
    steps,
    cursor: page.cursor(position),
  };
}
