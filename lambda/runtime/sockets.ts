import { type ClientRequest, Agent as HttpAgent } from 'node:http';
import { Agent as HttpsAgent } from 'node:https';
import type { Duplex } from 'node:stream';

/** A frozen function neither sees a connection close nor runs its timers, so only the clock can say what is stale. */
const MAX_IDLE_MS = 5_000;

/** Node calls it for each request, before it picks a socket. Its types leave it out. */
type Pool = HttpAgent & { addRequest(request: ClientRequest, options: object): void };

function droppingStale(agent: HttpAgent): HttpAgent {
  const idleSince = new WeakMap<Duplex, number>();
  function dropIdleFor(milliseconds: number): void {
    for (const socket of Object.values(agent.freeSockets).flatMap((sockets) => sockets ?? [])) {
      if (Date.now() - (idleSince.get(socket) ?? 0) >= milliseconds) socket.destroy();
    }
  }
  const add = (agent as Pool).addRequest.bind(agent);
  (agent as Pool).addRequest = (request, options) => {
    dropIdleFor(MAX_IDLE_MS);
    // Whatever killed this socket has probably killed the others, and each would use up one of the retries.
    request.once('error', () => request.reusedSocket && dropIdleFor(0));
    add(request, options);
  };
  return agent.on('free', (socket: Duplex) => idleSince.set(socket, Date.now()));
}

/** Options for an SDK client's request handler: it reuses only fresh sockets, and gives up, as the SDK never would. */
export function pooledRequests(requestTimeout: number) {
  const pool = { keepAlive: true, maxSockets: 50 };
  return {
    httpAgent: droppingStale(new HttpAgent(pool)),
    httpsAgent: droppingStale(new HttpsAgent(pool)),
    connectionTimeout: 1_000,
    requestTimeout,
    throwOnRequestTimeout: true,
  };
}
