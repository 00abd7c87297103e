import type { APIGatewayProxyEvent } from 'aws-lambda';
import { Problem } from '../../model/problem.ts';
import type { Scope } from '../../model/scope.ts';

/** What the authorizer hands to the other functions. API Gateway passes only scalars, and turns them into strings. */
export interface AuthorizerContext {
  /** A {@link Scope} as JSON. */
  scope: string;
  /** The token's expiry, in epoch seconds. */
  expiresAt: string;
}

/** The scope that the authorizer verified. Expiry is checked again here, because the gateway caches its answers. */
export function callerScope(event: APIGatewayProxyEvent, now: number): Scope {
  const verified = event.requestContext?.authorizer as Partial<AuthorizerContext> | null | undefined;
  if (!verified?.scope || !(Number(verified.expiresAt) * 1000 > now)) {
    throw new Problem('unauthenticated', 'The access token is missing or has expired.');
  }
  return JSON.parse(verified.scope);
}
