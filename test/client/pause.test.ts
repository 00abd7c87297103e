import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { createClient } from 'oncegate/client';
import { describe, expect, test } from 'vitest';
import { CUSTOMER, HOUR, startShop } from '../support/gate.ts';
import { frameworks } from './frameworks.ts';

const rules = [{ name: 'sure', tools: ['create_ticket'], when: "args.title != 'Small'", confirm: true }];

describe.each(Object.entries(frameworks))('%s, with pause', (name, framework) => {
  async function start() {
    const gate = await startShop({ rules });
    const paused = [];
    const tools = async () => {
      const run = await createClient({ url: gate.url, token: () => gate.token(CUSTOMER) }).openRun({
        requestId: 'request',
      });
      return framework.tools(run, { pause: (each) => paused.push(each) });
    };
    const user = createClient({
      url: gate.url,
      token: () => gate.token({ ...CUSTOMER, scopes: ['oncegate:confirm'] }),
    });
    return { gate, paused, tools, user };
  }

  test('asks, pauses, and goes on with the real outcome in another process, hours later and twice', async () => {
    const { gate, paused, tools, user } = await start();
    const saved = await framework.pause(await tools(), [['create_ticket', { title: 'Late' }]], true);
    const [{ operationId, approval }] = paused;
    expect(approval.url).toBe(`${gate.url}/confirm#${operationId}`);

    // The framework's own yes is in what was saved.
    const early = await framework.resume(await tools(), saved, true);
    expect(early.told.map(({ status }) => status)).toEqual(name === 'LangChain' ? [] : ['awaiting_approval']);
    expect(await gate.rows('tickets')).toEqual([]);

    gate.advance(3 * HOUR);
    const { result } = await user.approve(operationId, { digest: approval.digest });
    const host = promisify(execFile)(process.execPath, ['--import', 'tsx', 'test/client/resume-host.ts']);
    host.child.stdin.end(JSON.stringify({ name, url: gate.url, token: await gate.token(CUSTOMER), saved }));
    const outcome = [{ status: 'succeeded', operationId, result }];
    expect(JSON.parse((await host).stdout)).toMatchObject(outcome);
    expect((await framework.resume(await tools(), saved, true)).told).toMatchObject(outcome);
    expect(await gate.rows('tickets')).toHaveLength(1);
  });

  test('tells the model when the user declined', async () => {
    const { paused, tools, user } = await start();
    const saved = await framework.pause(await tools(), [['create_ticket', { title: 'Late' }]], true);
    await user.deny(paused[0].operationId);
    expect((await framework.resume(await tools(), saved, true)).told).toMatchObject([{ status: 'cancelled' }]);
  });

  test('makes a call that needs nobody once, and does not pause', async () => {
    const { paused, tools } = await start();
    const { told } = await framework.play(await tools(), [['create_ticket', { title: 'Small' }]]);
    expect([told, paused]).toMatchObject([[{ status: 'succeeded', replayed: false }], []]);
  });
});
