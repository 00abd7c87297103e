import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { workflowTool, writeTool } from 'oncegate';
import * as z from 'zod';
import type { Rule } from '../../lambda/model/rule.ts';
import { openEngine } from '../../local/dynamodb/engine.ts';
import { openTestGate } from '../../local/test-gate.ts';
import { interleaved } from '../statistics.ts';
import { NETWORK_MS } from './warm.ts';

// What rules and workflows add. A workflow's functions invoke each other, so these run in the local runtime, in this process.

const shared = {
  description: 'Stores a thing.',
  input: z.object({ amount: z.int() }),
  output: z.object({ id: z.string() }),
  subject: () => null,
};
const make = writeTool({
  ...shared,
  name: 'make',
  run({ amount }, { operationId: id, tx }) {
    tx.put({ TableName: 'things', Item: { id, amount } });
    return { id };
  },
});
const passing = { args: ({ args }: { args: { amount: number } }) => args };
const flow = workflowTool({
  ...shared,
  name: 'flow',
  steps: (list) => list.step('a', make, passing).step('b', make, passing).step('c', make, passing),
  result: ({ results }) => results.c,
});

const TWENTY: Rule[] = Array.from({ length: 20 }, (_, n) => ({
  name: `rule-${n}`,
  tools: ['make'],
  when: `args.amount > ${1_000 + n} && caller.userId != 'owner'`,
  refuse: 'Too much.',
}));
const LIMIT: Rule = {
  name: 'sum',
  tools: ['make'],
  limit: { amount: 'args.amount', per: 'user', max: 1e9, seconds: 3_600 },
};

async function open(rules?: Rule[]) {
  const engine = await openEngine({});
  let requests = 0;
  const project = { tools: [make, flow], tables: { things: { partitionKey: 'id' } }, rules };
  const gate = await openTestGate(project, {
    async dynamodb(...request) {
      requests++;
      await sleep(NETWORK_MS);
      return engine.call(...request);
    },
  });
  const caller = gate.as({ tenant: '3', user: '7' });
  async function time(...tools: string[]) {
    const [began, before] = [performance.now(), requests];
    for (const tool of tools) {
      const { body } = await caller.call(tool, { amount: 1 }, { key: randomUUID() });
      if (body.status !== 'succeeded') throw new Error(body.message);
    }
    return { ms: performance.now() - began, requests: requests - before };
  }
  return { time, close: () => gate.close().then(() => engine.close()) };
}

export async function measureFeatures(rounds: number) {
  const [plain, ruled, limited] = await Promise.all([open(), open(TWENTY), open([LIMIT])]);
  const jobs = {
    plain: () => plain.time('make'),
    rules: () => ruled.time('make'),
    limit: () => limited.time('make'),
    threeCalls: () => plain.time('make', 'make', 'make'),
    workflow: () => plain.time('flow'),
  };
  type Name = keyof typeof jobs;
  // The least, since one call in five seconds also reads the rules.
  const requests: Partial<Record<Name, number>> = {};
  const timed = (name: Name) => async () => {
    const taken = await jobs[name]();
    requests[name] = Math.min(requests[name] ?? taken.requests, taken.requests);
    return taken.ms;
  };
  const names = Object.keys(jobs) as Name[];
  const contenders = Object.fromEntries(names.map((name) => [name, timed(name)])) as Record<
    Name,
    () => Promise<number>
  >;
  await interleaved(rounds, contenders);
  const ms = await interleaved(rounds, contenders);
  await Promise.all([plain.close(), ruled.close(), limited.close()]);
  return { ms, requests };
}
