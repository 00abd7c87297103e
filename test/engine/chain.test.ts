import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { MINUTE, startGate, startShop } from '../support/gate.ts';
import { projectOf, writer } from '../support/tools.ts';

describe.each(['in a run', 'with no header'])('%s', (mode) => {
  const optionsFor = async (gate) => (mode === 'in a run' ? { run: await gate.openRun() } : {});

  test('a retry replays, a reworded one is told of the first, and repeatOf makes a second, once', async () => {
    const gate = await startShop();
    const options = await optionsFor(gate);
    const ticket = async (args) => (await gate.customer.call('create_ticket', { orderId: 42, ...args }, options)).body;

    const first = await ticket({ title: 'Late' });
    expect(await ticket({ title: 'Late' })).toMatchObject({ replayed: true, result: first.result });
    const reworded = await ticket({ title: 'It is late' });
    expect(reworded).toMatchObject({
      code: 'operation_mismatch',
      operationId: first.operationId,
      operationStatus: 'succeeded',
    });
    expect(reworded.message).toContain(`repeatOf "${first.operationId}"`);
    expect(await gate.rows('tickets')).toHaveLength(1);

    const second = await ticket({ title: 'Late', repeatOf: first.operationId });
    expect(second).toMatchObject({ status: 'succeeded', replayed: false });
    expect(await ticket({ title: 'Late', repeatOf: first.operationId })).toMatchObject({
      replayed: true,
      result: second.result,
    });
    expect(await ticket({ title: 'Reworded', repeatOf: first.operationId })).toMatchObject({
      code: 'operation_mismatch',
      operationId: second.operationId,
    });
    expect(await ticket({ title: 'Guessed', repeatOf: `op_${'0'.repeat(32)}` })).toMatchObject({
      code: 'operation_mismatch',
    });
    expect(await ticket({ title: 'Late' })).toMatchObject({ replayed: true, result: first.result });
    expect((await ticket({ title: 'Late', orderId: 44 })).replayed).toBe(false);
    expect(await gate.rows('tickets')).toHaveLength(3);
  });

  test('racing rewordings make one ticket', async () => {
    const gate = await startShop();
    const options = await optionsFor(gate);
    const answers = await Promise.all(
      Array.from({ length: 24 }, (_, n) => gate.customer.call('create_ticket', { title: `${n % 4}` }, options)),
    );
    expect(await gate.rows('tickets')).toHaveLength(1);
    expect(answers.map(({ body }) => body.code ?? body.status).sort()).toEqual([
      ...Array(18).fill('operation_mismatch'),
      ...Array(6).fill('succeeded'),
    ]);
  });

  test('after a failure, corrected arguments just work', async () => {
    const gate = await startShop();
    const options = await optionsFor(gate);
    const refund = (amountCents) => gate.customer.call('refund_order', { orderId: 44, amountCents }, options);
    expect((await refund(50_000)).body).toMatchObject({ operationStatus: 'failed', next: 'fix_arguments' });
    expect((await refund(5_000)).body.status).toBe('awaiting_approval');
  });

  test.each([
    ['a changed default', z.object({ label: z.string(), size: z.int().default(2) })],
    ['a tightened schema', z.object({ label: z.string().max(2), size: z.int().default(1) })],
    ['a removed field', z.object({ size: z.int().default(1) })],
    ['a new required field', z.object({ label: z.string(), size: z.int().default(1), colour: z.string() })],
  ])('a retry that meets %s still replays', async (_, input) => {
    const subject = (args) => args;
    const before = await startGate(
      projectOf([writer({ subject, input: z.object({ label: z.string(), size: z.int().default(1) }) })]),
    );
    const options = await optionsFor(before);
    const first = await before.customer.call('make', { label: 'long' }, options);
    const keyed = await before.customer.call('make', { label: 'long' }, { key: 'k' });

    const after = await startGate(projectOf([writer({ subject, input })]), { redeploys: before });
    expect((await after.customer.call('make', { label: 'long' }, options)).body).toMatchObject({
      replayed: true,
      result: first.body.result,
    });
    expect((await after.customer.call('make', { label: 'long' }, { key: 'k' })).body).toMatchObject({
      replayed: true,
      result: keyed.body.result,
    });
    expect(await after.rows('things')).toHaveLength(2);
  });
});

test('a new run is a new wish, and a run remembers past the window', async () => {
  const gate = await startShop();
  const ticket = async (run) => (await gate.customer.call('create_ticket', { title: 't' }, { run })).body;
  const run = await gate.openRun();
  const first = await ticket(run);
  expect((await ticket(await gate.openRun())).replayed).toBe(false);
  gate.advance(30 * MINUTE);
  expect((await ticket(run)).operationId).toBe(first.operationId);
  expect(await gate.rows('tickets')).toHaveLength(2);
});

test('with no header, the same call is a new wish 15 minutes after it settled, under a new id', async () => {
  const gate = await startShop();
  const ticket = async () => (await gate.customer.call('create_ticket', { title: 't' })).body;
  const first = await ticket();
  gate.advance(14 * MINUTE);
  expect((await ticket()).replayed).toBe(true);
  gate.advance(MINUTE);
  const second = await ticket();
  expect([second.replayed, second.operationId === first.operationId]).toEqual([false, false]);
});

test('the tool list explains repeatOf on writes alone, and includes get_operation', async () => {
  const { tools } = (await (await startShop()).customer.get('/tools')).body;
  const properties = (name) => tools.find((tool) => tool.name === name).inputSchema.properties;
  expect(properties('create_ticket').repeatOf.description).toMatch(/Leave this out/);
  expect(properties('find_order').repeatOf).toBeUndefined();
  expect(Object.keys(properties('get_operation'))).toEqual(['operationId']);
});
