import { createRulebook } from '../../lambda/engine/rules/rulebook.ts';
import { createControlHandler } from '../../lambda/entry/control.ts';
import { step } from '../../lambda/entry/extensions/step.ts';
import { webhook } from '../../lambda/entry/extensions/webhook.ts';
import { routeTable, TIMEOUT_SECONDS } from '../../lambda/entry/http/routes.ts';
import { ruleRoutes } from '../../lambda/entry/http/rules.ts';
import { createStatusHandler } from '../../lambda/entry/status.ts';
import { createSweeperHandler } from '../../lambda/entry/sweeper.ts';
import { createToolHandler } from '../../lambda/entry/tool.ts';
import { resolveSettings } from '../../lambda/runtime/settings.ts';
import { matchRoute, proxyEvent } from '../../local/events.ts';
import { storage } from './clients.ts';
import { carry, drawFault, NETWORK_FAULTS } from './network.ts';
import { running, SECOND } from './scheduler.ts';
import { toolsAt } from './tools.ts';

// Lambda and API Gateway, in virtual time, around the handlers that are deployed.

export const RETENTION_DAYS = 2;
/** How far any function's clock may be from the true time. */
export const CLOCK_SKEW = 2 * SECOND;
const GATEWAY_TIMEOUT = 29 * SECOND;

const logAt = (level: string) => (message: string, fields) => {
  const { world, name } = running.getStore();
  world.trace(`${name} ${level}: ${message} ${fields?.error ?? ''}`);
};

function invokeAcrossNetwork(label, ownFaults, signal, serve) {
  const { world, exchange } = running.getStore();
  signal.throwIfAborted();
  const fault = drawFault(world, [...NETWORK_FAULTS, ...ownFaults]);
  return new Promise((resolve, reject) => {
    signal.addEventListener('abort', () => reject(signal.reason));
    // Wrapped, because the scheduler would otherwise hold time still until the function had ended.
    carry(world, { label, fault, serve: () => ({ ended: serve(world, exchange) }) }).then(resolve, reject);
  });
}

const runtime = {
  settings: resolveSettings({ retentionDays: RETENTION_DAYS }),
  storage,
  get rules() {
    return running.getStore().rulebook;
  },
  cursorKey: 'simulation',
  log: { info() {}, warn: logAt('warn'), error: logAt('error') },
  measure() {},
  now: () => running.getStore().world.scheduler.now + running.getStore().skew,
  randomId: () => running.getStore().world.chance.id(),
  sleep: (milliseconds) => running.getStore().world.scheduler.sleep(Math.round(milliseconds)),
  invoker: {
    async request(tool, event, signal) {
      const serve = (world, exchange) => invoke(world, tool, event, exchange);
      const { ended } = await invokeAcrossNetwork(`invoke ${tool}`, [], signal, serve);
      const invocation = running.getStore();
      const response = await new Promise((resolve, reject) => {
        signal.addEventListener('abort', () => reject(signal.reason));
        ended.then((value) => invocation.world.scheduler.after(1, () => resolve(value), invocation));
      });
      if (!response) throw new Error('The function ended without an answer.');
      return response;
    },
    async enqueue(tool, order, signal) {
      await invokeAcrossNetwork(`enqueue ${tool}`, ['duplicate'], signal, (world) => invoke(world, tool, order));
    },
  },
};

function release(version: string) {
  const tools = toolsAt(version);
  const catalog = tools.map(({ entry }) => entry);
  const functions = {
    status: [createStatusHandler(runtime), TIMEOUT_SECONDS.status],
    control: [
      createControlHandler(catalog, runtime, ruleRoutes({ rulebook: createRulebook([]), catalog })),
      TIMEOUT_SECONDS.control,
    ],
    sweeper: [createSweeperHandler(catalog, runtime), TIMEOUT_SECONDS.sweeper],
  };
  for (const tool of tools)
    functions[tool.name] = [createToolHandler(tool, runtime, [step, webhook]), tool.entry.timeoutSeconds];
  return { functions, routes: routeTable(catalog, { rules: true }) };
}

