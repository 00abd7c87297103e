import type { APIGatewayProxyEvent, APIGatewayProxyResult } from 'aws-lambda';
import { Account, claimedRunId, stepNumber } from '../engine/account.ts';
import { takeUp } from '../engine/deliver.ts';
import { type Intent, intentOf, type Known, lookAhead } from '../engine/place.ts';
import { read } from '../engine/read.ts';
import { prepare, write } from '../engine/write.ts';
import { whyForbidden } from '../model/catalog.ts';
import { callReply } from '../model/outcome.ts';
import { Problem } from '../model/problem.ts';
import { notFound } from '../model/refusals.ts';
import { type LambdaContext, withInvocation } from '../runtime/invocation.ts';
import type { Runtime, WorkOrder } from '../runtime/runtime.ts';
import { completeArguments, decodeSent, type Sent } from '../tools/arguments.ts';
import type { AnyTool } from '../tools/tool.ts';
import { DECISIONS, type DecisionPath, operationToDecide } from './http/decisions.ts';
import { type Exchange, httpHandler, type Middleware, ok } from './http/middleware.ts';
import type { Reply } from './http/reply.ts';
import { bodyObject, header, type Request } from './http/request.ts';

interface Call extends Exchange {
  account: Account;
  sent: Sent;
  intent: Intent;
  known: Known;
}

const isPrepare = ({ event }: Request, tool: AnyTool) => event.resource === `/tools/${tool.name}/prepare`;

/** Decodes the request, and charges it to its run whether or not it is valid, so that a model cannot loop for ever. */
const admit = (tool: AnyTool): Middleware<Call> => ({
  async before({ context: call }) {
    const { request } = call;
    const account = new Account(request, tool);
    call.account = account;
    try {
      account.step = stepNumber(request);
      call.sent = decodeSent(tool, bodyObject(request), request.scope);
      account.argsDigest = call.sent.digest;
      account.dropped = call.sent.dropped;
      call.intent = intentOf(request, claimedRunId(request));
      if (isPrepare(request, tool) && (tool.kind === 'read' || call.intent.via === 'prepared')) {
        const why =
          tool.kind === 'read' ? `${tool.name} only reads: call it directly` : 'prepare takes no Oncegate-Operation';
        throw new Problem('invalid_request', `There is nothing to prepare, because ${why}.`);
      }
    } catch (error) {
      await account.admit();
      throw error;
    }
    const ahead = tool.kind === 'read' || isPrepare(request, tool) ? {} : lookAhead(request, tool.name, call.intent);
    [call.known] = await Promise.all([ahead, account.admit()]);
  },
});

const authorize = (tool: AnyTool): Middleware<Call> => ({
  before({ context: { request, account } }) {
    const reason = whyForbidden(tool.entry, request.scope, account.run);
    if (reason) throw new Problem('forbidden', `${reason} Nothing was done.`);
  },
});

async function execute(tool: AnyTool, { request: bare, account, sent, intent, known }: Call): Promise<Reply> {
  const token = tool.usesToken ? header(bare, 'authorization')?.replace(/^bearer\s+/i, '') : undefined;
  const request = Object.assign(bare, { token });
  const origin = {
    scope: request.scope,
    runId: account.run?.id,
    step: account.step,
    bindings: account.run?.bindings ?? {},
  };
  const args = await completeArguments(tool, sent, origin);
  account.argsDigest = args.digest;
  if (tool.kind === 'read') return callReply(await read(request, tool, origin, args));
  const call = { request, tool, origin, args, intent, known, account };
  return callReply(await (isPrepare(request, tool) ? prepare(call) : write(call)));
}

export type ToolHandler = (
  event: APIGatewayProxyEvent | WorkOrder,
  context: LambdaContext,
) => Promise<APIGatewayProxyResult | undefined>;

/** One tool's Lambda: its calls, the decisions passed on by the control Lambda, and queued work. */
export function createToolHandler(tool: AnyTool, runtime: Runtime): ToolHandler {
  const calls = httpHandler<Call>(runtime, (call) => execute(tool, call), [admit(tool), authorize(tool)]);
  const decisions = httpHandler(runtime, async ({ request }) => {
    const { scope, decide } = DECISIONS[request.event.resource as DecisionPath];
    const operation = await operationToDecide(request, scope);
    if (operation.tool !== tool.name) throw notFound();
    return ok(decide(request, tool, operation));
  });

  return async (event, context) => {
    if (!('oncegate' in event)) return (event.resource in DECISIONS ? decisions : calls)(event, context);
    await withInvocation(runtime, context, (invocation) => takeUp(invocation, tool, event));
    return undefined;
  };
}
