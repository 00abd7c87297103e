import fc from 'fast-check';
import { Rejected } from 'oncegate';
import { expect, test } from 'vitest';
import { MINUTE, startGate } from '../support/gate.ts';
import { projectOf, writer } from '../support/tools.ts';

const request = fc.record({ label: fc.constantFrom('a', 'b', 'c'), names: fc.option(fc.nat(), { freq: 3 }) });
const move = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.record({
      fresh: fc.array(request, { minLength: 1, maxLength: 3 }),
      late: fc.array(fc.nat(), { maxLength: 2 }),
    }),
  },
  { weight: 1, arbitrary: fc.constant('toggle the business') },
  { weight: 1, arbitrary: fc.constant('let the window lapse') },
);

test('however requests are duplicated, delayed and reordered, none has two effects and a failed one has none', async () => {
  let refusing = false;
  const tool = writer({
    run(_, { tx, operationId, scope }) {
      tx.put({ TableName: 'things', Item: { id: crypto.randomUUID(), operationId, user: scope.userId } });
      if (refusing) throw new Rejected('Not now.');
      return { id: operationId };
    },
  });
  const gate = await startGate(projectOf([tool], { defaultBudget: { calls: 1_000, seconds: 86_400 } }));
  const seen = { repeats: 0, failures: 0, replays: 0, refusals: 0 };
  let users = 0;

  const history = fc.asyncProperty(
    fc.boolean(),
    fc.array(move, { minLength: 4, maxLength: 10 }),
    async (inRun, moves) => {
      const user = `user-${users++}`;
      const caller = gate.as({ tenant: '1', user });
      const options = inRun ? { run: await gate.openRun({}, caller) } : {};
      const sent = [];
      const known = [];
      const operations = new Map();
      let epoch = 0;
      refusing = false;

      async function send(args) {
        const { body } = await caller.call('make', args, options);
        if (body.code === 'operation_mismatch') return seen.refusals++;
        const status = body.operationStatus ?? body.status;
        const name = JSON.stringify([epoch, args]);
        const first = operations.get(name) ?? { id: body.operationId, status, epoch, repeatOf: args.repeatOf };
        expect({ id: body.operationId, status }).toEqual({ id: first.id, status: first.status });
        operations.set(name, first);
        if (body.replayed) seen.replays++;
        else known.unshift(body.operationId);
      }

      for (const each of moves) {
        if (each === 'toggle the business') refusing = !refusing;
        else if (each === 'let the window lapse') {
          gate.advance(16 * MINUTE);
          if (!inRun) epoch++;
        } else {
          const fresh = each.fresh.map(({ label, names }) => ({
            label,
            repeatOf: names === null ? undefined : known[names % 3],
          }));
          sent.push(...fresh);
          await Promise.all([...each.late.map((index) => sent[index % sent.length]), ...fresh].map(send));
        }
      }

      const all = [...operations.values()];
      const successes = all.filter(({ status }) => status === 'succeeded');
      const effects = (await gate.rows('things'))
        .filter((row) => row.user === user)
        .map(({ operationId }) => operationId);
      expect(effects.sort()).toEqual(successes.map(({ id }) => id).sort());
      expect(new Set(all.map(({ id }) => id)).size).toBe(all.length);
      // Knowing one operation, or none, buys at most one success in an epoch.
      expect(new Set(successes.map((each) => `${each.epoch} ${each.repeatOf}`)).size).toBe(successes.length);
      seen.repeats += successes.filter(({ repeatOf }) => repeatOf).length;
      seen.failures += all.length - successes.length;
    },
  );
  await fc.assert(history, { seed: 20_261_225, numRuns: 40 });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(10);
}, 120_000);
