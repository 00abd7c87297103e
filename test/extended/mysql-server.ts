import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { createConnection } from 'mysql2/promise';
import { vi } from 'vitest';
import { freePort } from './postgres-cluster.ts';

/** A throwaway server on loopback, which has run `setup`. Its users have no passwords. */
export async function startMysql(setup) {
  const mysqld = process.env.MYSQLD ?? 'mysqld';
  const folder = mkdtempSync(join(tmpdir(), 'oncegate-mysql-'));
  const common = ['--no-defaults', `--user=${userInfo().username}`, `--datadir=${folder}/data`];
  execFileSync(mysqld, [...common, '--initialize-insecure'], { stdio: 'pipe' });
  const port = await freePort();
  const settings = [`port=${port}`, 'bind-address=127.0.0.1', `socket=${folder}/socket`, 'mysqlx=OFF', 'skip-log-bin'];
  const server = spawn(mysqld, [...common, ...settings.map((each) => `--${each}`)], { stdio: 'ignore' });
  const exited = once(server, 'exit');
  async function stop() {
    server.kill('SIGKILL');
    await exited;
    rmSync(folder, { recursive: true });
  }
  try {
    const connect = () => createConnection({ host: '127.0.0.1', port, user: 'root', multipleStatements: true });
    const root = await vi.waitFor(connect, { timeout: 60_000, interval: 250 });
    await root.query(setup).finally(() => root.end());
  } catch (error) {
    await stop();
    throw error;
  }
  return { port, stop };
}
