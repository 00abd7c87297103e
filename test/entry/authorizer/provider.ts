import { once } from 'node:events';
import { createServer } from 'node:http';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { onTestFinished } from 'vitest';
import { createAuthorizer } from '../../../lambda/entry/authorizer/handler.ts';

export const NOW = 1_800_000_000;
export const STAGE = 'arn:aws:execute-api:eu-west-1:111111111111:api123/prod';

const pair = await generateKeyPair('RS256');
export const jwks = { keys: [{ ...(await exportJWK(pair.publicKey)), kid: 'k1' }] };

export function sign(claims, header = {}, key = pair.privateKey) {
  return new SignJWT({ exp: NOW + 60, ...claims }).setProtectedHeader({ alg: 'RS256', kid: 'k1', ...header }).sign(key);
}

/** An authorizer for `config`, with its JWKS URL pointed at a loopback server that answers with `respond`. */
export async function authorizerFor(config, respond = (response) => response.end(JSON.stringify(jwks))) {
  const server = createServer((_, response) => respond(response)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());

  const clock = { seconds: NOW };
  const logged = [];
  const record = (level) => (message, fields) => logged.push({ level, message, ...fields });
  const handler = createAuthorizer({
    issuer: JSON.parse(JSON.stringify({ ...config, jwksUrl: `http://127.0.0.1:${server.address().port}/keys` })),
    now: () => clock.seconds * 1000,
    log: { warn: record('warn'), error: record('error') },
  });
  const header = (authorizationToken) =>
    handler({ type: 'TOKEN', authorizationToken, methodArn: `${STAGE}/POST/tools/find_order` });
  const scopeOfToken = async (token) => JSON.parse((await header(`Bearer ${token}`)).context.scope);
  const scopeOf = async (claims) => scopeOfToken(await sign({ iss: config.issuer, ...claims }));
  return { header, scopeOfToken, scopeOf, logged, clock };
}
