import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { createClient } from 'oncegate/client';
import { expect, onTestFinished, test } from 'vitest';
import { freePort } from '../extended/postgres-cluster.ts';
import { SECRET, startReceiver } from '../support/receiver.ts';

const CLI = ['--import', 'tsx', 'local/cli/main.ts'];
const cli = (...args) => promisify(execFile)(process.execPath, [...CLI, ...args]).then(({ stdout }) => stdout);

test('a local server notifies, and its audit is exported beside it and after it was killed, and verified offline', async () => {
  const data = mkdtempSync(join(tmpdir(), 'oncegate-audit-'));
  const [receiver, port] = await Promise.all([startReceiver(), freePort()]);
  const flags = [
    'dev',
    '--no-reload',
    '--project',
    'examples/shop/project.ts',
    '--data',
    data,
    '--port',
    port,
    '--notify',
    receiver.url,
  ];
  const server = spawn(process.execPath, [...CLI, ...flags], {
    env: { ...process.env, ONCEGATE_NOTIFY_SECRET: SECRET },
  });
  onTestFinished(async () => {
    server.kill('SIGKILL');
    await receiver.close();
    rmSync(data, { recursive: true });
  });
  await once(server.stdout, 'data');
  expect(Object.keys(JSON.parse(readFileSync(join(data, 'stand-ins.json'), 'utf8')))).toEqual([
    'stripe',
    'sns',
    'carrier',
  ]);
  const client = createClient({
    url: `http://127.0.0.1:${port}`,
    token: await cli('token', '--data', data, '--tenant', '3', '--user', '7'),
  });
  const [out, key] = [join(data, 'audit.jsonl'), join(data, 'public.pem')];
  const exported = () => cli('audit', 'export', '--data', data, '--tenant', '3', '--out', out);

  await client.call('refund_order', { orderId: 42, amountCents: 100 });
  await exported();
  expect(readFileSync(out, 'utf8')).toContain('awaiting_approval');
  await expect.poll(() => receiver.received, { timeout: 20_000 }).toMatchObject([{ type: 'operation.needs_approval' }]);

  await client.call('create_ticket', { title: 'The last words' });
  server.kill('SIGKILL');
  await once(server, 'exit');
  await exported();
  writeFileSync(key, await cli('audit', 'key', '--data', data));
  expect(await cli('audit', 'verify', out, '--key', key)).toMatch(/^Verified \d entries of tenant 3.* number 2,/);
  writeFileSync(out, readFileSync(out, 'utf8').replace('The last words', 'Other words'));
  await expect(cli('audit', 'verify', out, '--key', key)).rejects.toMatchObject({
    code: 1,
    stderr: expect.stringContaining('content has been changed'),
  });
});
