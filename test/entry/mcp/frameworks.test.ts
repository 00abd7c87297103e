import { createMCPClient } from '@ai-sdk/mcp';
import { MCPAdapter } from '@langchain/mcp-adapters';
import { getAllMcpTools, MCPServerStreamableHttp, RunContext } from '@openai/agents';
import { expect, onTestFinished, test } from 'vitest';
import { CUSTOMER, startShop } from '../../support/gate.ts';

// Each connects with only a URL and a token, and gives its tools as functions that return what the model is shown.
const FRAMEWORKS = {
  async 'AI SDK'(url, headers) {
    const client = await createMCPClient({ transport: { type: 'http', url, headers } });
    onTestFinished(() => client.close());
    return Object.entries(await client.tools()).map(([name, tool]) => [
      name,
      async (input) => {
        const output = await tool.execute(input, { toolCallId: crypto.randomUUID(), messages: [] });
        return (await tool.toModelOutput({ input, output })).value[0].text;
      },
    ]);
  },
  async 'OpenAI Agents'(url, headers) {
    const server = new MCPServerStreamableHttp({ url, requestInit: { headers } });
    await server.connect();
    onTestFinished(() => server.close());
    return (await getAllMcpTools([server])).map((tool) => [
      tool.name,
      async (input) => (await tool.invoke(new RunContext(), JSON.stringify(input))).text,
    ]);
  },
  async LangChain(url, headers) {
    const adapter = new MCPAdapter({ servers: { shop: { url, headers } } });
    onTestFinished(() => adapter.close());
    return (await adapter.listTools()).map((tool) => [
      tool.name.replace(/^shop_/, ''),
      async (args) => (await tool.invoke({ type: 'tool_call', id: crypto.randomUUID(), name: tool.name, args })).text,
    ]);
  },
};

test.each(Object.keys(FRAMEWORKS))(
  "%s's own MCP client calls tools, and a repeated call makes one ticket",
  async (name) => {
    const gate = await startShop();
    const headers = { Authorization: `Bearer ${await gate.token(CUSTOMER)}` };
    const tools = Object.fromEntries(await FRAMEWORKS[name](`${gate.url}/mcp`, headers));
    expect(Object.keys(tools)).toEqual((await gate.customer.get('/tools')).body.tools.map((tool) => tool.name));

    gate.loseNextResponse();
    await tools.create_ticket({ title: 'Late' }).catch(() => {});
    const told = JSON.parse(await tools.create_ticket({ title: 'Late' }));
    expect(told).toMatchObject({ status: 'succeeded', replayed: true, operationId: expect.stringMatching(/^op_/) });
    expect(JSON.parse(await tools.list_tickets({})).result.items).toEqual([{ ...told.result, title: 'Late' }]);

    expect(await tools.create_ticket({ title: 'It is late' })).toContain(told.operationId);
    expect(JSON.parse(await tools.refund_order({ orderId: 42, amountCents: 12000 }))).toMatchObject({
      status: 'awaiting_approval',
      next: 'check_status',
    });
  },
);
