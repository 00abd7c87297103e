import { agent, INTENTS, replayOldRequests, USERS } from './agents.ts';
import { seeded } from './chance.ts';
import { storage } from './clients.ts';
import { DATABASE_FAULTS, Database } from './database.ts';
import { redeploy, removeFor, reshard, upgrade } from './deploys.ts';
import { govern } from './governor.ts';
import { invoke, RETENTION_DAYS } from './lambda.ts';
import { NETWORK_FAULTS } from './network.ts';
import { judge } from './oracle.ts';
import { PROVIDER_FAULTS, Provider } from './provider.ts';
import { browse, listAtRest } from './readers.ts';
import { release01 } from './releases.ts';
import { DAY, EPOCH, running, Scheduler } from './scheduler.ts';
import { attend } from './staff.ts';
import { OPENING_BALANCE, ownerOf, TOOL_FAULTS, TOOL_NAMES } from './tools.ts';

const FAULTS = [...NETWORK_FAULTS, ...DATABASE_FAULTS, ...PROVIDER_FAULTS, ...TOOL_FAULTS];

/** Everything that happens in one history, as the oracle will need it. */
class World {
  scheduler = new Scheduler();
  provider = new Provider(this);
  calm = false;
  version = '1';
  /** The tool that is not deployed just now. */
  removed = undefined;
  /** A copy, since the product keeps by it what an instance has learned. */
  storage = { ...storage };
  listings = [];
  exchanges = [];
  commits = [];
  /** Each operation's last commit. */
  latest = new Map();
  termsChanges = [];
  /** The steps that operators have undone by hand, as `ID STEP`. */
  undoneByHand = new Set();
  /** Each tenant's policy and stops, as they were really stored. */
  ruleChanges = [];
  /** Where a history has rules, each function has one warm instance, with its own clock and its own copy of them. */
  instances = new Map();
  lines = [];
  counts = {};
  errors = [];
  #ticks = 0;

  constructor(seed: number) {
    const chance = seeded(seed);
    this.chance = chance;
    this.wholeSdk = seed % 10 === 0;
    this.governed = seed % 3 === 0;
    this.lists = seed % 7 === 0;
    this.upgrade = release01 && !this.governed && seed % 4 === 1 ? 'before' : undefined;
    this.mcp = !this.upgrade && chance.oneIn(8);
    // Each history has only some kinds of fault. A few kinds at a high rate reach states that an even mix does not.
    const rarity = chance.pick([1, 2, 2, 5]);
    this.weather = { oneCallIn: chance.pick([2, 4, 4, 8, 8, 25]), faults: FAULTS.filter(() => chance.oneIn(rarity)) };
  }

  invoke(name: string, event, exchange) {
    return invoke(this, name, event, exchange);
  }

  /** Orders events that share a millisecond. */
  tick() {
    return ++this.#ticks;
  }

  trace(line: string) {
    this.lines.push(`${((this.scheduler.now - EPOCH) / 1000).toFixed(3).padStart(12)} ${line}`);
  }

  count(name: string) {
    this.counts[name] = (this.counts[name] ?? 0) + 1;
  }

  spawn(actor: Promise<unknown>) {
    return actor.catch((error) => this.errors.push(error));
  }

  rulesStored(tenantId: string, { rules, stops }) {
    const before = this.ruleChanges.findLast((each) => each.tenantId === tenantId);
    const names = rules?.map(({ name }) => name) ?? before?.names ?? [];
    this.ruleChanges.push({ tenantId, at: this.scheduler.now, names, stops: stops ?? before?.stops ?? [] });
    this.count(`changes of ${rules ? 'policy' : 'stops'}`);
    this.trace(`tenant ${tenantId} now has ${JSON.stringify(rules ? names : stops)}`);
  }

