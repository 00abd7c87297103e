import { Account, claimedRunId, stepNumber } from '../engine/account.ts';
import { listAudit, listOperations } from '../engine/listing.ts';
import { operationView, visibleOperation } from '../engine/lookup.ts';
import { GET_OPERATION } from '../model/catalog.ts';
import { outcomeOf } from '../model/outcome.ts';
import { invalidFields } from '../model/problem.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { decodeSent } from '../tools/arguments.ts';
import { type Exchange, type HttpHandler, httpHandler, ok, router } from './http/middleware.ts';
import { toResponse } from './http/reply.ts';
import { bodyObject, pathParameter } from './http/request.ts';

/** This function cannot write, so the call is logged but never charged: a model can always ask what happened. */
async function getOperation(exchange: Exchange) {
  const { request } = exchange;
  const account = new Account(request, GET_OPERATION);
  exchange.account = account;
  account.runId = claimedRunId(request);
  account.step = stepNumber(request);
  const sent = decodeSent(
    { kind: 'read', argumentSchema: GET_OPERATION.inputSchema },
    bodyObject(request),
    request.scope,
  );
  account.argsDigest = sent.digest;
  account.dropped = sent.dropped;
  const { operationId } = sent.value;
  if (sent.errors.length > 0) throw invalidFields('invalid_arguments', sent.errors);
  if (typeof operationId !== 'string') {
    throw invalidFields('invalid_arguments', [
      { path: 'operationId', message: "Required: an earlier call's id, which starts with op_." },
    ]);
  }
  const result = outcomeOf(await visibleOperation(request, operationId.trim()), false);
  return ok({ status: 'succeeded', replayed: false, result, message: result.message });
}

/** The status Lambda. It only reads, and holds no tool's code. */
export function createStatusHandler(runtime: Runtime): HttpHandler {
  const authenticated = httpHandler(
    runtime,
    router({
      'GET /operations': ({ request }) => ok(listOperations(request)),
      'GET /operations/{id}': async ({ request }) =>
        ok(operationView(await visibleOperation(request, pathParameter(request, 'id')), request.scope)),
      'GET /audit': ({ request }) => ok(listAudit(request)),
      'POST /tools/get_operation': getOperation,
    }),
  );
  return async (event, context) =>
    event.resource === '/health' ? toResponse(await ok({ status: 'ok' })) : authenticated(event, context);
}
