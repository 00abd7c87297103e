import { expect, test } from 'vitest';
import { DAY, startShop } from '../support/gate.ts';

const sharded = (indexShards, redeploys) => startShop({ settings: { indexShards } }, { redeploys });

async function prepare(gate, count: number) {
  const ids = [];
  while (ids.length < count)
    ids.push((await gate.customer.post('/tools/create_ticket/prepare', { title: 't' })).body.operationId);
  return ids;
}

async function listed(gate, query: string) {
  const { operations } = (await gate.operator.get(`/operations?all=true&${query}`)).body;
  return operations.map(({ operationId }) => operationId).sort();
}

test('a table adopts more shards with work under way, and nothing is hidden when they are taken away again', async () => {
  const first = await sharded(undefined, undefined);
  const earlier = await prepare(first, 5);
  const raised = await sharded(64, first);
  await raised.sweep();
  const ids = [...earlier, ...(await prepare(raised, 20))].sort();
  for (const key of ['tenantKey', 'openKey', 'dueKey']) {
    const used = (await raised.rows('oncegate')).flatMap((item) => item[key]?.split('#')[1] ?? []).map(Number);
    expect(Math.max(...used)).toBeGreaterThan(15);
  }
  expect(await listed(raised, '')).toEqual(ids);

  const lowered = await sharded(undefined, first);
  for (const query of ['', 'status=prepared', 'status=prepared&order=urgent'])
    expect(await listed(lowered, query)).toEqual(ids);
  lowered.advance(2 * DAY);
  await lowered.sweep();
  expect(await listed(lowered, 'status=cancelled')).toEqual(ids);
});

test('a deploy that is rolled back before any sweep has used no new shard', async () => {
  const first = await sharded(undefined, undefined);
  const ids = (await prepare(await sharded(64, first), 12)).sort();
  first.advance(2 * DAY);
  await first.sweep();
  expect(await listed(first, 'status=cancelled')).toEqual(ids);
});

test.each([8, 100, 512])('%d shards are refused', async (count) => {
  await expect(sharded(count, undefined)).rejects.toThrow(/indexShards/);
});
