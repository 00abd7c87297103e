import { expect, test } from 'vitest';
import { startShop } from '../support/gate.ts';

test("a call to a made-up tool keeps the model's round, in the audit and in the budget", async () => {
  const gate = await startShop();
  const run = await gate.openRun();
  await gate.customer.call('delete_order', {}, { run, step: 1 });
  expect((await gate.customer.get(`/runs/${run}`)).body).toMatchObject({
    used: { calls: 1, steps: 1 },
    steps: [{ tool: 'delete_order', step: 1, code: 'not_found' }],
  });
});
