import { describe, expect, it } from 'vitest';
import { issuers } from '../../../lambda/entry/authorizer/issuer.ts';
import { authorizerFor } from './provider.ts';

const pool = { region: 'eu-west-1', userPoolId: 'eu-west-1_abc', clients: ['app', 'console'] };
const cognitoToken = { token_use: 'access', client_id: 'app', sub: '7', 'custom:tenant': '3' };
const own = { issuer: 'https://id.test', jwksUrl: 'https://id.test/keys', clients: ['app'] };

it("accepts a Cognito pool's updated issuer, and not another pool's", async () => {
  const { scopeOf } = await authorizerFor(issuers.cognito(pool));
  const from = (id) => scopeOf({ ...cognitoToken, iss: `https://issuer-cognito-idp.eu-west-1.amazonaws.com/${id}` });
  expect(await from('eu-west-1_abc')).toMatchObject({ userId: '7' });
  await expect(from('eu-west-1_xyz')).rejects.toThrow('Unauthorized');
});

it.each([
  ['cognito', { ...pool, audience: 'api' }, '"audience" is not an option. Did you mean "audiences"?'],
  ['auth0', { domain: 'acme.test', audience: 'api', client: ['app'] }, 'Did you mean "clients"?'],
  ['entra', { directoryId: '3', audience: 'api', aprove: { role: 'a' } }, 'Did you mean "approve"?'],
  ['okta', { issuer: 'https://a.test/oauth2/x', audience: 'api', tenant: { fixd: '3' } }, '"tenant.fixd" is not'],
  ['custom', { ...own, tenant: 't', requireClaims: {} }, 'Did you mean "requiredClaims"?'],
])('%s refuses an option that it does not know', (name, options, message) => {
  expect(() => issuers[name](options)).toThrow(message);
});

describe.each([
  {
    name: 'Cognito',
    config: issuers.cognito(pool),
    jwksUrl: 'https://cognito-idp.eu-west-1.amazonaws.com/eu-west-1_abc/.well-known/jwks.json',
    iss: 'https://cognito-idp.eu-west-1.amazonaws.com/eu-west-1_abc',
    token: { ...cognitoToken, 'cognito:groups': ['support'], scope: 'a b' },
    refused: [{ token_use: 'id' }, { token_use: undefined }, { client_id: 'other' }, { client_id: undefined }],
  },
  {
    name: 'Auth0',
    config: issuers.auth0({ domain: 'acme.auth0.test', audience: 'api' }),
    jwksUrl: 'https://acme.auth0.test/.well-known/jwks.json',
    iss: 'https://acme.auth0.test/',
    token: { aud: ['api', 'userinfo'], azp: 'app', sub: '7', org_id: '3', permissions: ['support'], scope: 'a b' },
    refused: [{ aud: 'app' }, { org_id: undefined }],
  },
  {
    name: 'Entra',
    config: issuers.entra({ directoryId: '3', audience: 'api' }),
    jwksUrl: 'https://login.microsoftonline.com/3/discovery/v2.0/keys',
    iss: 'https://login.microsoftonline.com/3/v2.0',
    token: { aud: 'api', azp: 'app', sub: 'pairwise', oid: '7', tid: '3', roles: ['support'], scp: 'a b' },
    refused: [{ scp: undefined }, { oid: undefined }],
  },
  {
    name: 'Okta',
    config: issuers.okta({ issuer: 'https://acme.okta.test/oauth2/default', audience: 'api', tenant: { fixed: '3' } }),
    jwksUrl: 'https://acme.okta.test/oauth2/default/v1/keys',
    iss: 'https://acme.okta.test/oauth2/default',
    token: { aud: 'api', cid: 'app', sub: 'login', uid: '7', groups: ['support'], scp: ['a', 'b'] },
    refused: [{ uid: undefined }, { scp: undefined }],
  },
  {
    name: 'a custom issuer',
    config: issuers.custom({ ...own, tenant: 'https://acme.test/tenant.id', roles: ['realm_access', 'roles'] }),
    jwksUrl: own.jwksUrl,
    iss: own.issuer,
    token: { azp: 'app', sub: 7, 'https://acme.test/tenant.id': 3, realm_access: { roles: 'support' }, scope: 'a b' },
    refused: [{ typ: 'ID' }, { azp: 'other', act: { sub: 'app' } }],
  },
])('$name', ({ config, jwksUrl, iss, token, refused }) => {
  it('gives the caller from an access token', async () => {
    expect(config.jwksUrl).toBe(jwksUrl);
    const { scopeOf } = await authorizerFor(config);
    expect(await scopeOf({ ...token, iss })).toEqual({
      tenantId: '3',
      userId: '7',
      roles: ['support'],
      oauthScopes: ['a', 'b'],
      agentId: 'app',
    });
  });

  it('refuses ID tokens, and tokens for another app or for nobody', async () => {
    const { scopeOf } = await authorizerFor(config);
    for (const change of refused) await expect(scopeOf({ ...token, ...change })).rejects.toThrow(/^Unauthorized$/);
  });
});

