import { expect, test, vi } from 'vitest';
import { HOUR, MINUTE } from '../support/gate.ts';
import { faults } from '../support/network.ts';
import { commitOf, REFUND, refundAwaitingApproval } from '../support/refunds.ts';

const PAID = [500, 500];
const RELEASED = [0, 0];
const HELD = [500, 0];

/** From its first match on, the function reaches DynamoDB no more: to the table, it has crashed. */
function crashAt(gate, match, { committed }) {
  gate.network.on(match, async (forward) => {
    if (committed) await forward();
    gate.network.on(() => true, faults.dropRequest, 999);
    return faults.dropRequest();
  });
}

test.each([
  ['before the intent commits', (gate) => crashAt(gate, commitOf('processing'), { committed: false })],
  ['after the intent, before the send', (gate) => crashAt(gate, commitOf('processing'), { committed: true })],
  ['during the send', (gate) => gate.stripe.fault({ type: 'drop' })],
  ['after the send', (gate) => gate.stripe.fault({ type: 'drop', applied: true })],
  ['before the outcome commits', (gate) => crashAt(gate, commitOf('succeeded'), { committed: false })],
  ['after the outcome commits', (gate) => crashAt(gate, commitOf('succeeded'), { committed: true })],
])('a crash %s ends in exactly one refund', async (_, arrange) => {
  const gate = await refundAwaitingApproval();
  arrange(gate);
  expect(['unknown_outcome', 'processing']).toContain(
    await gate.approve().then(({ body }) => body.code ?? body.status),
  );
  gate.network.heal();
  await gate.approve();
  await gate.drain(2);
  expect(gate.refunds()).toHaveLength(1);
  expect([(await gate.lookUp()).result, await gate.money()]).toEqual([{ refundId: gate.refunds()[0].id }, PAID]);
});

test('a provider that pays and then hangs is never failed: the lookup settles it, with no second send', async () => {
  const gate = await refundAwaitingApproval();
  gate.timeouts.refund_order = 4;
  gate.stripe.fault({ type: 'hang', applied: true });
  expect((await gate.approve()).body).toMatchObject({ status: 'processing', next: 'check_status' });
  expect((await gate.customer.call('refund_order', REFUND)).status).toBe(202);
  await gate.drain(1);
  expect([(await gate.lookUp()).status, gate.stripe.ledger().requests.send, await gate.money()]).toEqual([
    'succeeded',
    1,
    PAID,
  ]);
});

test.each([429, 401, 400])('a lost answer that paid, followed by %s on everything, is never failed', async (status) => {
  const gate = await refundAwaitingApproval();
  gate.stripe.fault({ type: 'drop', applied: true });
  gate.stripe.fault({ type: 'status', status, times: 99 });
  gate.stripe.fault({ type: 'status', status, times: 99, on: 'lookup' });
  await gate.approve();
  await gate.drain();
  expect([(await gate.lookUp()).status, gate.refunds().length, await gate.money()]).toEqual(['needs_review', 1, HELD]);
  expect(gate.stripe.ledger().requests.send).toBe(8);
});

test("past the provider's key lifetime, nothing is sent again", async () => {
  const gate = await refundAwaitingApproval();
  gate.stripe.fault({ type: 'drop', applied: true });
  gate.stripe.fault({ type: 'status', status: 500, times: 99, on: 'lookup' });
  await gate.approve();
  gate.advance(24 * HOUR);
  await gate.drain();
  expect([(await gate.lookUp()).status, gate.stripe.ledger().requests.send, gate.refunds().length]).toEqual([
    'needs_review',
    1,
    1,
  ]);
});

test('when worker A stalls past its lease, B asks first, and A cannot overwrite what B found', async () => {
  const gate = await refundAwaitingApproval();
  gate.stripe.fault({ type: 'hang', applied: true });
  const stalled = gate.approve();
  await vi.waitFor(() => expect(gate.stripe.ledger().hanging).toBe(1), 10_000);
  await gate.sweep();
  expect(gate.stripe.ledger().requests.lookup).toBe(0);

  await gate.drain(1, MINUTE);
  const settled = await gate.lookUp();
  await gate.stripe.release();
  expect((await stalled).body.status).toBe('succeeded');
  const after = await gate.lookUp();
  expect([after.settledAt, gate.stripe.ledger().requests, await gate.money()]).toEqual([
    settled.settledAt,
    { send: 1, lookup: 1 },
    PAID,
  ]);
  expect(after.history.slice(-3)).toMatchObject([
    { event: 'lookup_succeeded', fence: 2 },
    { event: 'succeeded' },
    { event: 'send_succeeded', fence: 1 },
  ]);
});

test.each([
  ['refuses it', { type: 'status', status: 400 }, 'rejected', RELEASED],
  ['is rate limited throughout', { type: 'status', status: 429, times: 99 }, 'upstream_failure', RELEASED],
  ['holds it pending, then declines it', { type: 'pending', becomes: 'failed', afterMs: HOUR }, 'rejected', RELEASED],
  ['holds it pending, then pays it', { type: 'pending', afterMs: 2 * HOUR }, undefined, PAID],
  ['is rate limited for a while', { type: 'status', status: 429, times: 2 }, undefined, PAID],
  ['answers 500 but pays', { type: 'status', status: 500, applied: true }, undefined, PAID],
])('when the provider %s, the reservation follows the outcome', async (_, fault, code, money) => {
  const gate = await refundAwaitingApproval();
  gate.stripe.fault(fault);
  expect((await gate.approve()).status).toBe(200);
  await gate.drain();
  const outcome = await gate.lookUp();
  expect([outcome.status, outcome.code, await gate.money()]).toEqual([code ? 'failed' : 'succeeded', code, money]);
  expect(gate.refunds().filter(({ status }) => status === 'succeeded')).toHaveLength(code ? 0 : 1);
  if (fault.type === 'pending') expect(gate.stripe.ledger().requests.send).toBe(1);
});

test('"not found" proves nothing: a 500 goes to review, and an operator releases the reservation', async () => {
  const gate = await refundAwaitingApproval();
  gate.stripe.fault({ type: 'status', status: 500 });
  await gate.approve();
  await gate.drain();
  expect([(await gate.lookUp()).status, await gate.money()]).toEqual(['needs_review', HELD]);
  for (const _ of ['first', 'again']) {
    const { status, body } = await gate.operator.post(`${gate.path}/resolve`, {
      status: 'failed',
      note: 'Not in the dashboard',
    });
    expect([status, body.status, await gate.money()]).toEqual([200, 'failed', RELEASED]);
  }
});

test('with no time left nothing is sent, the stored lease has an end, and the sweeper sends it later', async () => {
  const gate = await refundAwaitingApproval();
  gate.timeouts.refund_order = 1.9;
  await gate.approve();
  expect(gate.stripe.ledger().requests.send).toBe(0);
  delete gate.timeouts.refund_order;
  await gate.drain(1, MINUTE);
  await gate.approve();
  expect([gate.refunds().length, await gate.money()]).toEqual([1, PAID]);
});
