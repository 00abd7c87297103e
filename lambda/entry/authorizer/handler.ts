import type { APIGatewayAuthorizerResult, APIGatewayTokenAuthorizerEvent } from 'aws-lambda';
import type { Log } from '../../runtime/log.ts';
import type { AuthorizerContext } from '../http/caller.ts';
import { BadToken } from './claims.ts';
import type { IssuerConfig } from './issuer.ts';
import { createVerifier } from './verify.ts';

interface AuthorizerOptions {
  issuer: IssuerConfig;
  /** The time in epoch milliseconds. */
  now?: () => number;
  log: Pick<Log, 'warn' | 'error'>;
}

/** The REST API's TOKEN authorizer: turns a bearer token into the caller's scope. */
export function createAuthorizer({ issuer, now = Date.now, log }: AuthorizerOptions) {
  const verify = createVerifier(issuer, now);

  return async (event: APIGatewayTokenAuthorizerEvent): Promise<APIGatewayAuthorizerResult> => {
    const { scope, expiresAt } = await verify(event.authorizationToken).catch((error: unknown) => {
      if (error instanceof BadToken) {
        log.warn('Token refused', { reason: error.message });
        // The gateway answers 401 to exactly this message, and 500 to any other.
        throw new Error('Unauthorized');
      }
      log.error('Token could not be checked', { reason: String(error) });
      throw error;
    });

    // The gateway caches this answer per token for every route, so the policy must cover the whole stage.
    const [api, stage] = event.methodArn.split('/');
    return {
      principalId: scope.userId,
      policyDocument: {
        Version: '2012-10-17',
        Statement: [{ Action: 'execute-api:Invoke', Effect: 'Allow', Resource: `${api}/${stage}/*` }],
      },
      context: { scope: JSON.stringify(scope), expiresAt: String(expiresAt) } satisfies AuthorizerContext,
    };
  };
}
