import { expect, test } from 'vitest';
import * as z from 'zod';
import { CUSTOMER, DAY, HOUR, startGate, startShop } from '../support/gate.ts';
import { projectOf, writer } from '../support/tools.ts';

const TICKET = { title: 't' };

async function prepared(options = {}) {
  const gate = await startShop();
  const answer = await gate.customer.post('/tools/create_ticket/prepare', TICKET, options);
  const operation = answer.body.operationId;
  const execute = (args = TICKET) => gate.customer.call('create_ticket', args, { operation });
  return { ...gate, answer, operation, execute, cancel: () => gate.customer.post(`/operations/${operation}/cancel`) };
}

test('a prepared operation does nothing until executed, and then runs once however it is raced', async () => {
  const gate = await prepared();
  expect([gate.answer.status, gate.answer.body.status, await gate.rows('tickets')]).toEqual([201, 'prepared', []]);
  expect((await gate.execute({ title: 'other' })).body.code).toBe('operation_mismatch');
  const answers = await Promise.all(Array.from({ length: 20 }, () => gate.execute()));
  expect(new Set(answers.map(({ body }) => `${body.status} ${body.operationId}`))).toEqual(
    new Set([`succeeded ${gate.operation}`]),
  );
  expect(await gate.rows('tickets')).toHaveLength(1);
  expect((await gate.cancel()).body).toMatchObject({ status: 409, operationStatus: 'succeeded' });
});

test('preparing with a key is safe to retry, and the key executes it too', async () => {
  const gate = await prepared({ key: 'k' });
  const again = await gate.customer.post('/tools/create_ticket/prepare', TICKET, { key: 'k' });
  expect([again.status, again.body.operationId, again.body.replayed]).toEqual([201, gate.operation, true]);
  expect((await gate.customer.call('create_ticket', TICKET, { key: 'k' })).body).toMatchObject({
    status: 'succeeded',
    operationId: gate.operation,
  });
  expect((await gate.execute()).body.replayed).toBe(true);
});

test('a cancelled operation never runs, and cancelling again answers the same', async () => {
  const gate = await prepared();
  for (const { status, body } of [await gate.cancel(), await gate.cancel()]) {
    expect([status, body.status, body.code]).toEqual([200, 'cancelled', 'cancelled']);
  }
  expect((await gate.execute()).body).toMatchObject({ status: 422, code: 'cancelled' });
  expect(await gate.rows('tickets')).toEqual([]);
});

test('a cancel that lands while the tool is running wins, and nothing is written', async () => {
  const gate = await prepared();
  gate.network.on('TransactWriteItems', (forward) => gate.cancel().then(() => forward()));
  expect((await gate.execute()).body.code).toBe('cancelled');
  expect(await gate.rows('tickets')).toEqual([]);
});

test.each([`op_${'a'.repeat(32)}`, 'made-up', ''])(
  'the id %j, which is not on record, creates nothing',
  async (operation) => {
    const gate = await startShop();
    expect((await gate.customer.call('create_ticket', TICKET, { operation })).status).toBe(404);
    expect(await gate.rows('oncegate')).toEqual([]);
  },
);

test.each([true, false])('a prepared operation expires (swept: %s)', async (swept) => {
  const gate = await prepared();
  gate.advance(DAY + 1);
  if (swept) {
    await gate.sweep();
    expect((await gate.customer.get(`/operations/${gate.operation}`)).body).toMatchObject({
      status: 'cancelled',
      code: 'expired',
    });
  }
  expect((await gate.execute()).body).toMatchObject({ status: 410, operationStatus: 'cancelled' });
  expect(await gate.rows('tickets')).toEqual([]);
});

test("a change of the tool's version cancels what it had prepared", async () => {
  const before = await startGate(projectOf([writer()]));
  const operation = (await before.customer.post('/tools/make/prepare', {})).body.operationId;
  const after = await startGate(projectOf([writer({ version: '2' })]), { redeploys: before });
  expect((await after.customer.call('make', {}, { operation })).body.code).toBe('cancelled');
  expect(await after.rows('things')).toEqual([]);
});

test('a read and invalid arguments cannot be prepared', async () => {
  const { customer } = await startShop();
  expect((await customer.post('/tools/find_order/prepare', { orderId: 42 })).body.code).toBe('invalid_request');
  expect((await customer.post('/tools/create_ticket/prepare', {})).body.code).toBe('invalid_arguments');
});

test('a prepared operation is injected with the roles of the token that executes it, and listed under its run', async () => {
  const gate = await startGate(
    projectOf([writer({ input: z.object({ roles: z.array(z.string()) }), inject: { roles: 'roles' } })]),
  );
  const operation = (await gate.as({ ...CUSTOMER, roles: ['admin'] }).post('/tools/make/prepare', {})).body.operationId;
  gate.advance(HOUR);
  const run = await gate.openRun();
  await gate.customer.call('make', {}, { operation, run });
  expect(await gate.rows('things')).toMatchObject([{ roles: [] }]);
  expect((await gate.customer.get(`/operations?run=${run}`)).body.operations).toMatchObject([
    { operationId: operation },
  ]);
});
