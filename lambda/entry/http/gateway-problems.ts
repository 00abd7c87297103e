import { Problem } from '../../model/problem.ts';

/** What the gateway answers without reaching a handler. The construct and the local gateway both use these. */
export const GATEWAY_PROBLEMS = {
  unauthorized: new Problem('unauthenticated', 'Send a valid access token, as Authorization: Bearer <token>.'),
  authorizerFailure: new Problem(
    'unavailable',
    'The token could not be checked, so nothing was done. Send the request again.',
  ),
  noRoute: new Problem('not_found', 'There is no such route.'),
  tooLarge: new Problem('too_large', 'The request body is over the size limit. Send less.'),
  throttled: new Problem(
    'unavailable',
    'The service is over its rate limit, so nothing was done. Send the request again shortly.',
  ),
};
