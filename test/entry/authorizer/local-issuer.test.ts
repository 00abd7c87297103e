import { mkdtemp, readdir, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { decodeJwt } from 'jose';
import { expect, it, onTestFinished } from 'vitest';
import { openIssuer } from '../../../local/issuer.ts';
import { authorizerFor, NOW } from './provider.ts';

const now = () => NOW * 1000;

async function folder() {
  const path = await mkdtemp(join(tmpdir(), 'oncegate-issuer-'));
  onTestFinished(() => rm(path, { recursive: true }));
  return path;
}

it('signs 12-hour tokens that the authorizer accepts from this issuer alone', async () => {
  const issuer = await openIssuer({ now });
  const { scopeOfToken } = await authorizerFor(issuer.config('set by the test server'), (response) =>
    response.end(JSON.stringify(issuer.jwks)),
  );
  const who = { tenant: '3', user: '7', roles: ['support'], scopes: ['oncegate:approve'], agent: 'bot' };
  const token = await issuer.token(who);
  expect(decodeJwt(token).exp).toBe(NOW + 12 * 3600);
  expect(await scopeOfToken(token)).toEqual({
    tenantId: '3',
    userId: '7',
    roles: ['support'],
    oauthScopes: ['oncegate:approve'],
    agentId: 'bot',
  });
  expect(issuer.jwks.keys[0]).not.toHaveProperty('d');
  await expect(scopeOfToken(await issuer.token({ ...who, expiresInSeconds: 0 }))).rejects.toThrow('Unauthorized');
  await expect(scopeOfToken(await (await openIssuer({ now })).token(who))).rejects.toThrow('Unauthorized');
});

it('gives racing and later openers one key, readable by its owner alone', async () => {
  const dataDir = join(await folder(), 'new');
  const racing = await Promise.all(Array.from({ length: 8 }, () => openIssuer({ dataDir })));
  const later = await openIssuer({ dataDir });
  for (const issuer of racing) expect(issuer.jwks).toEqual(later.jwks);
  expect(await readdir(dataDir)).toEqual(['signing-key.pem']);
  expect((await stat(join(dataDir, 'signing-key.pem'))).mode & 0o777).toBe(0o600);
});

it('names a damaged key file', async () => {
  const dataDir = await folder();
  await writeFile(join(dataDir, 'signing-key.pem'), 'oops');
  await expect(openIssuer({ dataDir })).rejects.toThrow(/signing-key\.pem is not a signing key/);
});
