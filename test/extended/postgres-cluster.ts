import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { vi } from 'vitest';

const DEBIAN = '/usr/lib/postgresql';

function binaries() {
  const [newest] = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => Number(b) - Number(a)) : [];
  return newest ? join(DEBIAN, newest, 'bin') : execFileSync('pg_config', ['--bindir'], { encoding: 'utf8' }).trim();
}

/** A database cannot listen on port 0, so one is borrowed first. */
export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** A throwaway server on loopback, with a self-signed certificate for `localhost`. */
export async function startCluster() {
  const bin = binaries();
  const cwd = mkdtempSync(join(tmpdir(), 'oncegate-postgres-'));
  // PostgreSQL refuses to run as root.
  const id = (flag) => Number(execFileSync('id', [flag, 'postgres']));
  const owner = process.getuid() === 0 ? { uid: id('-u'), gid: id('-g') } : undefined;
  if (owner) chownSync(cwd, owner.uid, owner.gid);
  const run = (program, args) => execFileSync(program, args.split(' '), { cwd, ...owner, stdio: 'pipe' });

  const password = randomUUID();
  writeFileSync(join(cwd, 'password'), password);
  run(join(bin, 'initdb'), '-D data -U postgres -A scram-sha-256 --pwfile password -E UTF8 --no-locale --no-sync');
  run('openssl', 'req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout data/server.key -out data/server.crt');

  const port = await freePort();
  const settings = [`port=${port}`, 'listen_addresses=127.0.0.1', 'unix_socket_directories=', 'ssl=on', 'fsync=off'];
  const args = ['-D', 'data', ...settings.flatMap((setting) => ['-c', setting])];
  const server = spawn(join(bin, 'postgres'), args, { cwd, ...owner, stdio: 'ignore' });
  const exited = once(server, 'exit');
  async function stop() {
    server.kill('SIGINT');
    await exited;
    rmSync(cwd, { recursive: true });
  }
  await vi
    .waitFor(() => run(join(bin, 'pg_isready'), `-h 127.0.0.1 -p ${port} -U postgres`), 60_000)
    .catch((error) => stop().then(() => Promise.reject(error)));
  return { port, password, certificate: readFileSync(join(cwd, 'data/server.crt'), 'utf8'), stop };
}
