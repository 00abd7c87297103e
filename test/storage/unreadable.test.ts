import { expect, test } from 'vitest';
import { DAY, startGate } from '../support/gate.ts';
import { projectOf, writer } from '../support/tools.ts';

const approval = { preview: () => ({ state: { version: 1 } }) };

test.each([
  ['of a later format', { v: { N: '99' } }],
  ['that is damaged', { body: { S: '{"id":' } }],
])('a record %s stops neither the queue nor the sweeper', async (_, change) => {
  const gate = await startGate(projectOf([writer({ approval })]));
  const ask = async (key) => (await gate.customer.call('make', {}, { key })).body.operationId;
  const [broken, sound] = [await ask('a'), await ask('b')];
  const { TableName, Item } = gate.network.requests.find(({ action }) => action === 'TransactWriteItems').input
    .TransactItems[0].Put;
  await gate.engine.call('PutItem', { TableName, Item: { ...Item, ...change } });

  for (const order of ['newest', 'urgent']) {
    const { body } = await gate.approver.get(`/operations?all=true&status=awaiting_approval&order=${order}`);
    expect(body.operations.map(({ operationId }) => operationId)).toEqual([sound]);
  }
  gate.advance(2 * DAY);
  await gate.sweep();

  expect((await gate.customer.get(`/operations/${sound}`)).body.status).toBe('cancelled');
  expect((await gate.customer.get(`/operations/${broken}`)).status).toBe(503);
  expect((await gate.customer.call('make', {}, { key: 'a' })).status).toBe(503);
  expect(gate.metrics).toContainEqual({ SweepFailures: 0 });
  expect(gate.metrics).toContainEqual({ UnreadableRecords: 1 });
});
