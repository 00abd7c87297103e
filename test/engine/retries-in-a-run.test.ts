import { Rejected, writeTool } from 'oncegate';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { startGate } from '../support/gate.ts';
import { faults } from '../support/network.ts';
import { projectOf } from '../support/tools.ts';

/** A run in which another instance has taken one call, and whose tool does `afterwards` from then on. */
async function afterOneCall(afterwards, first = () => ({})) {
  let runs = 0;
  const tool = writeTool({
    name: 'once',
    description: 'Works once.',
    input: z.object({ words: z.string() }),
    output: z.object({}),
    subject: () => 'one',
    run: () => (runs++ === 0 ? first() : afterwards()),
  });
  const earlier = await startGate(projectOf([tool]));
  const run = await earlier.openRun();
  const { operationId } = (await earlier.customer.call('once', { words: 'first' }, { run })).body;
  const gate = await earlier.anotherInstance();
  const call = async (words) => (await gate.customer.call('once', { words }, { run })).body;
  return { gate, call, operationId };
}

test.each([
  ['throws', () => Promise.reject(new Error('Broken.'))],
  ['hangs', () => new Promise(() => {})],
])('a retry is told of the first call, though its tool now %s', async (_, afterwards) => {
  const { gate, call, operationId } = await afterOneCall(afterwards);
  gate.timeouts.once = 2;
  expect(await call('first')).toMatchObject({ status: 'succeeded', replayed: true, operationId });
  expect(await call('again')).toMatchObject({ code: 'operation_mismatch', operationId });
});

test('a reworded retry whose commit gets no answer is told of the first call, and of no id that cannot exist', async () => {
  const { gate, call, operationId } = await afterOneCall(() => ({}));
  gate.network.on('TransactWriteItems', faults.serverError, 99);
  expect(await call('again')).toMatchObject({ code: 'operation_mismatch', operationId });
});

test('a retry of a rejected call is told of the rejection, though its tool now throws', async () => {
  const { call, operationId } = await afterOneCall(
    () => Promise.reject(new Error('Broken.')),
    () => Promise.reject(new Rejected('No.')),
  );
  expect(await call('first')).toMatchObject({ code: 'rejected', replayed: true, operationId });
});
