import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as TransportV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { onTestFinished } from 'vitest';
import { CUSTOMER } from '../../support/gate.ts';

const info = { name: 'test', version: '1' };

export const OFFICIAL = {
  v1: () => [new ClientV1(info), TransportV1],
  'v2 on 2025-11-25': () => [new Client(info), StreamableHTTPClientTransport],
  'v2 on 2026-07-28': () => [
    new Client(info, { versionNegotiation: { mode: { pin: '2026-07-28' } } }),
    StreamableHTTPClientTransport,
  ],
};

/** An official client that has listed the tools, and so validates results against their output schemas. */
export async function connect(gate, { kind = 'v1', as = CUSTOMER, headers = {} } = {}) {
  const [client, Transport] = OFFICIAL[kind]();
  const requestInit = { headers: { authorization: `Bearer ${await gate.token(as)}`, ...headers } };
  await client.connect(new Transport(new URL(`${gate.url}/mcp`), { requestInit }));
  onTestFinished(() => client.close());
  const { tools } = await client.listTools();
  const call = async (name, args, _meta = undefined) => {
    const answer = await client.callTool({ name, arguments: args, _meta });
    return { ...answer, seen: JSON.parse(answer.content[0].text) };
  };
  return { client, tools, call };
}

/** Posts text as it is, for what no client library would send. */
export async function post(gate, body, headers = {}) {
  const response = await fetch(`${gate.url}/mcp`, {
    method: 'POST',
    headers: { authorization: `Bearer ${await gate.token(CUSTOMER)}`, 'content-type': 'application/json', ...headers },
    body,
  });
  return { status: response.status, headers: response.headers, body: await response.json() };
}
