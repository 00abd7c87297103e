import { errors, jwtVerify } from 'jose';
import type { Scope } from '../../model/scope.ts';
import { BadToken, scopeFromClaims } from './claims.ts';
import { checkIssuer, type IssuerConfig, parseJwksUrl } from './issuer.ts';
import { issuerKeys } from './keys.ts';

// A fresh token's `nbf` can be just ahead of our clock. Expiry gets no such allowance.
const CLOCK_SKEW_SECONDS = 30;

/** Checks an `Authorization` header. Throws {@link BadToken} if the token is at fault, and anything else if it is not. */
export type Verifier = (authorization: string | undefined) => Promise<{ scope: Scope; expiresAt: number }>;

/** Makes the verifier for one issuer. It caches the issuer's keys, so keep it between calls. */
export function createVerifier(config: IssuerConfig, now: () => number): Verifier {
  checkIssuer(config);
  const keys = issuerKeys(parseJwksUrl(config.jwksUrl), now);

  return async (authorization) => {
    const token = /^Bearer +(\S+)$/i.exec(authorization?.trim() ?? '')?.[1];
    if (!token) throw new BadToken('no bearer token');
    const { payload } = await jwtVerify(token, keys, {
      issuer: [config.issuer, ...(config.aliases ?? [])],
      audience: config.audiences && [...config.audiences],
      algorithms: [...config.algorithms],
      currentDate: new Date(now()),
      clockTolerance: CLOCK_SKEW_SECONDS,
    }).catch((error: unknown) => {
      if (!(error instanceof errors.JOSEError)) throw error;
      // jose's errors carry the token's payload, so only their code goes any further.
      throw new BadToken('claim' in error ? `${error.code} (${error.claim})` : error.code);
    });
    const expiresAt = Math.floor(payload.exp ?? 0);
    if (expiresAt * 1000 <= now()) throw new BadToken('expired, or has no expiry');
    return { scope: scopeFromClaims(config, payload), expiresAt };
  };
}
