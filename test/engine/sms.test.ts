import { expect, test, vi } from 'vitest';
import { DAY, MINUTE, NEIGHBOUR, startShop } from '../support/gate.ts';
import { faults } from '../support/network.ts';
import { commitOf } from '../support/refunds.ts';

const SMS = { text: 'Call me' };

async function start() {
  const gate = await startShop();
  return {
    ...gate,
    sms: async (args = {}, options = {}) => (await gate.customer.call('send_sms', { ...SMS, ...args }, options)).body,
    resolve: (id, body) =>
      gate.operator.post(`/operations/${id}/resolve`, { note: 'Checked the delivery log', ...body }),
  };
}

test.each([
  ['after the intent', commitOf('processing'), true, 0],
  ['before the outcome', commitOf('succeeded'), false, 1],
])('a crash %s goes to review, and nothing is sent again', async (_, match, committed, messages) => {
  const gate = await start();
  gate.network.on(match, async (forward) => {
    if (committed) await forward();
    gate.network.on(() => true, faults.dropRequest, 999);
    return faults.dropRequest();
  });
  await gate.sms({}, { key: 'k' });
  gate.network.heal();
  await gate.drain(3);
  expect([(await gate.sms({}, { key: 'k' })).status, gate.sns.ledger().requests.send]).toEqual([
    'needs_review',
    messages,
  ]);
});

test.each([
  { type: 'drop' },
  { type: 'drop', applied: true },
  { type: 'hang', applied: true },
  { type: 'status', status: 500, applied: true },
])('an unknown send (%j) is never failed and never repeated', async (fault) => {
  const gate = await start();
  gate.timeouts.send_sms = 4;
  gate.sns.fault(fault);
  expect(await gate.sms()).toMatchObject({ status: 'needs_review', next: 'check_status' });
  await gate.drain(3);
  expect([(await gate.sms()).replayed, gate.sns.ledger().requests.send]).toEqual([true, 1]);
});

test('a clean refusal fails, and throttling is tried again', async () => {
  const gate = await start();
  gate.sns.fault({ type: 'status', status: 400 });
  expect(await gate.sms({}, { key: 'a' })).toMatchObject({ code: 'rejected', operationStatus: 'failed' });
  gate.sns.fault({ type: 'status', status: 429 });
  expect((await gate.sms({}, { key: 'b' })).status).toBe('processing');
  await gate.drain(1);
  expect([(await gate.sms({}, { key: 'b' })).status, gate.sns.ledger().effects.length]).toEqual(['succeeded', 1]);
});

test('while one is unresolved, nothing else starts on its subject, however long that takes', async () => {
  const gate = await start();
  gate.sns.fault({ type: 'drop', applied: true });
  const { operationId } = await gate.sms({}, { run: await gate.openRun() });
  gate.advance(400 * DAY);
  await gate.sweep();
  const operation = (await gate.customer.post('/tools/send_sms/prepare', SMS)).body.operationId;
  for (const [args, options] of [
    [{}, {}],
    [{}, { key: 'k' }],
    [{}, { operation }],
    [{}, { run: await gate.openRun() }],
    [{ repeatOf: operationId }, {}],
  ]) {
    expect(await gate.sms(args, options)).toMatchObject({ status: 409, operationId, operationStatus: 'needs_review' });
  }
  expect((await gate.rows('oncegate')).filter(({ kind, ttl }) => ['operation', 'chain'].includes(kind) && ttl)).toEqual(
    [],
  );
  expect((await gate.as(NEIGHBOUR).call('send_sms', SMS)).status).toBe(200);
});

test('"please try again" in a new run is told of the success, for 15 minutes', async () => {
  const gate = await start();
  const firstRun = await gate.openRun();
  const inNewRun = async (args) => gate.sms(args, { run: await gate.openRun() });
  const first = await gate.sms({}, { run: firstRun });
  expect(await inNewRun()).toMatchObject({
    code: 'operation_mismatch',
    operationId: first.operationId,
    operationStatus: 'succeeded',
  });
  expect(gate.sns.ledger().effects).toHaveLength(1);

  const second = await inNewRun({ repeatOf: first.operationId });
  expect((await gate.sms({ repeatOf: first.operationId }, { run: firstRun })).operationId).toBe(second.operationId);
  expect((await gate.sms({ repeatOf: second.operationId }, { run: firstRun })).status).toBe('succeeded');
  expect((await gate.sms({}, { key: 'k' })).status).toBe('succeeded');
  gate.advance(15 * MINUTE);
  expect((await inNewRun()).status).toBe('succeeded');
  expect(gate.sns.ledger().effects).toHaveLength(5);
});

test('racing runs send one message', async () => {
  const gate = await start();
  const runs = await Promise.all(Array.from({ length: 12 }, () => gate.openRun()));
  await Promise.all(runs.map((run) => gate.sms({}, { run })));
  expect(gate.sns.ledger().requests.send).toBe(1);
});

test('an operator resolves with a note, once, and the history says who and why', async () => {
  const gate = await start();
  gate.sns.fault({ type: 'drop', applied: true });
  const { operationId } = await gate.sms();
  expect((await gate.resolve(operationId, { status: 'succeeded', note: ' ' })).body.errors).toMatchObject([
    { path: 'note' },
  ]);
  expect((await gate.resolve(operationId, { status: 'succeeded', result: {} })).body.errors).toMatchObject([
    { path: 'result.messageId' },
  ]);
  expect((await gate.resolve(operationId, { status: 'succeeded', result: { messageId: 'm' } })).body.status).toBe(
    'succeeded',
  );
  expect((await gate.resolve(operationId, { status: 'failed' })).status).toBe(409);
  expect(await gate.sms()).toMatchObject({ replayed: true, result: { messageId: 'm' } });

  const { history } = (await gate.operator.get(`/operations/${operationId}`)).body;
  expect(history).toContainEqual(
    expect.objectContaining({ event: 'resolved', by: 'operator', note: 'Checked the delivery log' }),
  );
  expect(history).toContainEqual(expect.objectContaining({ event: 'send_unknown', detail: expect.any(String) }));
  expect(JSON.stringify((await gate.customer.get(`/operations/${operationId}`)).body)).not.toMatch(
    /detail|delivery log/,
  );
});

async function stalledIntoReview() {
  const gate = await start();
  gate.sns.fault({ type: 'hang' });
  const stalled = gate.sms();
  await vi.waitFor(() => expect(gate.sns.ledger().hanging).toBe(1), 10_000);
  await gate.drain(1, MINUTE);
  const [{ operationId, status }] = (await gate.customer.get('/operations')).body.operations;
  expect(status).toBe('needs_review');
  return { ...gate, operationId, wake: () => gate.sns.release().then(() => stalled) };
}

test('a fenced-out worker only adds evidence, which the next sweep settles on', async () => {
  const gate = await stalledIntoReview();
  expect((await gate.wake()).status).toBe('needs_review');
  expect((await gate.resolve(gate.operationId, { status: 'failed' })).body.message).toContain(
    'confirmed that it succeeded',
  );
  await gate.drain(1, MINUTE);
  expect((await gate.sms()).result).toEqual({ messageId: gate.sns.ledger().effects[0].messageId });
  expect(gate.sns.ledger().requests.send).toBe(1);
});

test('evidence that contradicts an operator leaves the status, and raises the alarm', async () => {
  const gate = await stalledIntoReview();
  await gate.resolve(gate.operationId, { status: 'failed' });
  expect((await gate.wake()).operationStatus).toBe('failed');
  expect(gate.metrics).toContainEqual({ ContradictedOutcomes: 1 });
});
