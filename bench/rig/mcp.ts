import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { listen } from '../../local/listen.ts';
import { Instance } from './instance.ts';
import { httpEvent, TICKET } from './requests.ts';
import type { Rig } from './rig.ts';

/** The MCP function, and behind a stand-in for Lambda's Invoke that takes `delayMs`, the tool's. */
export async function startMcp({ bundles, start }: Rig, delayMs: number) {
  const tool = await start('oncegate');
  const lambda = await listen(
    createServer(async (request, response) => {
      const [event] = await Promise.all([json(request), setTimeout(delayMs)]);
      response.end(JSON.stringify((await tool.invoke(event)).response));
    }),
    0,
  );
  const mcp = await Instance.start(bundles, 'mcp', lambda.url, { ONCEGATE_MCP: '{"authorizationServers":[]}' });
  return {
    /** Milliseconds for a keyed write, in the MCP function, which waits for the tool's. */
    async write(): Promise<number> {
      const params = { name: 'create_ticket', arguments: TICKET, _meta: { 'oncegate/idempotency-key': randomUUID() } };
      const message = { jsonrpc: '2.0', id: 1, method: 'tools/call', params };
      const event = httpEvent('POST', '/mcp', { headers: { host: '127.0.0.1' }, body: message });
      const { body, ms } = await mcp.call<{ result?: { isError: boolean } }>(event);
      if (body.result?.isError !== false) throw new Error(`A call over MCP was answered ${JSON.stringify(body)}`);
      return ms;
    },
    close() {
      mcp.kill();
      tool.kill();
      return lambda.close();
    },
  };
}
