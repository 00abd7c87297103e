import { setTimeout } from 'node:timers/promises';
import { Client, type FetchLike, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';

/** Far more than any result that is kept, and far less than a Lambda's memory. */
const MAX_RESPONSE_BYTES = 4 * 1024 * 1024;
const GOODBYE_MS = 250;

/** A connection for one call, so that nothing of one user's session is there for the next. */
export interface Session {
  client: Client;
  /** Also aborts when a response is too large. */
  signal: AbortSignal;
  close(): Promise<void>;
}

function boundedFetch(controller: AbortController): FetchLike {
  return async (url, init) => {
    // The client would open a stream for news that nobody waits for. Resuming an answer's stream sends nothing again.
    if (init?.method === 'GET' && !new Headers(init.headers).has('last-event-id')) {
      return new Response(null, { status: 405 });
    }
    const response = await fetch(url, init);
    let bytes = 0;
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, stream) {
        bytes += chunk.length;
        if (bytes > MAX_RESPONSE_BYTES)
          controller.abort(new Error(`The response is over ${MAX_RESPONSE_BYTES} bytes.`));
        controller.signal.throwIfAborted();
        stream.enqueue(chunk);
      },
    });
    return response.body ? new Response(response.body.pipeThrough(counter), response) : response;
  };
}

/** Connects in whichever protocol revision the server speaks. Aborting `signal` ends everything in flight. */
export async function openSession(url: URL, headers: Headers, signal: AbortSignal): Promise<Session> {
  signal.throwIfAborted();
  const controller = new AbortController();
  // The client repeats a request after a redirect, for an auth provider and to give input, so it gets none of those.
  const transport = new StreamableHTTPClientTransport(url, {
    requestInit: { headers, redirect: 'manual' },
    fetch: boundedFetch(controller),
  });
  const client = new Client(
    { name: 'oncegate', version: '1' },
    { versionNegotiation: { mode: 'auto' }, inputRequired: { autoFulfill: false }, logger: {} },
  );
  signal.addEventListener('abort', () => controller.abort(signal.reason));
  controller.signal.addEventListener('abort', () => void transport.close());
  await client.connect(transport, { signal: controller.signal });
  return {
    client,
    signal: controller.signal,
    async close() {
      await Promise.race([transport.terminateSession().catch(() => {}), setTimeout(GOODBYE_MS, 0, { ref: false })]);
      await client.close();
    },
  };
}
