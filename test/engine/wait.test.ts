import { expect, test } from 'vitest';
import { CUSTOMER, MINUTE, NEIGHBOUR, startShop } from '../support/gate.ts';
import { faults } from '../support/network.ts';

async function waitingRefund() {
  const gate = await startShop();
  const { operationId, approval } = (await gate.customer.call('refund_order', { orderId: 42, amountCents: 500 })).body;
  const approve = () => gate.approver.post(`/operations/${operationId}/approve`, { digest: approval.digest });
  return { gate, operationId, approve };
}

async function lookUp(gate, operationId, prefer, identity = CUSTOMER) {
  const headers = { authorization: `Bearer ${await gate.token(identity)}`, prefer };
  gate.network.requests.length = 0;
  const response = await fetch(`${gate.url}/operations/${operationId}`, { headers });
  return { http: response.status, ...(await response.json()), reads: gate.network.requests.length };
}

/** Runs `work` after each of the next reads has been answered. */
const afterReads = (gate, work, times = 1) => gate.network.on('GetItem', (forward) => forward().finally(work), times);

test.for(['wait=25', 'WAIT = "25"', 'respond-async, wait=25; x=1, wait=0'])(
  '"Prefer: %s" answers with an outcome that came after the request',
  async (prefer) => {
    const { gate, operationId, approve } = await waitingRefund();
    afterReads(gate, approve);

    expect(await lookUp(gate, operationId, prefer)).toMatchObject({ http: 200, status: 'succeeded' });
  },
);

test.for(['wait=0', 'wait=-5', 'wait=soon', 'wait', 'await=9', 'return=minimal'])(
  '"Prefer: %s" is answered from one read',
  async (prefer) => {
    const { gate, operationId } = await waitingRefund();

    expect(await lookUp(gate, operationId, prefer)).toMatchObject({ status: 'awaiting_approval', reads: 1 });
  },
);

test('a wait ends after 25 seconds, however many were asked for', async () => {
  const { gate, operationId } = await waitingRefund();
  afterReads(gate, () => gate.advance(13_000), 99);

  expect(await lookUp(gate, operationId, 'wait=3600')).toMatchObject({ status: 'awaiting_approval', reads: 2 });
});

test("a wait ends before its function's time does, with the operation as it stands", async () => {
  const { gate, operationId } = await waitingRefund();
  gate.timeouts.status = 1.75;

  expect(await lookUp(gate, operationId, 'wait=25')).toMatchObject({ status: 'awaiting_approval', reads: 1 });
});

test('a read that fails during a wait leaves the last one standing', async () => {
  const { gate, operationId } = await waitingRefund();
  afterReads(gate, () => gate.network.on('GetItem', faults.dropRequest, 99));

  expect(await lookUp(gate, operationId, 'wait=25')).toMatchObject({ http: 200, status: 'awaiting_approval' });
});

test("nobody waits for an operation that needs review, or for someone else's", async () => {
  const { gate, operationId } = await waitingRefund();
  expect(await lookUp(gate, operationId, 'wait=25', NEIGHBOUR)).toMatchObject({ http: 404, reads: 1 });

  gate.sns.fault({ type: 'drop', applied: true });
  const sms = (await gate.customer.call('send_sms', { text: 'Help' })).body;
  await gate.drain(2, 16 * MINUTE);
  expect(await lookUp(gate, sms.operationId, 'wait=25')).toMatchObject({ status: 'needs_review', reads: 1 });
});
