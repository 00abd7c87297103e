import type { JWTPayload } from 'jose';
import { APPROVE_SCOPE, CONFIRM_SCOPE, OPERATE_SCOPE, type Scope } from '../../model/scope.ts';
import type { Claim, IssuerConfig } from './issuer.ts';

/** The token is at fault. The message is for the log, and holds nothing from the token. */
export class BadToken extends Error {}

/** The issuer of development and tests, whose tokens mean what they say. Not a URL, so that they outlive a change of port. */
export const LOCAL_ISSUER = 'urn:oncegate:local';

// Ids become parts of DynamoDB keys, which are limited in bytes.
const MAX_ID_BYTES = 200;

/** Reads the caller out of a token whose signature, issuer, audience and expiry have been verified. */
export function scopeFromClaims(config: IssuerConfig, payload: JWTPayload): Scope {
  const { claims } = config;
  for (const [name, wanted] of Object.entries(config.requiredClaims ?? {})) {
    const value = claim(payload, name);
    if (wanted === true ? value === undefined : value !== wanted) throw new BadToken(`unexpected "${name}" claim`);
  }
  if (payload.token_use === 'id' || payload.typ === 'ID' || 'at_hash' in payload || 'c_hash' in payload) {
    throw new BadToken('an ID token, not an access token');
  }

  const client = id(claims.agent ? claim(payload, claims.agent) : (payload.client_id ?? payload.azp));
  if (config.clients && !(client && config.clients.includes(client))) throw new BadToken('client not accepted');

  const { tenant } = claims;
  const tenantId = id(typeof tenant === 'object' && 'fixed' in tenant ? tenant.fixed : claim(payload, tenant));
  const userId = id(claim(payload, claims.user));
  if (!tenantId || !userId) {
    throw new BadToken(`no ${tenantId ? 'user' : 'tenant'} id of 1 to ${MAX_ID_BYTES} bytes`);
  }

  const roles = strings(claim(payload, claims.roles));
  const issued = strings(claim(payload, claims.scopes)).flatMap((scopes) => scopes.split(' ').filter(Boolean));
  const oauthScopes = new Set(issued);
  for (const [power, grant] of [
    [APPROVE_SCOPE, config.approve],
    [OPERATE_SCOPE, config.operate],
  ] as const) {
    if (!grant) continue;
    const holds =
      (!grant.scope || issued.includes(grant.scope)) &&
      (!grant.role || roles.includes(grant.role)) &&
      (!grant.client || grant.client === client);
    // A grant is the only way in: a scope that merely has the product's name must not get round it.
    if (holds) oauthScopes.add(power);
    else oauthScopes.delete(power);
  }

  const { confirm } = config;
  // A token that an agent got by exchange may still name the client of the one that it was exchanged for.
  const named = confirm?.clients.includes(client ?? '') && payload.act === undefined;
  if (named && (!confirm?.scope || issued.includes(confirm.scope))) oauthScopes.add(CONFIRM_SCOPE);
  else if (config.issuer !== LOCAL_ISSUER) oauthScopes.delete(CONFIRM_SCOPE);

  // RFC 8693: the outermost `act` is the current actor; those nested in it are history.
  const agentId = id(claim(payload, ['act', 'sub'])) ?? id(claim(payload, ['act', 'client_id'])) ?? client;
  return { tenantId, userId, roles, oauthScopes: [...oauthScopes], ...(agentId && { agentId }) };
}

function claim(payload: JWTPayload, name: Claim | undefined): unknown {
  if (name === undefined) return undefined;
  let value: unknown = payload;
  for (const key of [name].flat()) {
    if (typeof value !== 'object' || value === null || !Object.hasOwn(value, key)) return undefined;
    value = Reflect.get(value, key);
  }
  return value ?? undefined;
}

/** Unsafe integers and lone surrogates are refused because two different ones can end up as the same key. */
function id(value: unknown): string | undefined {
  if (Number.isSafeInteger(value)) return String(value);
  if (typeof value !== 'string' || value.trim() === '' || /\p{Surrogate}/u.test(value)) return undefined;
  return Buffer.byteLength(value) <= MAX_ID_BYTES ? value : undefined;
}

function strings(value: unknown): string[] {
  return [value].flat().flatMap((item) => (typeof item === 'string' || Number.isSafeInteger(item) ? String(item) : []));
}
