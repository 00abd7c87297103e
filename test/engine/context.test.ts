import { setTimeout } from 'node:timers/promises';
import { currentContext } from 'oncegate';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { CUSTOMER, startGate, startShop } from '../support/gate.ts';
import { projectOf, reader, untilAborted, writer } from '../support/tools.ts';

test('a bound argument is filled in, accepted or refused', async () => {
  const gate = await startShop();
  const run = await gate.openRun({ bindings: { taskId: 'T-1' } });
  const note = async (args, options = { run }) =>
    (await gate.customer.call('add_task_note', { text: 'n', ...args }, options)).body;

  expect(await note({})).toMatchObject({ replayed: false, result: { taskId: 'T-1' } });
  expect(await note({ taskId: 'T-1' })).toMatchObject({ replayed: true });
  const different = await note({ taskId: 'T-2' });
  expect(different.code).toBe('forbidden');
  expect(different.message).not.toContain('T-1');
  expect((await note({ taskId: 'T-1' }, {})).code).toBe('forbidden');
  expect((await note({ taskId: 'T-1' }, { run: await gate.openRun() })).code).toBe('forbidden');
  expect(await gate.rows('notes')).toHaveLength(1);
});

test('injected fields are hidden, always overwritten, and given only where declared', async () => {
  const input = z.object({ userId: z.int(), region: z.string() });
  const injecting = reader({ name: 'injecting', input, inject: { userId: 'userId', region: { binding: 'region' } } });
  const gate = await startGate(projectOf([injecting, reader()]));
  const run = await gate.openRun({ bindings: { region: 'eu', other: 'x' } });

  expect((await gate.customer.get('/tools', { run })).body.tools[0].inputSchema).toMatchObject({
    properties: {},
    required: [],
  });
  for (const args of [{}, { userId: 8, region: 'us' }, { userId: '<user id>' }]) {
    expect((await gate.customer.call('injecting', args, { run })).body.result.seen).toEqual({
      userId: 7,
      region: 'eu',
    });
  }
  expect((await gate.customer.call('look', { userId: 7 }, { run })).body.result.seen).toEqual({});
  expect(
    (await gate.customer.get('/tools', { run: await gate.openRun() })).body.tools.map(({ name }) => name),
  ).not.toContain('injecting');
});

test('one key under another binding is another call', async () => {
  const gate = await startGate(projectOf([writer({ inject: { label: { binding: 'label' } } })]));
  const make = async (label) =>
    (await gate.customer.call('make', {}, { key: 'k', run: await gate.openRun({ bindings: { label } }) })).body;
  await make('first-binding');
  const second = await make('second-binding');
  expect(second.code).toBe('operation_mismatch');
  expect(second.message).not.toContain('first-binding');
});

test('the context is frozen, holds the call’s facts, and ends with the call', async () => {
  let context: ReturnType<typeof currentContext>;
  let afterwards: Promise<unknown>;
  const run = () => {
    context = currentContext();
    afterwards = setTimeout(20).then(currentContext).catch(String);
    return { seen: null };
  };
  const gate = await startGate(projectOf([reader({ run })], { limits: { pageSize: 9 } }));
  const caller = gate.as({ ...CUSTOMER, roles: ['vip'], agent: 'helpdesk' });
  const runId = await gate.openRun({ bindings: { cart: { items: [1] } } });
  await caller.call('look', {}, { run: runId, step: 4 });

  expect(context).toMatchObject({
    scope: { tenantId: '3', userId: '7', roles: ['vip'], agentId: 'helpdesk' },
    runId,
    step: 4,
    limits: { pageSize: 9 },
  });
  for (const part of [context, context.scope, context.scope.roles, context.bindings.cart.items, context.limits])
    expect(Object.isFrozen(part)).toBe(true);
  expect(await afterwards).toMatch(/outside a tool call/);
  expect(currentContext).toThrow(/outside a tool call/);
});

test('only a tool that asks for the token gets it, and it is never stored', async () => {
  const run = (_, context) => ({ id: context.bearerToken().split('.')[1].slice(0, 8) });
  const gate = await startGate(projectOf([writer({ usesToken: true, run }), writer({ name: 'nosy', run })]));
  expect((await gate.customer.call('make')).body.result.id).toMatch(/^eyJ/);
  expect((await gate.customer.call('nosy')).status).toBe(500);
  expect(JSON.stringify(await gate.rows('oncegate'))).not.toMatch(/eyJ[\w-]+\./);
});

test('1,000 interleaved calls on one warm handler never see each other’s context', async () => {
  const sightings = [];
  const tool = reader({
    timeoutSeconds: 25,
    input: z.object({ n: z.int() }),
    async run({ n }, { signal }) {
      const look = () => sightings.push([n, currentContext().scope.userId, currentContext().step]);
      look();
      await setTimeout((n * 7) % 20);
      look();
      if (n % 10 === 1) throw new Error('thrown');
      if (n % 50 === 2) await untilAborted(signal).finally(look);
      return { seen: currentContext().scope.userId };
    },
  });
  const gate = await startGate(projectOf([tool]));
  const callers = Array.from({ length: 40 }, (_, user) => gate.as({ tenant: '1', user: `${user}` }));
  gate.timeouts.look = 6;
  const answers = [];
  let next = 0;
  await Promise.all(
    Array.from({ length: 100 }, async () => {
      for (let n = next++; n < 1_000; n = next++) answers[n] = await callers[n % 40].call('look', { n }, { step: n });
    }),
  );

  const expected = (n) => (n % 10 === 1 ? 'tool_error' : n % 50 === 2 ? 'unavailable' : `${n % 40}`);
  const told = answers.map(({ body }) => body.code ?? body.result.seen);
  // On a busy machine, any call may run out of time.
  expect(told.filter((word, n) => word !== expected(n) && word !== 'unavailable')).toEqual([]);
  expect(told.filter((word) => word !== 'unavailable').length).toBeGreaterThan(500);
  expect(sightings.length).toBeGreaterThan(1_000);
  expect(sightings.filter(([n, user, step]) => user !== `${n % 40}` || step !== n)).toEqual([]);
  expect(gate.logs.filter(({ message, step, userId }) => message === 'step' && userId === `${step % 40}`)).toHaveLength(
    1_000,
  );
});

test.each([null, 2 ** 60, ['a']])(
  'the binding %j refuses the call, rather than leaving the field open',
  async (label) => {
    for (const declaration of [{ inject: { label: { binding: 'label' } } }, { bound: ['label'] }]) {
      const gate = await startGate(projectOf([reader(declaration)]));
      expect(
        (await gate.customer.call('look', {}, { run: await gate.openRun({ bindings: { label } }) })).body.code,
      ).toBe('forbidden');
    }
  },
);

test('a bound value is shown to the approver, and not to the model', async () => {
  const approval = { preview: () => ({ preview: {}, state: { version: 1 } }) };
  const gate = await startGate(
    projectOf([writer({ input: z.object({ label: z.string(), n: z.int() }), bound: ['label'], approval })]),
  );
  const run = await gate.openRun({ bindings: { label: 'ACCOUNT-9' } });
  const path = `/operations/${(await gate.customer.call('make', { n: 1 }, { run })).body.operationId}`;
  expect((await gate.approver.get(path)).body.arguments).toEqual({ label: 'ACCOUNT-9', n: 1 });
  expect(
    JSON.stringify([await gate.customer.get(path), await gate.customer.call('make', { n: 2 }, { run })]),
  ).not.toContain('ACCOUNT-9');
});
