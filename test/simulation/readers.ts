import { request } from './lambda.ts';
import { MINUTE, SECOND } from './scheduler.ts';

// People who list operations: in the storm, and once more when all is at rest.

const auditorOf = ({ tenantId }) => ({ tenantId, userId: 'auditor', roles: [], oauthScopes: ['oncegate:operate'] });

/** Follows the cursors of a user's own listing, or of their tenant's. */
async function readAll(world, user, whole: boolean) {
  const scope = whole ? auditorOf(user) : user;
  const listing = { scope, whole, settled: world.atRest, at: world.scheduler.now, operations: [] };
  world.listings.push(listing);
  world.count('listings');
  const query = new URLSearchParams({ limit: world.chance.pick(['1', '2', '50']), all: String(whole) });
  for (;;) {
    const { operations = [], cursor } = await request(world, { scope, method: 'GET', path: `/operations?${query}` });
    listing.operations.push(...operations);
    if (!cursor) return;
    query.set('cursor', cursor);
  }
}

export async function browse(world, users) {
  const { chance, scheduler } = world;
  await scheduler.sleep(chance.between(0, chance.pick([SECOND, 5 * MINUTE])));
  await readAll(world, chance.pick(users), chance.oneIn(2));
}

export async function listAtRest(world, [user]) {
  await world.scheduler.sleep(SECOND);
  world.atRest = true;
  for (const whole of [false, true]) await readAll(world, user, whole);
}
