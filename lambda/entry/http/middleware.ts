import middy from '@middy/core';
import type { APIGatewayProxyEvent, APIGatewayProxyResult, Context } from 'aws-lambda';
import type { Account } from '../../engine/account.ts';
import { problemFor } from '../../engine/faults.ts';
import {
  beginInvocation,
  type Invocation,
  type LambdaContext,
  OUT_OF_TIME,
  RESERVED_MS,
  withInvocation,
} from '../../runtime/invocation.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import { callerScope } from './caller.ts';
import { problemReply, type Reply, toResponse } from './reply.ts';
import type { Request } from './request.ts';

export type HttpHandler = (event: APIGatewayProxyEvent, context: LambdaContext) => Promise<APIGatewayProxyResult>;

/** What the middleware hands on. Each invocation gets its own, so a warm Lambda carries nothing over. */
export interface Exchange extends LambdaContext {
  invocation: Invocation;
  request: Request;
  /** Set by routes that are tool calls. */
  account?: Account;
}

export type Middleware<State extends Exchange = Exchange> = middy.MiddlewareObj<
  APIGatewayProxyEvent,
  Reply,
  unknown,
  Context & State
>;

/** Of the time kept in hand, this much is left for the answer itself. */
const ANSWER_MS = 100;

const keepTime = (runtime: Runtime): Middleware => ({
  before({ context }) {
    context.invocation = beginInvocation(runtime, context);
  },
  after: ({ context }) => context.invocation.end(),
});

const injectScope = (runtime: Runtime): Middleware => ({
  before({ event, context }) {
    context.request = Object.assign(context.invocation, { event, scope: callerScope(event, runtime.now()) });
  },
});

const mapErrors: Middleware = {
  onError(exchange) {
    const { invocation } = exchange.context;
    exchange.response = problemReply(problemFor(invocation, exchange.error));
    // Middy leaves a timed-out handler running. From here on it can commit nothing, so the answer stays true.
    invocation.end();
  },
};

function audit(runtime: Runtime): Middleware {
  const finish: Middleware['after'] = async (exchange) => {
    const { context, response } = exchange;
    const { account } = context;
    if (!account || !response) return;
    const reply = account.annotate(response);
    exchange.response = reply;
    await withInvocation(runtime, context, (invocation) => account.finish(invocation, reply), ANSWER_MS);
  };
  return { after: finish, onError: finish };
}

/** The Middy stack that every authenticated route runs in. `before` hooks run downwards, the others upwards. */
export function httpHandler<State extends Exchange = Exchange>(
  runtime: Runtime,
  handle: (exchange: State) => Promise<Reply>,
  own: Middleware<State>[] = [],
): HttpHandler {
  const stack = middy<APIGatewayProxyEvent, Reply, unknown, Context & State>(
    (_event: unknown, context: State) => handle(context),
    {
      timeoutEarlyInMillis: RESERVED_MS,
      timeoutEarlyResponse() {
        throw OUT_OF_TIME;
      },
    },
  ).use([audit(runtime), mapErrors, keepTime(runtime), injectScope(runtime), ...own] as Middleware<State>[]);
  return async (event, context) => {
    const exchange = { getRemainingTimeInMillis: () => context.getRemainingTimeInMillis() };
    return toResponse(await stack(event, exchange as Context & State));
  };
}

export const ok = async (body: object | Promise<object>): Promise<Reply> => ({ status: 200, body: await body });

/** Picks a handler by the route that the gateway matched. */
export function router(routes: Record<string, (exchange: Exchange) => Promise<Reply>>) {
  return async (exchange: Exchange): Promise<Reply> => {
    const { httpMethod, resource } = exchange.request.event;
    const route = routes[`${httpMethod} ${resource}`];
    if (!route) throw new Error(`This function does not serve ${httpMethod} ${resource}.`);
    return route(exchange);
  };
}
