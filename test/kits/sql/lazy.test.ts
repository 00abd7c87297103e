import { expect, test, vi } from 'vitest';
import { startShop } from '../../support/gate.ts';

const loaded = vi.hoisted(() => []);
vi.mock('libpg-query', (original) => loaded.push('parser') && original());
vi.mock('pg', (original) => loaded.push('pg') && original());
vi.mock('node:worker_threads', async (original) => ({
  ...(await original()),
  Worker: vi.fn(function start() {
    loaded.push('PGlite');
  }),
}));

test('the shop loads the parser at the first query, and starts no database for one that it refuses', async () => {
  const { customer } = await startShop();
  expect((await customer.call('find_order', { orderId: 42 })).status).toBe(200);
  expect(loaded).toEqual([]);
  expect((await customer.call('execute_sql', { sql: 'DELETE FROM orders' })).status).toBe(400);
  expect(loaded).toEqual(['parser']);
});
