import { PutCommand, UpdateCommand } from '@aws-sdk/lib-dynamodb';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { APPROVER, CUSTOMER, DAY, startGate, startShop } from '../support/gate.ts';
import { commitOf, REFUND, refundAwaitingApproval } from '../support/refunds.ts';
import { projectOf, reader, writer } from '../support/tools.ts';

test('a refund waits for approval, and racing approvals pay once, as the requester', async () => {
  const gate = await refundAwaitingApproval();
  expect([gate.asked.status, gate.asked.body]).toMatchObject([
    202,
    { status: 'awaiting_approval', next: 'check_status', approval: { preview: { ...REFUND, totalCents: 5_000 } } },
  ]);
  expect([gate.refunds(), await gate.money()]).toEqual([[], [0, 0]]);

  const answers = await Promise.all(Array.from({ length: 8 }, () => gate.approve()));
  expect(answers.map(({ status }) => status)).toEqual(Array(8).fill(200));
  expect(gate.refunds()).toMatchObject([{ amount: 500, metadata: { operationId: gate.operationId } }]);
  expect(await gate.money()).toEqual([500, 500]);
  expect((await gate.customer.call('refund_order', REFUND)).body).toMatchObject({
    replayed: true,
    result: { refundId: gate.refunds()[0].id },
  });
  const { userId, history } = await gate.lookUp();
  expect([userId, history.map(({ event }) => event)]).toEqual([
    '7',
    ['awaiting_approval', 'approved', 'processing', 'attempt', 'send_succeeded', 'succeeded'],
  ]);
  expect(history[1].by).toBe('approver');
});

test('the agent cannot approve, deny or resolve, and nor can another tenant or the requester', async () => {
  const gate = await refundAwaitingApproval();
  expect((await gate.approve(gate.customer)).status).toBe(403);
  expect((await gate.customer.post(`${gate.path}/deny`)).status).toBe(403);
  expect((await gate.approver.post(`${gate.path}/resolve`, { status: 'succeeded', note: 'n' })).status).toBe(403);
  expect((await gate.approve(gate.operator)).status).toBe(403);
  expect((await gate.approve(gate.as({ ...APPROVER, tenant: '4' }))).status).toBe(404);
  expect((await gate.approve(gate.as({ ...APPROVER, user: '7' }))).body.message).toContain('someone other than');
  expect([(await gate.lookUp()).status, gate.refunds()]).toEqual(['awaiting_approval', []]);
});

test.each(['oncegate:approve', 'oncegate:operate'])(
  'a token with %s cannot start what needs approval',
  async (scope) => {
    const gate = await startShop();
    const powerful = gate.as({ ...CUSTOMER, scopes: [scope] });
    const operation = (await gate.customer.post('/tools/refund_order/prepare', REFUND)).body.operationId;
    expect((await powerful.call('refund_order', REFUND)).status).toBe(403);
    expect((await powerful.call('refund_order', REFUND, { operation })).status).toBe(403);
  },
);

test('the amount cannot change, before approval or after it', async () => {
  const gate = await refundAwaitingApproval({ key: 'k' });
  const raise = async (options) =>
    (await gate.customer.call('refund_order', { ...REFUND, amountCents: 900 }, options)).body.code;
  expect([
    await raise({ key: 'k' }),
    await raise({ operation: gate.operationId }),
    await raise({ key: 'other' }),
  ]).toEqual(['operation_mismatch', 'operation_mismatch', 'conflict']);
  expect((await gate.approve(gate.approver, '0'.repeat(64))).status).toBe(409);
  expect(
    (await gate.approver.post(`${gate.path}/approve`, { digest: gate.asked.body.approval.digest, amountCents: 900 }))
      .status,
  ).toBe(400);
  await gate.approve();
  expect([await raise({ key: 'k' }), await raise({})]).toEqual(['operation_mismatch', 'operation_mismatch']);
  expect(gate.refunds()).toMatchObject([{ amount: 500 }]);
});

test.each(['before the approval', 'during its commit'])('an order that changes %s makes it stale', async (when) => {
  const gate = await refundAwaitingApproval();
  const change = () => gate.customer.call('cancel_order', { orderId: 44 });
  if (when === 'before the approval') await change();
  else gate.network.on(commitOf('processing'), (forward) => change().then(() => forward()));
  for (const _ of ['first', 'again']) {
    expect((await gate.approve()).body).toMatchObject({
      status: 422,
      code: 'stale_approval',
      operationStatus: 'cancelled',
    });
  }
  expect([gate.refunds(), await gate.money()]).toEqual([[], [0, 0]]);
  expect(
    (await gate.customer.call('refund_order', { ...REFUND, repeatOf: gate.operationId })).body.approval.preview.status,
  ).toBe('CANCELLED');
});

test('a denial is final, and the model is told why', async () => {
  const gate = await refundAwaitingApproval();
  for (const _ of ['first', 'again']) {
    const { status, body } = await gate.approver.post(`${gate.path}/deny`, { reason: 'Outside the policy' });
    expect([status, body.status]).toEqual([200, 'cancelled']);
  }
  expect((await gate.approve()).status).toBe(409);
  expect((await gate.customer.call('refund_order', REFUND)).body).toMatchObject({
    code: 'cancelled',
    message: expect.stringContaining('Outside the policy'),
  });
  expect(gate.refunds()).toEqual([]);
});

