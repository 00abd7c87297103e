import { randomUUID } from 'node:crypto';
import { createServer, type IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import { type Listening, listen } from '../listen.ts';
import { type Engine, openEngine } from './engine.ts';
import { MAX_REQUEST_BYTES } from './limits.ts';
import { refusal } from './refusal.ts';

/** Actions of our own, by which a command reaches the process that holds the engine. */
type Actions = Record<string, () => Promise<void>>;

/** Serves the embedded DynamoDB on 127.0.0.1, in memory without `dataDir`. It accepts any credentials. */
export async function startDynamoDb({
  port = 0,
  dataDir,
}: {
  port?: number;
  dataDir?: string;
} = {}): Promise<Listening & Pick<Engine, 'follow'> & { actions: Actions }> {
  const engine = await openEngine({ dataDir });
  const actions: Actions = {};
  const server = createServer(async (request, response) => {
    const { status, body } = await answer(engine, actions, request);
    response.statusCode = status;
    response.setHeader('content-type', 'application/x-amz-json-1.0').setHeader('x-amzn-requestid', randomUUID());
    response.end(JSON.stringify(body));
  });
  // Closing an idle connection races with the client's next request, which would look like a lost reply.
  server.keepAliveTimeout = 0;

  try {
    const { url, close } = await listen(server, port);
    return { url, actions, follow: engine.follow, close: () => close().then(engine.close) };
  } catch (error) {
    await engine.close();
    throw error;
  }
}

async function answer(engine: Engine, actions: Actions, request: IncomingMessage): ReturnType<Engine['call']> {
  if (Number(request.headers['content-length']) > MAX_REQUEST_BYTES) {
    return { status: 413, body: refusal('RequestEntityTooLarge', 'A request cannot be larger than 16 MB').body };
  }
  const action = String(request.headers['x-amz-target'] ?? '').replace('DynamoDB_20120810.', '');
  if (Object.hasOwn(actions, action)) return { status: 200, body: (await actions[action]?.()) ?? {} };
  try {
    return await engine.call(action, await json(request));
  } catch {
    return { status: 400, body: refusal('SerializationException', 'The request body is not valid JSON').body };
  }
}
