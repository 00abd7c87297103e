import { expect, test } from 'vitest';
import { CUSTOMER, DAY, MINUTE, NEIGHBOUR, OPERATOR } from '../../support/gate.ts';
import { faults } from '../../support/network.ts';
import { DONE, startRuled } from '../../support/rules.ts';
import { sender, writer } from '../../support/tools.ts';

const KEYS = { provider: { keyLifetimeSeconds: 86_400 } };

test('a stop holds direct, prepared, approved and resent work, and lifting it resumes them', async () => {
  let answer = { status: 'unknown' };
  let sends = 0;
  const send = () => ++sends && answer;
  const gate = await startRuled(
    [],
    [writer(), writer({ name: 'asks', approval: {} }), sender({ ...KEYS, maxAttempts: 2, send })],
  );
  const { customer } = gate;
  const done = (await customer.call('make', {}, { key: 'done' })).body;
  const prepared = (await customer.post('/tools/make/prepare', {})).body;
  const [waiting, resent] = [await gate.fresh('asks'), await gate.fresh('send')];
  const attempts = [
    async () => (await customer.call('make', {}, { key: 'direct' })).body,
    async () => (await customer.call('make', {}, { operation: prepared.operationId })).body,
    () => gate.yes(gate.approver, waiting),
  ];

  const { stopId, lift } = await gate.stop({ reason: 'Secret incident' });
  answer = DONE;
  for (const attempt of [...attempts, async () => (await customer.post('/tools/make/prepare', {})).body]) {
    const refusal = await attempt();
    expect(refusal).toMatchObject({ status: 403, stopId, message: expect.stringContaining('Nothing was done') });
    expect(JSON.stringify(refusal)).not.toContain('Secret');
  }
  await gate.drain(6);
  expect([sends, (await gate.lookUp(resent, customer)).status]).toEqual([1, 'processing']);
  for (const instance of [gate, await gate.anotherInstance()]) {
    const { body } = await instance.customer.call('make', {}, { key: 'done' });
    expect(body).toMatchObject({ operationId: done.operationId, replayed: true });
  }

  expect([(await lift()).status, (await lift()).status]).toEqual([200, 404]);
  for (const attempt of attempts) expect(await attempt()).toMatchObject({ status: 'succeeded', replayed: false });
  await gate.drain(1, MINUTE);
  expect([(await gate.lookUp(resent)).status, (await gate.rows('things')).length]).toEqual(['succeeded', 4]);
  const { entries } = (await gate.operator.get('/audit?kind=stop')).body;
  expect(entries).toMatchObject([
    { action: 'resumed', stopId },
    { action: 'stopped', userId: 'operator', reason: 'Secret incident' },
  ]);
});

test('a stop covers what matches all that it names, in its own tenant', async () => {
  const gate = await startRuled();
  const callers = [{ ...CUSTOMER, agent: 'bot' }, CUSTOMER, NEIGHBOUR, { ...CUSTOMER, tenant: '4' }].map(gate.as);
  for (const [what, expected] of [
    [{ tool: 'make' }, [403, 403, 403, 200]],
    [{ tool: 'look' }, [403, 403, 403, 200]],
    [{ userId: 7 }, [403, 403, 200, 200]],
    [{ userId: '7', agentId: 'bot' }, [403, 200, 200, 200]],
  ]) {
    const { lift } = await gate.stop(what);
    const answers = callers.map((caller) => caller.call(what.tool ?? 'make', {}, { key: crypto.randomUUID() }));
    expect((await Promise.all(answers)).map(({ status }) => status)).toEqual(expected);
    expect((await gate.fresh('send', {}, callers[2])).status).toBe('succeeded');
    await lift();
  }
});

test('only an operator of the tenant sets, sees and lifts a stop, and a slip sets none', async () => {
  const gate = await startRuled();
  const { stopId } = await gate.stop();
  expect((await gate.stop()).stopId).toBe(stopId);
  const stranger = gate.as({ ...OPERATOR, tenant: '4' });
  const answers = [
    await gate.approver.post('/stops', { reason: 'x' }),
    await gate.customer.get('/stops'),
    await gate.customer.delete(`/stops/${stopId}`),
    await stranger.delete(`/stops/${stopId}`),
    await gate.operator.post('/stops', { reason: 'x', user: '7' }),
    await gate.operator.post('/stops', { reason: 'x', tool: 'mkae' }),
  ];
  expect(answers.map(({ status }) => status)).toEqual([403, 403, 403, 404, 400, 400]);
  expect([(await stranger.get('/stops')).body.stops, (await gate.operator.get('/stops')).body.stops]).toMatchObject([
    [],
    [{ stopId }],
  ]);
});

test('another function follows a stop within five seconds, with one read in that time', async () => {
  const gate = await startRuled();
  const other = await startRuled([], undefined, { redeploys: gate });
  await other.fresh('make');
  await other.fresh('make');
  expect(other.network.requests.map(({ action }) => action)).toEqual([
    'BatchGetItem',
    'TransactWriteItems',
    'TransactWriteItems',
  ]);
  await gate.stop();
  other.advance(5_000);
  expect((await other.fresh('make')).status).toBe(403);
});

test('nothing starts while the rules cannot be read, and lookups go on', async () => {
  const gate = await startRuled();
  const done = await gate.fresh('make');
  gate.advance(5_000);
  gate.network.on(
    'BatchGetItem',
    (_, { RequestItems }) => ({ status: 200, body: { UnprocessedKeys: RequestItems } }),
    4,
  );
  gate.network.on('BatchGetItem', faults.serverError, 99);
  expect([(await gate.fresh('make')).status, (await gate.fresh('look')).status]).toEqual([503, 503]);
  expect([(await gate.lookUp(done)).status, (await gate.rows('things')).length]).toEqual(['succeeded', 1]);
});

test('an operator can end held work that was never sent, but not work that may have been', async () => {
  const endings = [];
  const close = (_, { ending }) => void endings.push(ending.status);
  const answering = (name, answer) => sender({ ...KEYS, name, close, send: () => answer });
  const gate = await startRuled(
    [],
    [answering('unsent', { status: 'refused', reason: 'Busy', retry: true }), answering('sent', { status: 'unknown' })],
  );
  const [unsent, sent] = [await gate.fresh('unsent'), await gate.fresh('sent')];
  await gate.stop();
  await gate.drain(1);
  const end = async ({ operationId }, status) =>
    (await gate.operator.post(`/operations/${operationId}/resolve`, { status, note: 'No.' })).body.status;
  expect([await end(sent, 'failed'), await end(unsent, 'succeeded'), await end(unsent, 'failed'), endings]).toEqual([
    409,
    409,
    'failed',
    ['failed'],
  ]);

  await gate.drain(2, DAY);
  expect((await gate.lookUp(sent)).status).toBe('needs_review');
});
