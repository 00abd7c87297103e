import { createServer } from 'node:http';
import { setTimeout } from 'node:timers/promises';
import { DynamoDBClient, GetItemCommand } from '@aws-sdk/client-dynamodb';
import { expect, onTestFinished, test, vi } from 'vitest';
import * as z from 'zod';
import { LOCAL_AWS } from '../../local/deployment.ts';
import { listen } from '../../local/listen.ts';
import { MINUTE, startGate } from '../support/gate.ts';
import { faults } from '../support/network.ts';
import { projectOf, reader, sender, writer } from '../support/tools.ts';

const COMMIT = 'TransactWriteItems';
const readsRecord = (action, { Key }) => action === 'GetItem' && Key.sk?.S === 'record';
const look = reader({
  run: async (_, { db }) => ({ seen: (await db.get({ TableName: 'things', Key: { id: 'x' } })).Item }),
});

test('a first call whose replies and next reads are lost still sends, and is no replay', async () => {
  const send = vi.fn(() => ({ status: 'succeeded', result: { id: 'a' } }));
  const gate = await startGate(projectOf([sender({ send })]));
  gate.network.on(COMMIT, faults.dropReply, 5);
  gate.network.on(readsRecord, faults.dropRequest, 4);
  expect((await gate.customer.call('send', {}, { key: 'k' })).body).toMatchObject({
    status: 'succeeded',
    replayed: false,
  });
  expect(send).toHaveBeenCalledOnce();
});

test('with no header, the retry has the id that the 504 named, in each window', async () => {
  const gate = await startGate(projectOf([writer()]));
  gate.advance(86_400_000 - (gate.now() % 86_400_000));
  const ids = new Set();
  for (const _ of [1, 2]) {
    gate.network.on(COMMIT, faults.dropRequest, 5);
    const { code, operationId } = (await gate.customer.call('make')).body;
    expect(code).toBe('unknown_outcome');
    expect((await gate.customer.call('make')).body).toMatchObject({
      operationId,
      status: 'succeeded',
      replayed: false,
    });
    ids.add(operationId);
    gate.advance(16 * MINUTE);
  }
  expect(ids.size).toBe(2);
});

test('a commit in progress is waited for, past the usual five sends', async () => {
  const gate = await startGate(projectOf([writer()]));
  gate.network.on(COMMIT, faults.inProgress, 6);
  expect((await gate.customer.call('make')).body.status).toBe('succeeded');
});

test.each([
  ['the text stops', (response) => response.end('{"Item":{"id"')],
  [
    'the connection goes',
    (response) => response.writeHead(200, { 'content-length': 99 }).write('{', () => response.destroy()),
  ],
])('a reply in which %s midway is worth a retry', async (_, cut) => {
  const server = createServer((request, response) => request.resume().on('end', () => cut(response)));
  const { url, close } = await listen(server, 0);
  onTestFinished(close);
  const client = new DynamoDBClient({ ...LOCAL_AWS, endpoint: url, maxAttempts: 1 });
  const run = () => client.send(new GetItemCommand({ TableName: 'things', Key: {} }));
  const gate = await startGate(projectOf([reader({ run })]));
  expect((await gate.customer.call('look')).body).toMatchObject({ code: 'unavailable', next: 'retry' });
});

test('an item that can never be read is not', async () => {
  const gate = await startGate(projectOf([look]));
  await gate.engine.call('PutItem', { TableName: 'things', Item: { id: { S: 'x' }, n: { N: '12345678901234567.5' } } });
  expect((await gate.customer.call('look')).body).toMatchObject({ code: 'tool_error', next: 'stop' });
});

test.each([
  [{ n: 1e-200 }, /too close to zero/],
  [{ n: 1e16 }, /too many digits|number/],
  [{ id: '' }, /is empty/],
  [{ id: 'x'.repeat(3000) }, /too long/],
])('a value that the database cannot hold is the caller’s to fix: %#', async (args, words) => {
  const gate = await startGate(projectOf([writer({ input: z.object({ n: z.number(), id: z.string() }).partial() })]));
  const { body } = await gate.customer.call('make', args);
  expect(body).toMatchObject({ code: 'invalid_arguments', message: expect.stringMatching(words) });
});

test('a throttled closing commit is not held against the tool', async () => {
  const close = (_, { tx }) => tx.put({ TableName: 'things', Item: { id: 'closed' } });
  const gate = await startGate(projectOf([sender({ close })]));
  gate.network.on(
    (action, input) => action === COMMIT && JSON.stringify(input).includes('"closed"'),
    faults.throttle,
    20,
  );
  const { operationId } = (await gate.customer.call('send')).body;
  await gate.drain(4);
  expect((await gate.customer.get(`/operations/${operationId}`)).body.status).toBe('succeeded');
});

test('a success that comes just after the deadline settles at the next sweep', async () => {
  const late = {};
  const answered = new Promise((resolve) => Object.assign(late, { resolve }));
  const gate = await startGate(projectOf([sender({ send: () => answered })]));
  gate.timeouts.send = 3;
  const { operationId, status } = (await gate.customer.call('send')).body;
  expect(status).toBe('needs_review');
  late.resolve({ status: 'succeeded', result: { id: 'a' } });
  const read = async () => (await gate.operator.get(`/operations/${operationId}`)).body;
  while (!JSON.stringify(await read()).includes('send_succeeded')) await setTimeout(10);
  await gate.sweep();
  expect((await read()).status).toBe('succeeded');
});

test('header keys that are not UTF-8 are refused, rather than made one', async () => {
  const gate = await startGate(projectOf([writer()]));
  expect((await gate.customer.call('make', {}, { key: 'Müller-1' })).body.code).toBe('invalid_request');
  const key = Buffer.from('Müller-1').toString('latin1');
  expect((await gate.customer.call('make', {}, { key })).body.status).toBe('succeeded');
});

test('a run cannot be reopened with a larger budget unawares', async () => {
  const gate = await startGate(projectOf([writer()]));
  const open = async (budget) => (await gate.customer.post('/runs', { requestId: 'r', budget })).status;
  expect([await open({ calls: 5 }), await open({ calls: 6 }), await open({ calls: 4 }), await open({})]).toEqual([
    201, 409, 201, 201,
  ]);
});
