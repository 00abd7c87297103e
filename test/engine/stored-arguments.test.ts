import { expect, test, vi } from 'vitest';
import * as z from 'zod';
import { startGate } from '../support/gate.ts';
import { projectOf, sender, writer } from '../support/tools.ts';

const approval = { preview: () => ({ summary: 'Pay' }) };
const input = z.object({ amount: z.int() });
const renamed = z.object({ amountCents: z.int() });
const migrate = ({ amount }) => ({ amountCents: amount });

async function approveAfter(before, after) {
  const old = await startGate(projectOf([writer({ approval, input, ...before })]));
  const asked = (await old.customer.call('make', { amount: 5000 })).body;
  const gate = await startGate(projectOf([writer({ approval, ...after })]), { redeploys: old });
  const path = `/operations/${asked.operationId}/approve`;
  const { body } = await gate.approver.post(path, { digest: asked.approval.digest });
  return { body, rows: await gate.rows('things') };
}

test.each([
  ['a field is renamed', renamed],
  ['a field is renamed, and optional', renamed.partial()],
  ['a limit is added', z.object({ amount: z.int().max(100) })],
  ['a refinement is added', input.refine(({ amount }) => amount < 100)],
  ['a type changes', z.object({ amount: z.string() })],
  ['a required field is added', input.extend({ currency: z.string() })],
])('approved work does not start once %s', async (_, input) => {
  const { body, rows } = await approveAfter({}, { input });
  expect(body).toMatchObject({ code: 'cancelled', message: expect.stringMatching(/no longer fit/) });
  expect(rows).toEqual([]);
});

test('a transform is judged by what it was given', async () => {
  const dollars = (most) =>
    z.object({
      amount: z
        .int()
        .max(most)
        .transform((cents) => `$${cents / 100}`),
    });
  expect((await approveAfter({ input: dollars(5000) }, { input: dollars(5000) })).rows).toMatchObject([
    { amount: '$50' },
  ]);
  expect((await approveAfter({ input: dollars(5000) }, { input: dollars(100) })).rows).toEqual([]);
});

test('a new field gets its default, and an old one keeps what the approver saw', async () => {
  const { rows } = await approveAfter(
    { input: input.extend({ speed: z.string().default('slow') }) },
    { input: input.extend({ speed: z.string().default('fast'), currency: z.string().default('usd') }) },
  );
  expect(rows).toMatchObject([{ amount: 5000, speed: 'slow', currency: 'usd' }]);
});

test('a tool can migrate old arguments, into ones that fit', async () => {
  expect((await approveAfter({}, { input: renamed, migrate })).rows).toMatchObject([{ amountCents: 5000 }]);
  expect((await approveAfter({}, { input: renamed, migrate: () => ({}) })).rows).toEqual([]);
});

test('prepared work that no longer fits is cancelled', async () => {
  const old = await startGate(projectOf([writer({ input })]));
  const { operationId } = (await old.customer.post('/tools/make/prepare', { amount: 5000 })).body;
  const gate = await startGate(projectOf([writer({ input: z.object({ amount: z.int().max(100) }) })]), {
    redeploys: old,
  });
  expect((await gate.customer.call('make', { amount: 5000 }, { operation: operationId })).body.code).toBe('cancelled');
  expect(await gate.rows('things')).toEqual([]);
});

test.each([
  ['is not sent again, but left to a person', { input: renamed }, 'needs_review', []],
  ['is sent again once migrated', { input: renamed, migrate }, 'succeeded', [{ amountCents: 5000 }]],
  [
    'is still looked up if it is only past a new limit',
    {
      input: z.object({ amount: z.int().max(100) }),
      lookup: vi
        .fn()
        .mockReturnValueOnce({ status: 'unknown' })
        .mockReturnValue({ status: 'succeeded', result: { id: 'a' } }),
    },
    'succeeded',
    [],
  ],
])('started work that no longer fits %s', async (_, after, status, sent) => {
  const provider = { keyLifetimeSeconds: 86_400 };
  const old = await startGate(projectOf([sender({ input, provider, send: () => ({ status: 'unknown' }) })]));
  const { operationId } = (await old.customer.call('send', { amount: 5000 })).body;
  const send = vi.fn(() => ({ status: 'succeeded', result: { id: 'a' } }));
  const gate = await startGate(projectOf([sender({ provider, send, ...after })]), { redeploys: old });
  await gate.drain(3);
  expect((await gate.customer.get(`/operations/${operationId}`)).body.status).toBe(status);
  expect(send.mock.calls.map(([args]) => args)).toEqual(sent);
});

test('a prepared operation keeps within the bindings of the run that executes it', async () => {
  const gate = await startGate(projectOf([writer({ run: (_, { bindings }) => ({ id: JSON.stringify(bindings) }) })]));
  const inRun = async (bindings) => ({ run: await gate.openRun({ bindings }) });
  const { operationId: operation } = (await gate.customer.post('/tools/make/prepare', {}, await inRun({ task: 1 })))
    .body;
  const execute = async (bindings) =>
    (await gate.customer.call('make', {}, { operation, ...(await inRun(bindings)) })).body;
  expect(await execute({ task: 2 })).toMatchObject({ code: 'forbidden' });
  expect((await execute({ order: 42 })).result.id).toBe('{"task":1,"order":42}');
});
