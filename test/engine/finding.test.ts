import { expect, test } from 'vitest';
import * as z from 'zod';
import { HOUR, NEIGHBOUR, startGate, startShop } from '../support/gate.ts';
import { projectOf, writer } from '../support/tools.ts';

const ids = ({ operations }) => operations.map(({ operationId }) => operationId);

test('a queue is counted, and paged with what expires first at its head', async () => {
  const waiting = (name, expiresInSeconds) =>
    writer({ name, input: z.object({}), approval: { expiresInSeconds, preview: () => ({ state: { version: 1 } }) } });
  const gate = await startGate(projectOf({ slow: waiting('slow', 9_000), quick: waiting('quick', 600) }));
  const made = [];
  for (const [key, tool] of ['slow', 'quick', 'slow', 'quick'].entries()) {
    gate.advance(1_000);
    made.push((await gate.customer.call(tool, {}, { key: `${key}` })).body.operationId);
  }
  await gate.as({ tenant: '33', user: '7' }).call('quick', {});

  const path = '/operations?status=awaiting_approval&order=urgent&limit=3';
  const first = (await gate.approver.get(`${path}&all=true`)).body;
  const second = (await gate.approver.get(`${path}&all=true&cursor=${first.cursor}`)).body;
  expect([...ids(first), ...ids(second)]).toEqual([made[1], made[3], made[0], made[2]]);
  expect([first.total, second.total, second.cursor]).toEqual([4, 4, undefined]);
  expect((await gate.as(NEIGHBOUR).get(path)).body).toEqual({ operations: [], total: 0 });
  expect((await gate.approver.get('/operations?order=urgent')).status).toBe(400);
});

test('an operation is found by the start of its id', async () => {
  const gate = await startShop();
  const { operationId } = (await gate.customer.call('create_ticket', { title: 'One' })).body;
  await gate.customer.call('create_ticket', { title: 'Two' }, { key: 'two' });
  const path = `/operations?id=${operationId.slice(0, 11)}`;
  expect(ids((await gate.customer.get(path)).body)).toEqual([operationId]);
  expect(ids((await gate.as(NEIGHBOUR).get(path)).body)).toEqual([]);
});

test('a run says when its last call was, which budget refused a step, and which argument named someone else', async () => {
  const gate = await startShop();
  const run = await gate.openRun({ budget: { calls: 1 } });
  await gate.customer.call('create_ticket', { title: 't', userId: '8' }, { run });
  gate.advance(1_000);
  expect((await gate.customer.call('list_orders', {}, { run })).body.budget).toBe('calls');
  gate.advance(3 * HOUR);
  const { steps, lastCallAt } = (await gate.customer.get(`/runs/${run}`)).body;
  expect(steps).toMatchObject([{ foreign: 'userId' }, { budget: 'calls', at: lastCallAt }]);
});

test('a caller can ask who the deployment takes them for', async () => {
  const { approver } = await startShop();
  expect((await approver.get('/me')).body).toMatchObject({
    tenantId: '3',
    userId: 'approver',
    oauthScopes: ['oncegate:approve'],
  });
});

test("a user's runs are listed once each, whatever they called, and others' only to those who oversee them", async () => {
  const gate = await startShop();
  const idle = await gate.openRun();
  gate.advance(10);
  const busy = await gate.openRun();
  for (const key of ['a', 'b']) await gate.customer.call('create_ticket', { title: key }, { run: busy, key });
  const runs = async (caller, query = '') => (await caller.get(`/runs${query}`)).body.runs?.map(({ runId }) => runId);
  expect(await runs(gate.customer)).toEqual([busy, idle]);
  expect(await runs(gate.approver, `?all=true&id=${idle.slice(0, 12)}`)).toEqual([idle]);
  expect([await runs(gate.as(NEIGHBOUR)), await runs(gate.as(NEIGHBOUR), '?all=true')]).toEqual([[], undefined]);
});
