import {
  createMcpHandler,
  isLegacyRequest,
  type Server,
  WebStandardStreamableHTTPServerTransport,
} from '@modelcontextprotocol/server';
import type { APIGatewayProxyResult } from 'aws-lambda';
import type { CatalogEntry } from '../../model/catalog.ts';
import { Problem } from '../../model/problem.ts';
import { HTTP_STATUS } from '../http/reply.ts';
import { type Request as GatewayRequest, header } from '../http/request.ts';
import { INVALID_REQUEST, PARSE_ERROR, readMessage } from './message.ts';
import { serverFor } from './server.ts';

const PROTOCOL_HEADERS = ['content-type', 'mcp-protocol-version', 'mcp-method', 'mcp-name'];

const refusal = (status: number, code: number, message: string, headers?: Record<string, string>) =>
  Response.json({ jsonrpc: '2.0', id: null, error: { code, message } }, { status, headers });

function webRequest(request: GatewayRequest): Request {
  // The answer is always JSON, so a client need not offer to take a stream.
  const headers = new Headers({ accept: 'application/json, text/event-stream' });
  for (const name of PROTOCOL_HEADERS) {
    const value = header(request, name);
    if (value !== undefined) headers.set(name, Buffer.from(value).toString('latin1'));
  }
  return new Request('https://oncegate.invalid/mcp', { method: 'POST', headers });
}

async function exchange(server: Server, web: Request, parsedBody: unknown): Promise<Response> {
  if (!(await isLegacyRequest(web, parsedBody))) return createMcpHandler(() => server).fetch(web, { parsedBody });
  // The SDK's own fallback would answer the 2025 revisions with an event stream.
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  return transport.handleRequest(web, { parsedBody });
}

async function respond(request: GatewayRequest, catalog: readonly CatalogEntry[], origins: string[]) {
  try {
    const origin = header(request, 'origin');
    if (origin !== undefined && !origins.includes(origin)) {
      throw new Problem('forbidden', "This Origin is not one of the deployment's allowed origins.");
    }
    if (request.event.httpMethod !== 'POST') {
      return refusal(405, INVALID_REQUEST, 'This server has no streams or sessions. Use POST.', { allow: 'POST' });
    }
    const message = readMessage(request);
    return exchange(serverFor(request, catalog, message), webRequest(request), message.envelope);
  } catch (error) {
    if (error instanceof Problem) return refusal(HTTP_STATUS[error.code], INVALID_REQUEST, error.message);
    if (error instanceof SyntaxError) return refusal(400, PARSE_ERROR, error.message);
    throw error;
  }
}

/** `/mcp`: Streamable HTTP with no sessions, one message in and one out. */
export async function serveMcp(
  request: GatewayRequest,
  catalog: readonly CatalogEntry[],
  origins: string[],
): Promise<APIGatewayProxyResult> {
  const response = await respond(request, catalog, origins);
  return {
    statusCode: response.status,
    headers: {
      ...Object.fromEntries(response.headers),
      'cache-control': 'no-store',
      'x-content-type-options': 'nosniff',
    },
    body: await response.text(),
  };
}
