import type { APIGatewayProxyEvent } from 'aws-lambda';
import { Problem } from '../../model/problem.ts';
import type { AuthorizerContext, Scope } from '../../model/scope.ts';

/** The scope that the authorizer verified. Expiry is checked again here, because the gateway caches its answers. */
export function callerScope(event: APIGatewayProxyEvent, now: number): Scope {
  const verified = event.requestContext?.authorizer as Partial<AuthorizerContext> | null | undefined;
  if (!verified?.scope || !(Number(verified.expiresAt) * 1000 > now)) {
    throw new Problem('unauthenticated', 'The access token is missing or has expired.');
  }
  return JSON.parse(verified.scope);
}

export function requireOauthScope(scope: Scope, name: string): void {
  if (!scope.oauthScopes.includes(name)) throw new Problem('forbidden', `This needs a token with the scope ${name}.`);
}
