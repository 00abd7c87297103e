import { marshall } from '@aws-sdk/util-dynamodb';
import { expect, test } from 'vitest';
import { HOUR, NEIGHBOUR, startShop } from '../support/gate.ts';

async function everyPage(caller, path, field = 'operations') {
  const found = [];
  let cursor: string | undefined;
  do {
    const { body } = await caller.get(cursor ? `${path}&cursor=${cursor}` : path);
    found.push(...body[field]);
    cursor = body.cursor;
  } while (cursor);
  return found;
}

const ids = (list) => list.map(({ operationId }) => operationId);

test("a caller pages through their own operations, and an operator through the tenant's, newest first", async () => {
  const gate = await startShop();
  const made = [];
  for (let index = 0; index < 60; index++) {
    gate.advance(10);
    const caller = index % 2 ? gate.customer : gate.as(NEIGHBOUR);
    made.unshift((await caller.call('create_ticket', { title: 't' }, { key: `${index}` })).body.operationId);
  }
  await gate.as({ tenant: '4', user: '7' }).call('create_ticket', { title: 't' });
  gate.network.requests.length = 0;

  expect(ids(await everyPage(gate.customer, '/operations?limit=7'))).toEqual(
    made.filter((_, index) => index % 2 === 0),
  );
  expect(ids(await everyPage(gate.operator, '/operations?all=true&limit=7'))).toEqual(made);
  expect(ids(await everyPage(gate.operator, '/audit?limit=3', 'entries'))).toEqual(made);
  expect(new Set(gate.network.requests.map(({ action }) => action))).toEqual(new Set(['Query', 'GetItem']));
});

test('operations are found by key, status, run, tool, user and time', async () => {
  const gate = await startShop();
  const { customer, operator, approver } = gate;
  const run = await gate.openRun();
  const keyed = (await customer.call('create_ticket', { title: 't' }, { key: 'a b&c' })).body.operationId;
  const failed = (await customer.call('cancel_order', { orderId: 42 }, { run })).body.operationId;
  const between = new Date(gate.now() + HOUR).toISOString();
  gate.advance(2 * HOUR);
  const waiting = (await gate.as(NEIGHBOUR).call('refund_order', { orderId: 43, amountCents: 1 })).body.operationId;
  const found = async (caller, query) => ids((await caller.get(`/operations?${query}`)).body.operations);

  expect(await found(customer, 'key=a%20b%26c')).toEqual([keyed]);
  expect(await found(customer, 'key=%22a%20b%26c%22')).toEqual([keyed]);
  expect(await found(customer, 'status=failed')).toEqual([failed]);
  expect(await found(customer, `run=${run}`)).toEqual([failed]);
  expect(await found(gate.as(NEIGHBOUR), `run=${run}`)).toEqual([]);
  expect(await found(customer, 'status=awaiting_approval')).toEqual([]);
  expect(await found(approver, 'status=awaiting_approval&all=true')).toEqual([waiting]);
  expect(await found(operator, 'all=true&tool=create_ticket')).toEqual([keyed]);
  expect(await found(operator, 'all=true&user=8')).toEqual([waiting]);
  expect(await found(operator, `all=true&from=${between}`)).toEqual([waiting]);
  expect(await found(operator, `all=true&to=${between}&status=succeeded`)).toEqual([keyed]);
  expect(
    await found(
      gate.as({ tenant: '4', user: 'operator', scopes: ['oncegate:operate'] }),
      'status=awaiting_approval&all=true',
    ),
  ).toEqual([]);
});

test("other users' operations and the audit need a scope", async () => {
  const { customer, approver } = await startShop();
  for (const path of ['/operations?all=true', '/operations?user=8', '/operations?user=8&key=k', '/audit']) {
    expect((await customer.get(path)).status).toBe(403);
  }
  expect((await approver.get('/audit')).status).toBe(403);
  expect((await customer.get('/operations?status=done')).body).toMatchObject({
    code: 'invalid_request',
    errors: [{ path: 'status' }],
  });
});

test('get_operation tells the model the outcome, and the status function writes nothing', async () => {
  const gate = await startShop();
  const run = await gate.openRun();
  const { operationId, result } = (await gate.customer.call('create_ticket', { title: 't' }, { run })).body;
  gate.network.requests.length = 0;
  const { body } = await gate.customer.call('get_operation', { operationId }, { run });
  expect(body).toMatchObject({
    result: { status: 'succeeded', operationId, result },
    message: expect.stringContaining(operationId),
  });
  expect(gate.network.requests).toMatchObject([{ action: 'GetItem', input: { ConsistentRead: true } }]);
  expect(gate.logs.at(-1)).toMatchObject({ tool: 'get_operation', runId: run });
  expect((await gate.customer.call('get_operation', {})).body.errors).toMatchObject([{ path: 'operationId' }]);
});

test('a filter that matches nothing reads a bounded part of the audit, and its cursor reaches the rest', async () => {
  const gate = await startShop();
  await gate.customer.call('cancel_order', { orderId: 42 }, { key: 'oldest' });
  gate.advance(1_000);
  await gate.customer.call('create_ticket', { title: 't' }, { key: 'model' });
  const model = (await gate.rows('oncegate')).find(({ body }) => body.includes('create_ticket'));
  for (let n = 0; n < 1_500; n++) {
    const Item = { ...model, pk: `${model.pk}${n}`, tenantKey: `3#${n % 16}`, timeKey: `${model.timeKey}${1e4 + n}` };
    await gate.engine.call('PutItem', { TableName: 'oncegate', Item: marshall(Item) });
  }
  let read = 0;
  const counting = async (forward) => {
    const reply = await forward();
    read += reply.body.Count;
    return reply;
  };
  gate.network.on('Query', counting, Number.POSITIVE_INFINITY);

  expect((await gate.operator.get('/audit?tool=cancel_order')).body).toEqual({
    entries: [],
    cursor: expect.any(String),
  });
  expect(read).toBeLessThanOrEqual(1_000);
  expect(await everyPage(gate.operator, '/audit?tool=cancel_order', 'entries')).toMatchObject([
    { tool: 'cancel_order' },
  ]);
});