  committed(written) {
    const { record, invocation } = written;
    const before = this.latest.get(record.id)?.record;
    const commit = { ...written, before, at: this.scheduler.now, order: this.tick() };
    this.commits.push(commit);
    this.latest.set(record.id, commit);
    this.trace(
      `${invocation.name} COMMITS ${record.id} ${record.status} ${record.effect ? `fence ${record.effect.fence}, exposure ${record.effect.exposure}` : ''}`,
    );
    if (record.status !== before?.status) this.count(`transitions: ${before?.status ?? 'new'} > ${record.status}`);
    if (!before) this.count(`operations by intent: ${record.via}`);
    if (record.reversal && !before?.reversal) this.count('reversals');
    if (record.flow && record.status !== before?.status) this.count(`workflows: ${record.status}`);
    if (!before && !record.parent && invocation.exchange.body.repeatOf) this.count('operations with repeatOf');
    if (before?.effect?.attemptId && record.effect?.attemptId && record.effect.fence > before.effect.fence) {
      this.count('leases taken over');
    }
    if (before && record.history.at(-1).fence < before.effect?.fence) this.count('evidence from a fenced-out worker');
    running.run(undefined, () => attend(this, commit));
  }
}

async function expireEverything({ scheduler, database }) {
  await scheduler.sleep((RETENTION_DAYS + 2) * DAY);
  return scheduler.atomically(() => database.deleteExpired());
}

/** Plays the history that `seed` stands for, and judges it. The same seed always gives the same trace. */
export async function playHistory(seed: number) {
  const world = new World(seed);
  const { chance, scheduler } = world;
  // Lambda ends a function that leaves a rejection unhandled.
  const unhandled = [];
  const noteUnhandled = (error) => {
    world.trace(`unhandled: ${error}`);
    unhandled.push(`fault: a rejection was left unhandled: ${error}`);
  };
  process.on('unhandledRejection', noteUnhandled);
  const database = await Database.open(world);
  world.database = database;
  for (const user of USERS) {
    await database.put('accounts', { owner: ownerOf(user), balance: OPENING_BALANCE, held: 0, terms: 0 });
  }

  const some = (choices, count: number) => Array.from({ length: count }, () => chance.pick(choices));
  // An upgrade begins with the tools that release 0.1 could have.
  const names = world.upgrade
    ? TOOL_NAMES.filter((name) => name !== 'flow' && name !== 'hooked')
    : [...TOOL_NAMES, 'flow', 'hooked'];
  const cast = {
    users: some(USERS, chance.between(1, 3)),
    tools: some(names, chance.pick([1, 1, 2])),
    intents: some(INTENTS, chance.between(1, 3)),
  };
  if (!world.upgrade && chance.oneIn(12)) world.spawn(reshard(world));
  const ready = Promise.resolve(world.governed && world.spawn(govern(world, cast)));
  const agents = Array.from({ length: chance.between(2, 4) }, () => world.spawn(ready.then(() => agent(world, cast))));
  if (world.upgrade) world.spawn(upgrade(world));
  else if (chance.oneIn(8)) world.spawn(redeploy(world));
  else if (!world.governed && chance.oneIn(7)) world.spawn(removeFor(world, cast.tools[0]));
  if (world.lists) world.spawn(browse(world, cast.users));
  // Recovery meets faults too, so they last for a while after the agents have gone.
  const stormy = Promise.all(agents).then(() => scheduler.sleep(chance.pick([0, DAY / 100, DAY / 10])));
  world.spawn(stormy.then(() => Object.assign(world, { calm: true })));

  let ended = await scheduler.drain();
  if (world.lists) world.spawn(listAtRest(world, cast.users));
  ended &&= await scheduler.drain();
  const leftovers = [];
  for (const afterwards of [() => replayOldRequests(world), (kept) => leftovers.push(...kept)]) {
    world.spawn(expireEverything(world).then(afterwards));
    ended &&= await scheduler.drain();
  }
  const tables = { accounts: await database.scan('accounts'), rows: await database.scan('rows'), leftovers };
  await database.engine.close();
  process.off('unhandledRejection', noteUnhandled);
  if (world.errors.length > 0) throw world.errors[0];

  const violations = ended ? judge(world, tables) : ['stuck: the history never comes to rest'];
  return { seed, violations: [...violations, ...unhandled], counts: world.counts, trace: world.lines };
}
