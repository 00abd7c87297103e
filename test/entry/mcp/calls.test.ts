import { externalTool, readTool, writeTool } from 'oncegate';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { CUSTOMER, NEIGHBOUR, startGate, startShop } from '../../support/gate.ts';
import { connect, OFFICIAL, post } from './clients.ts';

const names = (tools) => tools.map(({ name }) => name);

async function rawCall(gate, name, args, headers = {}) {
  const params = `{"name":"${name}"${args === undefined ? '' : `,"arguments":${args}`}}`;
  const { body } = await post(gate, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":${params}}`, headers);
  return JSON.parse(body.result.content[0].text);
}

describe('the tool list', () => {
  test('is filtered by caller, and by the run in a header or in _meta', async () => {
    const gate = await startShop();
    const { client, tools } = await connect(gate);
    expect(names(tools)).not.toContain('issue_coupon');
    expect(names((await connect(gate, { as: { ...CUSTOMER, roles: ['support'] } })).tools)).toContain('issue_coupon');

    const run = await gate.openRun({ tools: ['find_order'] });
    const narrowed = ['find_order', 'get_operation'];
    expect(names((await connect(gate, { headers: { 'Oncegate-Run': run } })).tools)).toEqual(narrowed);
    expect(names((await client.listTools({ _meta: { 'oncegate/run': run } })).tools)).toEqual(narrowed);
    await expect(connect(gate, { as: NEIGHBOUR, headers: { 'Oncegate-Run': run } })).rejects.toThrow(/no such run/);
  });

  test('says which tools only read', async () => {
    const { tools } = await connect(await startShop());
    expect(Object.fromEntries(tools.map(({ name, annotations }) => [name, annotations]))).toMatchObject({
      find_order: { readOnlyHint: true, destructiveHint: false },
      create_ticket: { readOnlyHint: false, idempotentHint: false, openWorldHint: false },
      refund_order: { readOnlyHint: false, destructiveHint: true, openWorldHint: true },
    });
  });
});

test('hidden, invalid and made-up calls are all audited and charged', async () => {
  const gate = await startShop();
  const run = await gate.openRun({ budget: { calls: 3 } });
  const { call } = await connect(gate, { headers: { 'Oncegate-Run': run } });
  expect((await call('issue_coupon', { orderId: 42, percent: 5 })).seen.code).toBe('forbidden');
  expect((await call('find_order', {})).seen.code).toBe('invalid_arguments');
  await expect(call('../runs', {})).rejects.toMatchObject({ code: -32602, data: { code: 'not_found' } });
  expect((await call('find_order', { orderId: 42 })).seen.code).toBe('budget_exceeded');
  expect((await gate.customer.get(`/runs/${run}`)).body.steps.map(({ tool, code }) => [tool, code])).toEqual([
    ['issue_coupon', 'forbidden'],
    ['find_order', 'invalid_arguments'],
    ['../runs', 'not_found'],
    ['find_order', 'budget_exceeded'],
  ]);
});

test('a key is the same by header, by _meta and over HTTP, and two different ones are refused', async () => {
  const gate = await startShop();
  const { operationId } = (await gate.customer.call('create_ticket', { title: 'Late' }, { key: 'k1' })).body;
  const { call } = await connect(gate, { headers: { 'Idempotency-Key': 'k1' } });
  expect((await call('create_ticket', { title: 'Late' })).seen).toMatchObject({ operationId, replayed: true });
  const keyed = async (key) =>
    (await call('create_ticket', { title: 'Late' }, { 'oncegate/idempotency-key': key })).seen;
  expect((await keyed('k1')).operationId).toBe(operationId);
  expect((await keyed('k2')).code).toBe('invalid_request');
});

test.each(['oncegate/idempotency_key', 'oncegate/runId', 'Oncegate-Run'])(
  'the misspelt _meta key %s is refused, and nothing runs',
  async (key) => {
    const gate = await startShop();
    const { call } = await connect(gate);
    await expect(call('create_ticket', { title: 'Late' }, { [key]: 'k1' })).rejects.toMatchObject({
      code: -32602,
      message: expect.stringMatching(`"${key}".*oncegate/idempotency-key`),
    });
    expect(await gate.rows('tickets')).toEqual([]);
  },
);

test('nothing in a message changes who is calling', async () => {
  const { call } = await connect(await startShop());
  const { seen } = await call('find_order', { orderId: 43, userId: 8 }, { userId: '8', authorization: 'Bearer x' });
  expect(seen).toMatchObject({ code: 'rejected', message: expect.stringContaining('Ignored userId') });
});

test('arguments get the verdict that they get over HTTP', async () => {
  const gate = await startShop();
  const authorization = `Bearer ${await gate.token(CUSTOMER)}`;
  const cases = [
    ['find_order', '{"orderId":"42"}', undefined],
    ['find_order', JSON.stringify('{"orderId":42}'), undefined],
    ['list_orders', undefined, undefined],
    ['list_orders', 'null', undefined],
    ['list_orders', '{"limit":null,"status":" paid "}', undefined],
    ['list_orders', '{"limit":1e999}', 'invalid_arguments'],
    ['list_orders', '{"__proto__":{"limit":1}}', 'invalid_arguments'],
    ['list_orders', '[1]', 'invalid_request'],
    ['find_order', '{"orderId":9007199254740993}', 'invalid_arguments'],
    ['create_ticket', `{"title":"${'x'.repeat(70_000)}"}`, 'too_large'],
    ['create_ticket', `{"tags":${'['.repeat(20_000)}${']'.repeat(20_000)}}`, 'too_large'],
  ];
  for (const [name, body, code] of cases) {
    const direct = await fetch(`${gate.url}/tools/${name}`, { method: 'POST', headers: { authorization }, body });
    const [seen, expected] = [await rawCall(gate, name, body), await direct.json()];
    expect([seen.code, expected.code, seen.result], body?.slice(0, 40)).toEqual([code, code, expected.result]);
  }
});

describe('a function that does not answer in time', () => {
  const slow = { description: 'Slow.', input: z.object({}), output: z.object({}) };

  test('leaves a write unknown, and the identical call then finds its one effect', async () => {
    let release: () => void;
    let sends = 0;
    const held = new Promise((resolve) => {
      release = resolve;
    });
    const send = async () => {
      sends++;
      await held;
      return { status: 'succeeded', result: {} };
    };
    const pay = externalTool({
      ...slow,
      name: 'pay',
      subject: () => null,
      provider: { keyLifetimeSeconds: false },
      send,
    });
    const gate = await startGate({ tools: [pay] });
    gate.timeouts.mcp = 1.5;
    const seen = await rawCall(gate, 'pay', '{}');
    expect(seen).toMatchObject({ status: 'unknown', code: 'unknown_outcome' });
    expect(seen.message).toMatch(/not known whether pay took effect.*identical call/);

    release();
    gate.timeouts.mcp = undefined;
    await expect.poll(() => rawCall(gate, 'pay', '{}'), { timeout: 20_000 }).toMatchObject({ status: 'succeeded' });
    expect(sends).toBe(1);
  });

  test('has a read tried again', async () => {
    const gate = await startGate({ tools: [readTool({ ...slow, name: 'look', run: () => new Promise(() => {}) })] });
    gate.timeouts.mcp = 1;
    expect(await rawCall(gate, 'look', '{}')).toMatchObject({ code: 'unavailable', next: 'retry' });
  });
});

describe.each(Object.keys(OFFICIAL))('%s accepts every success against its output schema', (kind) => {
  const base = { name: 'act', description: 'Acts.', input: z.object({}), subject: () => null };

  test('with forms that validators disagree on, and when it is cut short', async () => {
    const output = z.object({
      // biome-ignore lint/complexity/noUselessEscapeInRegex: it does not compile with the u flag, which Ajv sets
      code: z.string().regex(/^a\-b\_$/),
      link: z.url(),
      pair: z.tuple([z.string(), z.int()]),
      either: z.xor([z.string().max(1), z.string().min(2)]),
      log: z.string().min(100_000).endsWith('x'),
    });
    const result = {
      code: 'a-b_',
      link: 'https://例.example/a b',
      pair: ['a', 1],
      either: 'a',
      log: 'x'.repeat(100_000),
    };
    const send = () => ({ status: 'succeeded', result });
    const gate = await startGate({
      tools: [externalTool({ ...base, output, provider: { keyLifetimeSeconds: false }, send })],
    });
    const { structuredContent } = await (await connect(gate, { kind })).call('act', {});
    expect(structuredContent).toMatchObject({ status: 'succeeded', truncated: true, result: { pair: ['a', 1] } });
  });

  test('when it replays a result from before the schema changed', async () => {
    const version = (type, id) => ({
      tools: [writeTool({ ...base, output: z.object({ id: type }), run: () => ({ id }) })],
    });
    const before = await startGate(version(z.int(), 1));
    await before.customer.call('act');
    const after = await startGate(version(z.string(), 'one'), { redeploys: before });
    const { seen, structuredContent } = await (await connect(after, { kind })).call('act', {});
    expect(seen).toMatchObject({ status: 'succeeded', replayed: true, result: { id: 1 } });
    expect(structuredContent).not.toHaveProperty('result');
  });
});
