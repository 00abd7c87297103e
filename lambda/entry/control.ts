import { Account, stepNumber } from '../engine/account.ts';
import { visibleOperation } from '../engine/lookup.ts';
import { openRun } from '../engine/open-run.ts';
import { showRun } from '../engine/run-lookup.ts';
import { listTools, noSuchTool } from '../engine/tool-list.ts';
import { cancelOperation, denyOperation } from '../engine/withdraw.ts';
import type { CatalogEntry } from '../model/catalog.ts';
import { APPROVE_SCOPE } from '../model/scope.ts';
import { invokerOf, type Runtime } from '../runtime/runtime.ts';
import { DECISIONS, type DecisionPath, operationToDecide } from './http/decisions.ts';
import { type Exchange, type HttpHandler, httpHandler, ok, router } from './http/middleware.ts';
import { fromResponse, type Reply } from './http/reply.ts';
import { pathParameter } from './http/request.ts';

/** A made-up tool name counts against the run like any other call. */
async function unknownTool(exchange: Exchange): Promise<Reply> {
  const name = pathParameter(exchange.request, 'name');
  exchange.account = new Account(exchange.request, { name, kind: 'read' });
  try {
    exchange.account.step = stepNumber(exchange.request);
  } finally {
    await exchange.account.admit();
  }
  throw noSuchTool(name);
}

/** The control Lambda: runs, the tool list, and decisions about operations. */
export function createControlHandler(catalog: readonly CatalogEntry[], runtime: Runtime): HttpHandler {
  async function passToTool({ request }: Exchange): Promise<Reply> {
    const { scope, decide } = DECISIONS[request.event.resource as DecisionPath];
    const operation = await operationToDecide(request, scope);
    if (!catalog.some(({ name }) => name === operation.tool)) return ok(decide(request, undefined, operation));
    request.uncertain = operation.id;
    return fromResponse(await invokerOf(runtime).request(operation.tool, request.event, request.signal));
  }

  return httpHandler(
    runtime,
    router({
      'GET /tools': ({ request }) => ok(listTools(request, catalog)),
      'POST /tools/{name}': unknownTool,
      'POST /tools/{name}/prepare': unknownTool,
      'POST /runs': async ({ request }) => ({ status: 201, body: await openRun(request, catalog) }),
      'GET /runs/{id}': ({ request }) => ok(showRun(request, pathParameter(request, 'id'))),
      'POST /operations/{id}/cancel': async ({ request }) =>
        ok(cancelOperation(request, await visibleOperation(request, pathParameter(request, 'id')))),
      'POST /operations/{id}/deny': async ({ request }) =>
        ok(denyOperation(request, await operationToDecide(request, APPROVE_SCOPE))),
      'POST /operations/{id}/approve': passToTool,
      'POST /operations/{id}/resolve': passToTool,
    }),
  );
}
