import { expect, test } from 'vitest';
import { startShop } from '../support/gate.ts';
import { goTo, openAt, openConsole, picture, press, see } from './console-browser.ts';

test('a workflow whose undo failed shows its steps, and an operator lets the rest roll back', async () => {
  const gate = await startShop();
  gate.stripe.fault({ type: 'pending' });
  gate.stripe.fault({ type: 'status', status: 400 });
  await gate.customer.call('replace_item', { orderId: 42, sku: 'PIANO' });
  const page = await openAt(gate, 'review');
  await see(page, 'undo fee');
  await picture(page, 'workflow');
  await page.getByLabel('fee does not stand').check();
  await page.getByLabel('Note').fill('Paid back by hand.');
  await press(page, 'Resolve the step');
  await see(page, 'It failed, and nothing of it stands.');
  expect((await gate.customer.call('check_stock', { sku: 'PIANO' })).body.result.available).toBe(100);
});

test('a reversal has a queue of its own until it is acknowledged', async () => {
  const gate = await startShop();
  const { operationId, approval } = (await gate.customer.call('refund_order', { orderId: 42, amountCents: 100 })).body;
  const { result } = (await gate.approver.post(`/operations/${operationId}/approve`, { digest: approval.digest })).body;
  await gate.stripe.reverse(result.refundId);
  const page = await openConsole(gate);
  await goTo(page, 'Reversals');
  await page.getByLabel('What was done about it').fill('Paid by cheque.');
  await picture(page, 'reversal');
  await press(page, 'Acknowledge');
  await see(page, 'You acknowledged it');
});