test('the requester can withdraw, which frees the subject', async () => {
  const gate = await refundAwaitingApproval();
  expect((await gate.approver.post(`${gate.path}/cancel`)).status).toBe(403);
  expect((await gate.customer.post(`${gate.path}/cancel`)).body.status).toBe('cancelled');
  expect((await gate.approve()).status).toBe(409);
  expect((await gate.customer.call('refund_order', REFUND, { key: 'k' })).status).toBe(202);
});

test.each([true, false])('an approval expires (swept: %s)', async (swept) => {
  const gate = await refundAwaitingApproval();
  gate.advance(DAY);
  if (swept) await gate.sweep();
  expect((await gate.approve()).body).toMatchObject({ status: 410, operationStatus: 'cancelled' });
  expect(gate.refunds()).toEqual([]);
});

test('refunds never add up to more than the order', async () => {
  const gate = await startShop();
  const statuses = [];
  for (const [key, amountCents] of [
    ['a', 3_000],
    ['b', 2_001],
    ['c', 2_000],
    ['d', 1],
  ]) {
    const { body } = await gate.customer.call('refund_order', { orderId: 44, amountCents }, { key });
    const answer =
      body.approval &&
      (await gate.approver.post(`/operations/${body.operationId}/approve`, { digest: body.approval.digest }));
    statuses.push(body.code ?? answer.body.status);
  }
  expect(statuses).toEqual(['succeeded', 'rejected', 'succeeded', 'rejected']);
  expect(gate.stripe.ledger().effects.map(({ amount }) => amount)).toEqual([3_000, 2_000]);
});

const POLICY = { TableName: 'things', Key: { id: 'policy' } };

/** A local write that needs approval above a size, and whose state is an item that it never writes. */
const sized = (size, overrides = {}) =>
  writer({
    input: z.object({ label: z.string(), size: z.int().default(size) }),
    approval: {
      when: ({ label }) => label !== 'small',
      allowSelfApproval: true,
      async preview(_, { db }) {
        return {
          preview: 'text',
          state: { version: (await db.get(POLICY)).Item.version, item: { ...POLICY, attribute: 'version' } },
        };
      },
    },
    ...overrides,
  });

async function localApproval(tool = sized(1)) {
  const gate = await startGate(projectOf([tool]));
  await gate.db.send(new PutCommand({ TableName: 'things', Item: { id: 'policy', version: 1 } }));
  const { operationId, approval } = (await gate.customer.call('make', { label: 'big' })).body;
  const approve = async (on = gate) =>
    (await on.as({ ...APPROVER, user: '7' }).post(`/operations/${operationId}/approve`, { digest: approval.digest }))
      .body;
  return {
    ...gate,
    operationId,
    approve,
    made: async () => (await gate.rows('things')).filter(({ id }) => id !== 'policy'),
  };
}

test('a local write runs with the arguments that were approved, even if a default has changed since', async () => {
  const before = await localApproval();
  expect((await before.approver.get(`/operations/${before.operationId}`)).body.arguments).toEqual({
    label: 'big',
    size: 1,
  });
  expect((await before.customer.call('make', { label: 'small' }, { key: 'k' })).body.status).toBe('succeeded');
  expect((await before.approve(await startGate(projectOf([sized(2)]), { redeploys: before }))).status).toBe(
    'succeeded',
  );
  expect(await before.made()).toContainEqual(expect.objectContaining({ label: 'big', size: 1 }));
});

const updating = (ConditionExpression) =>
  sized(1, {
    run(_, { tx }) {
      tx.update({ ...POLICY, UpdateExpression: 'REMOVE spare', ConditionExpression });
      tx.put({ TableName: 'things', Item: { id: 'made' } });
      return { id: 'made' };
    },
  });

test.each([
  ['never touches it', sized(1)],
  ['updates it with no condition', updating(undefined)],
  ['updates it under a condition with OR', updating('attribute_exists(id) OR attribute_exists(spare)')],
])('the commit is conditional on the approved state when the tool %s', async (_, tool) => {
  const gate = await localApproval(tool);
  const bump = new UpdateCommand({
    ...POLICY,
    UpdateExpression: 'ADD version :one',
    ExpressionAttributeValues: { ':one': 1 },
  });
  gate.network.on(commitOf('succeeded'), (forward) => gate.db.send(bump).then(() => forward()));
  expect((await gate.approve()).code).toBe('stale_approval');
  expect(await gate.made()).toEqual([]);
});

test.each([
  ['changed', sized(1, { version: '2' })],
  ['removed', reader()],
])('approving after the tool was %s cancels the operation', async (_, tool) => {
  const before = await localApproval();
  expect((await before.approve(await startGate(projectOf([tool]), { redeploys: before }))).code).toBe('cancelled');
  expect(await before.made()).toEqual([]);
});
