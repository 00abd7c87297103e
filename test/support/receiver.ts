import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { verifyNotification } from 'oncegate/client';
import { listen } from '../../local/listen.ts';

export const SECRET = `whsec_${Buffer.from('a secret for the tests, 32 bytes').toString('base64')}`;

/** Takes notifications. Those that are signed must verify. Set `mode` to `down` or `hang` to break it. */
export async function startReceiver() {
  const receiver = { mode: 'up', received: [], requests: [] };
  const server = createServer(async (request, response) => {
    const sent = { body: await text(request), headers: request.headers };
    receiver.requests.push(sent);
    if (receiver.mode === 'hang') return;
    if (receiver.mode === 'down') return response.writeHead(503).end();
    receiver.received.push(sent.headers['webhook-id'] ? await verifyNotification(sent, SECRET) : JSON.parse(sent.body));
    response.end();
  });
  return Object.assign(receiver, await listen(server, 0), { cut: () => server.closeAllConnections() });
}
