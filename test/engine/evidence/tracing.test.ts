import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { context, propagation, trace } from '@opentelemetry/api';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { BatchSpanProcessor, NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { createClient } from 'oncegate/client';
import { afterAll, expect, test } from 'vitest';
import { listen } from '../../../local/listen.ts';
import { CUSTOMER, startShop } from '../../support/gate.ts';

// The real SDK, exporting OTLP to a receiver on loopback.
const spans = [];
const receiver = await listen(
  createServer(async (request, response) => {
    const { resourceSpans } = await json(request);
    spans.push(...resourceSpans.flatMap(({ scopeSpans }) => scopeSpans.flatMap((scope) => scope.spans)));
    response.end('{}');
  }),
  0,
);
const provider = new NodeTracerProvider({
  spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter({ url: receiver.url }))],
});
provider.register();
afterAll(() => provider.shutdown().then(receiver.close));

async function start() {
  const gate = await startShop({ tracing: true });
  const propagate = (headers) => propagation.inject(context.active(), headers);
  const client = createClient({ url: gate.url, token: () => gate.token(CUSTOMER), propagate });
  const call = (tool, args) =>
    trace
      .getTracer('host')
      .startActiveSpan('agent', async (span) => ({ ...span.spanContext(), answer: await client.call(tool, args) }));
  return { ...gate, call };
}
const received = (keep) =>
  expect.poll(() =>
    provider.forceFlush().then(() =>
      spans
        .filter(keep)
        .map(({ name }) => name)
        .sort(),
    ),
  );
const childrenOf = (name, traceId) => (span) =>
  spans.some((each) => each.name === name && each.traceId === traceId && each.spanId === span.parentSpanId);

test("a call is a span under the host's, with its commit beneath, its trace id in the log, and no arguments", async () => {
  const { call, logs } = await start();
  const { traceId, spanId } = await call('create_ticket', { title: 'A private matter' });
  await received((span) => span.parentSpanId === spanId).toEqual(['execute_tool create_ticket']);
  await received(childrenOf('execute_tool create_ticket', traceId)).toEqual(['commit']);
  expect(logs.find(({ message }) => message === 'step').traceId).toBe(traceId);
  expect(JSON.stringify(spans)).toContain('gen_ai.tool.name');
  expect(JSON.stringify(spans)).not.toContain('private');
});

test("approved and resent work, and a workflow's steps, link back to the first trace", async () => {
  const { call, approver, stripe, drain } = await start();
  const linksTo = (first) => (span) => span.links.some(({ traceId }) => traceId === first.traceId);
  const refund = await call('refund_order', { orderId: 42, amountCents: 100 });
  stripe.fault({ type: 'status', status: 503 });
  await approver.post(`/operations/${refund.answer.operationId}/approve`, { digest: refund.answer.approval.digest });
  await drain(1);
  await received(linksTo(refund)).toEqual(Array(2).fill('execute_tool refund_order'));
  await received(({ name }) => ['send', 'lookup'].includes(name)).toEqual(['lookup', 'send', 'send']);
  await received(linksTo(await call('replace_item', { orderId: 42, sku: 'MUG' }))).toEqual(
    ['book_carrier', 'charge_fee', 'hold_stock'].map((tool) => `execute_tool ${tool}`),
  );
});

test('over MCP the parent comes in _meta, and one that is not valid is ignored', async () => {
  const { url, token } = await start();
  const traceId = 'ab'.repeat(16);
  for (const traceparent of [`00-${traceId}-${'cd'.repeat(8)}-01`, 'nonsense']) {
    const params = { name: 'find_order', arguments: { orderId: 42 }, _meta: { traceparent } };
    const headers = {
      authorization: `Bearer ${await token(CUSTOMER)}`,
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
    };
    const reply = await fetch(`${url}/mcp`, {
      method: 'POST',
      headers,
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params }),
    });
    expect(await reply.text()).toContain('SHIPPED');
  }
  await received((span) => span.traceId === traceId).toEqual(['execute_tool find_order']);
});
