/** Who is calling, taken from the verified token and from nothing else. */
export interface Scope {
  readonly tenantId: string;
  readonly userId: string;
  readonly roles: readonly string[];
  readonly oauthScopes: readonly string[];
  /** The OAuth client that holds the token. */
  readonly agentId?: string;
}

export const APPROVE_SCOPE = 'oncegate:approve';
export const OPERATE_SCOPE = 'oncegate:operate';

/** Approvers and operators see their whole tenant's operations. */
export function oversees(scope: Scope): boolean {
  return scope.oauthScopes.includes(APPROVE_SCOPE) || scope.oauthScopes.includes(OPERATE_SCOPE);
}

/** What the authorizer hands to the other functions. API Gateway passes only scalars, and turns them into strings. */
export interface AuthorizerContext {
  /** A {@link Scope} as JSON. */
  scope: string;
  /** The token's expiry, in epoch seconds. */
  expiresAt: string;
}
