import { setTimeout } from 'node:timers/promises';
import { Rejected } from 'oncegate';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { CUSTOMER, HOUR, startGate } from '../support/gate.ts';
import { projectOf, reader, sender, writer } from '../support/tools.ts';

const get = (db) => db.get({ TableName: 'things', Key: { id: 'x' } });
const put = (tx, id) => tx.put({ TableName: 'things', Item: { id } });
const logged = (gate) =>
  gate.logs.map(({ message, error }) => `${message} ${error?.message} ${error?.cause?.message}`).join('\n');

test.each([
  ['a helper that stages', ({ db, tx }) => get(db).then(() => put(tx, 'second'))],
  ['an ownership check', ({ db }) => get(db).then(() => Promise.reject(new Rejected('Not yours.')))],
  ['a read that fails', ({ db }) => db.get({ TableName: 'things', Key: {} })],
])('a write that does not await %s has no effect, and ends no process', async (_, forgotten) => {
  const run = (_args, context) => {
    put(context.tx, 'first');
    forgotten(context);
    return { id: 'first' };
  };
  const gate = await startGate(projectOf([writer({ run })]));
  expect((await gate.customer.call('make')).body.code).toBe('tool_error');
  await setTimeout(20);
  expect(await gate.rows('things')).toEqual([]);
  expect(logged(gate)).toMatch(/missing await/);
});

test("a send that leaves a read behind keeps the provider's answer", async () => {
  const send = (_, { db }) => {
    get(db);
    return { status: 'succeeded', result: { id: 'sent' } };
  };
  const gate = await startGate(projectOf([sender({ send })]));
  expect((await gate.customer.call('send')).body.status).toBe('succeeded');
  expect(logged(gate)).toMatch(/missing await/);
});

test.each([
  ['throws Rejected', () => Promise.reject(new Rejected('No.'))],
  ['returns a status of its own', () => ({ status: 'failed' })],
])('the log tells a send that %s how to refuse', async (_, send) => {
  const gate = await startGate(projectOf([sender({ send })]));
  await gate.customer.call('send');
  expect(logged(gate)).toMatch(/return \{ status: 'refused', reason \}/);
});

test('the log says what to do about a condition that never holds', async () => {
  const run = (_, { tx }) => {
    tx.check({ TableName: 'things', Key: { id: 'x' }, ConditionExpression: 'attribute_exists(id)' });
    return { id: 'x' };
  };
  const gate = await startGate(projectOf([writer({ run })]));
  expect((await gate.customer.call('make')).status).toBe(409);
  expect(logged(gate)).toMatch(/give it orReject/);
});

test('a preview needs no state', async () => {
  const gate = await startGate(projectOf([writer({ approval: { preview: () => ({ summary: 'Make one' }) } })]));
  const { operationId, approval } = (await gate.customer.call('make')).body;
  const { body } = await gate.approver.post(`/operations/${operationId}/approve`, { digest: approval.digest });
  expect(body.status).toBe('succeeded');
});

test('a write that names another value for an injected field is refused', async () => {
  const input = z.object({ owner: z.string(), workspace: z.string() });
  const gate = await startGate(
    projectOf([writer({ input, inject: { owner: 'userId', workspace: { binding: 'w' } } })]),
  );
  const run = await gate.openRun({ bindings: { w: 'ours' } });
  for (const args of [{ owner: '8' }, { owner: 8 }, { workspace: 'theirs' }]) {
    expect((await gate.customer.call('make', args, { run })).body.code).toBe('forbidden');
  }
  expect(await gate.rows('things')).toEqual([]);
  await gate.customer.call('make', { owner: Number(CUSTOMER.user), workspace: '' }, { run });
  expect(await gate.rows('things')).toMatchObject([{ owner: CUSTOMER.user, workspace: 'ours' }]);
});

test("a tool's clock is the gate's", async () => {
  const gate = await startGate(projectOf([reader({ run: (_, { now }) => ({ seen: now() }) })]));
  const before = gate.now();
  gate.advance(HOUR);
  expect((await gate.customer.call('look')).body.result.seen).toBeGreaterThanOrEqual(before + HOUR);
});

test('a write that makes a request of its own is warned about once, and a send is not', async () => {
  let url = '';
  const request = () => fetch(`${url}/health`).then((response) => response.json());
  const run = async (_, { db }) => (await Promise.all([get(db), request()])) && { id: 'x' };
  const send = async () => (await request()) && { status: 'succeeded', result: { id: 'x' } };
  const gate = await startGate(projectOf([writer({ run }), writer({ name: 'quiet' }), sender({ send })]));
  url = gate.url;
  for (const [tool, key] of [
    ['make', 'a'],
    ['make', 'b'],
    ['quiet', 'c'],
    ['send', 'd'],
  ]) {
    expect((await gate.customer.call(tool, {}, { key })).status).toBe(200);
  }
  expect(gate.logs.filter(({ level }) => level === 'warn')).toMatchObject([
    { tool: 'make', message: expect.stringContaining('externalTool') },
  ]);
});