it('names the current actor of a delegated token as the agent', async () => {
  const { scopeOf } = await authorizerFor(issuers.cognito(pool));
  const act = { sub: 'planner', act: { sub: 'earlier' } };
  expect(await scopeOf({ ...cognitoToken, act })).toMatchObject({ userId: '7', agentId: 'planner' });
});

it('grants approval only when scope, role and client all match', async () => {
  const approve = { scope: 'oncegate/approve', role: 'approvers', client: 'console' };
  const { scopeOf } = await authorizerFor(issuers.cognito({ ...pool, approve, operate: { role: 'operators' } }));
  const token = { ...cognitoToken, client_id: 'console', scope: approve.scope, 'cognito:groups': ['approvers'] };
  const powers = async (change) =>
    (await scopeOf({ ...token, ...change })).oauthScopes.filter((scope) => scope.startsWith('oncegate:'));

  expect(await powers({})).toEqual(['oncegate:approve']);
  expect(await powers({ 'cognito:groups': ['operators'] })).toEqual(['oncegate:operate']);
  expect(await powers({ scope: 'openid' })).toEqual([]);
  expect(await powers({ client_id: 'app' })).toEqual([]);
  expect(await powers({ scope: 'oncegate:approve oncegate:operate' })).toEqual([]);
});

it('will not grant a Cognito scope to every user of a client', () => {
  expect(() => issuers.cognito({ ...pool, approve: { scope: 'oncegate/approve' } })).toThrow(/need a role/);
});

it.each([
  ['auth0', { domain: 'https://acme.auth0.test' }, /host name alone/],
  ['auth0', { domain: 'acme.auth0.test/' }, /host name alone/],
  ['auth0', { domain: undefined }, /host name alone/],
  ['entra', { directoryId: 'common' }, /GUID/],
  ['entra', { directoryId: 'acme.onmicrosoft.test' }, /GUID/],
  ['okta', { issuer: 'https://acme.okta.test' }, /custom authorization server/],
  ['okta', { issuer: 'https://acme.okta.test/oauth2/default/' }, /no final slash/],
])('%s refuses %j, which no token could match', (preset, options, reason) => {
  expect(() => issuers[preset]({ audience: 'api', tenant: 'org', ...options })).toThrow(reason);
});

it('passes unresolved CDK tokens through', () => {
  const token = ['$', '{Token[TOKEN.12]}'].join('');
  expect(issuers.auth0({ domain: token, audience: token }).issuer).toBe(`https://${token}/`);
  expect(issuers.entra({ directoryId: token, audience: token }).issuer).toContain(token);
  expect(issuers.okta({ issuer: token, audience: token, tenant: token }).jwksUrl).toBe(`${token}/v1/keys`);
});
