import { ProtocolError, ProtocolErrorCode, Server } from '@modelcontextprotocol/server';
import { Account } from '../../engine/account.ts';
import { problemFor } from '../../engine/faults.ts';
import { noSuchTool, toolsFor } from '../../engine/tool-list.ts';
import { type CatalogEntry, GET_OPERATION } from '../../model/catalog.ts';
import { PROBLEMS } from '../../model/problem.ts';
import { problemReply } from '../http/reply.ts';
import type { Request } from '../http/request.ts';
import { describeTool } from './descriptor.ts';
import { forward, toolEvent, withMeta } from './forward.ts';
import { argumentsBody, type Message } from './message.ts';
import { toolResult } from './result.ts';

const INSTRUCTIONS =
  'Every answer has a message that says what happened and what to do next: follow it. Only the status "succeeded" ' +
  'means that something was done. Never send user or tenant ids: the server knows who is signed in.';

function protocolError(request: Request, error: unknown): ProtocolError {
  const problem = problemFor(request, error);
  const code = PROBLEMS[problem.code][0] >= 500 ? ProtocolErrorCode.InternalError : ProtocolErrorCode.InvalidParams;
  return new ProtocolError(code, problem.message, problemReply(problem).body);
}

/** A made-up name has no function to go to, and counts against the run like any other call. */
async function unknownTool(request: Request, name: string): Promise<ProtocolError> {
  const account = new Account(request, { name, kind: 'read' });
  const problem = await account.admit().then(
    () => noSuchTool(name),
    (error: unknown) => problemFor(request, error),
  );
  await account.finish(request, problemReply(problem));
  return protocolError(request, problem);
}

/** A server for this one message. It is the SDK's low-level one, which leaves every check on a call to the tool. */
export function serverFor(request: Request, catalog: readonly CatalogEntry[], message: Message): Server {
  const server = new Server(
    { name: 'oncegate', version: '1' },
    // Told that the list can change, some clients open a stream, which a Lambda cannot hold.
    { capabilities: { tools: { listChanged: false } }, instructions: INSTRUCTIONS },
  );

  server.setRequestHandler('tools/list', async ({ params }) => {
    try {
      const tools = await toolsFor({ ...request, event: withMeta(request.event, params?._meta) }, catalog);
      return { tools: tools.map(describeTool) };
    } catch (error) {
      throw protocolError(request, error);
    }
  });

  server.setRequestHandler('tools/call', async ({ params: { name, _meta } }) => {
    let event: Request['event'];
    try {
      event = toolEvent(withMeta(request.event, _meta), name, argumentsBody(message.arguments));
    } catch (error) {
      throw protocolError(request, error);
    }
    // The whole catalog, not the caller's part of it: the tool refuses for itself, so that the attempt is audited.
    const tool = [...catalog, GET_OPERATION].find((entry) => entry.name === name);
    if (!tool) throw await unknownTool({ ...request, event }, name);
    return toolResult(tool, await forward(request, tool, event));
  });
  return server;
}
