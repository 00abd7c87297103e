import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { type Fault, type FaultRequest, parseFault, type RequestKind, takeFault } from './faults.ts';
import type { SavedState } from './saved-state.ts';

/** Where a stand-in keeps its ledger (in memory by default), and its clock in epoch milliseconds. */
export type StandInOptions = { dataDir?: string; now?: () => number };

/** What really happened at the provider, whatever its callers were told. */
export type Ledger<Effect> = { effects: Effect[]; requests: Record<RequestKind, number>; hanging: number };

/** A running imitation of a provider. */
export type StandIn<Effect> = {
  url: string;
  /** A copy of the ledger, oldest effect first. Also `GET /_ledger`. */
  ledger(): Ledger<Effect>;
  /** Queues a fault behind those already waiting. Also `POST /_faults`. */
  fault(fault: FaultRequest): void;
  /** Lets every hanging request go on, even if its caller has left. Also `POST /_release`. */
  release(): Promise<void>;
  /** Stops the server. Hanging requests end without going any further. */
  close(): Promise<void>;
};

export type Call = { method: string; url: URL; headers: IncomingHttpHeaders; body: string };
export type Reply = { status: number; headers: Record<string, string>; body: string };

/** What differs between providers. Hangs and dropped connections are the same for all of them. */
export type Provider<Effect> = {
  saved: SavedState<{ requests: Ledger<Effect>['requests'] }>;
  effects(): Effect[];
  /** Answers a call, acting out a `status` or `pending` fault. */
  answer(call: Call, fault?: Fault): Reply;
  /** Marks a call as being worked on, until the returned function is called. */
  begin?(call: Call): () => void;
  /** More controls, such as `POST /_reverse`. */
  controls?: Record<string, (body: string) => Promise<Reply>>;
  /** Throws for a fault that cannot happen at this provider. */
  checkFault?(fault: Fault): void;
};

/** A reply with a JSON body. */
export function jsonReply(status: number, body: unknown): Reply {
  return { status, headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
}

/** Serves `provider` on a free port of 127.0.0.1. */
export async function startStandIn<Effect>(provider: Provider<Effect>): Promise<StandIn<Effect>> {
  const { state, save } = provider.saved;
  const faults: Fault[] = [];
  const hanging: (() => void)[] = [];
  const hang = () => new Promise<void>((resume) => hanging.push(resume));

  const controls = {
    ledger: () => structuredClone({ effects: provider.effects(), requests: state.requests, hanging: hanging.length }),
    fault(input: unknown) {
      const fault = parseFault(input);
      provider.checkFault?.(fault);
      faults.push(fault);
    },
    async release() {
      for (const resume of hanging.splice(0)) resume();
    },
  };

  async function control({ method, url, body }: Call): Promise<Reply> {
    switch (`${method} ${url.pathname}`) {
      case 'GET /_ledger':
        return jsonReply(200, controls.ledger());
      case 'POST /_release':
        await controls.release();
        return jsonReply(200, { released: true });
      case 'POST /_faults':
        try {
          controls.fault(JSON.parse(body));
          return jsonReply(200, { queued: faults });
        } catch (error) {
          return jsonReply(400, { error: (error as Error).message, example: { type: 'drop', applied: true } });
        }
      default:
        return (
          provider.controls?.[`${method} ${url.pathname}`]?.(body) ??
          jsonReply(404, { error: 'The controls are GET /_ledger, POST /_faults and POST /_release.' })
        );
    }
  }

  /** Resolves to nothing when the connection is to be dropped. */
  async function serve(call: Call): Promise<Reply | undefined> {
    const kind = call.method === 'GET' ? 'lookup' : 'send';
    const fault = takeFault(faults, kind);
    state.requests[kind]++;

    if (fault?.type === 'hang' && !fault.applied) {
      save();
      const end = fault.inTransit ? undefined : provider.begin?.(call);
      await hang();
      end?.();
    }
    const reply = fault?.type === 'drop' && !fault.applied ? undefined : provider.answer(call, fault);
    save();
    if (fault?.type === 'hang' && fault.applied) await hang();
    return fault?.type === 'drop' ? undefined : reply;
  }

  const server = createServer(async (request, response) => {
    const reply = await readCall(request)
      .then((call) => (call.url.pathname.startsWith('/_') ? control(call) : serve(call)))
      .catch((error) => jsonReply(500, { error: { message: `The stand-in failed: ${error}` } }));
    if (reply) response.writeHead(reply.status, reply.headers).end(reply.body);
    else response.destroy();
  });
  // Closing an idle connection races with the client's next request, which would be a fault nobody asked for.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    ...controls,
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () =>
      new Promise((resolve) => {
        hanging.length = 0;
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

async function readCall(request: IncomingMessage): Promise<Call> {
  const { method = 'GET', url = '/', headers } = request;
  return { method, url: new URL(url, 'http://127.0.0.1'), headers, body: await text(request) };
}