/** Some histories deploy the second while work is under way. */
const RELEASES = { 1: release('1'), 2: release('2') };

/** Runs a function, for `exchange` if an HTTP request caused it. Resolves to nothing if it threw or was killed. */
export function invoke(world, name: string, event, exchange = undefined) {
  const { scheduler, chance } = world;
  const [handler, seconds] = RELEASES[world.version].functions[name];
  const deadline = scheduler.now + seconds * SECOND;
  const skew = chance.between(-CLOCK_SKEW, CLOCK_SKEW);
  if (world.governed && !world.instances.has(name)) world.instances.set(name, { skew, rulebook: createRulebook([]) });
  return new Promise((resolve) => {
    const invocation = {
      world,
      exchange,
      version: world.version,
      startedAt: scheduler.now,
      name: `${name}#${world.tick()}`,
      skew,
      ...world.instances.get(name),
      dead: false,
      stalledFor: 0,
      resumesAt: 0,
      kill() {
        invocation.dead = true;
        resolve(undefined);
      },
      /** Worse than Lambda allows: it wakes past its timeout, believing that it still has time left. */
      stall(duration) {
        invocation.stalledFor += duration;
        invocation.resumesAt = Math.max(invocation.resumesAt, scheduler.now) + duration;
      },
    };
    const timeout = scheduler.after(seconds * SECOND, invocation.kill, invocation);
    const context = { getRemainingTimeInMillis: () => deadline + invocation.stalledFor - scheduler.now };
    const end = (response) => {
      timeout.action = undefined;
      // What it left running goes on only if its environment is thawed for another request.
      if (chance.oneIn(2)) invocation.dead = true;
      resolve(response);
    };
    running.run(invocation, () =>
      handler(event, context).then(end, (error) => {
        world.trace(`${invocation.name} threw ${error}`);
        end(undefined);
      }),
    );
  });
}

/** Sends an HTTP request as `scope`, and keeps it with its answer for the oracle. An answer with no code is the gateway's. */
export async function request(world, sent) {
  const { scheduler } = world;
  const { scope, method = 'POST', path, body, headers = {} } = sent;
  const exchange = { ...sent, method, headers, sentAt: scheduler.now };
  world.exchanges.push(exchange);
  const title = `http#${world.tick()}`;
  world.trace(`${title} ${scope.tenantId}/${scope.userId} ${method} ${path} ${JSON.stringify({ ...headers, body })}`);

  const match = matchRoute(RELEASES[world.version].routes, method, path);
  const http = {
    method,
    url: new URL(path, 'http://127.0.0.1'),
    headers: Object.entries(headers),
    body: Buffer.from(JSON.stringify(body) ?? ''),
  };
  const authorizer = { scope: JSON.stringify(scope), expiresAt: String(scheduler.now / SECOND + 3600) };
  const { target } = match.route;
  const response = await new Promise((resolve) => {
    const timeout = scheduler.after(GATEWAY_TIMEOUT, () => resolve(undefined));
    invoke(world, target.tool ?? target, proxyEvent(http, match, authorizer), exchange).then((value) => {
      timeout.action = undefined;
      resolve(value);
    });
  });
  const answer = response ? { http: response.statusCode, ...JSON.parse(response.body) } : { http: 502 };
  Object.assign(exchange, { answer, answeredAt: scheduler.now });
  const word = answer.code ?? answer.status ?? (response ? 'other' : 'gateway error');
  world.count(`answers: ${word}`);
  if (answer.http >= 400 && (answer.rule || answer.stopId)) world.count(`refusals by ${answer.rule ?? 'a stop'}`);
  if (answer.replayed) world.count('answers that were replays');
  world.trace(`${title} < ${answer.http} ${word} ${answer.operationId ?? ''} ${answer.operationStatus ?? ''}`);
  return answer;
}
