import type { APIGatewayProxyResult } from 'aws-lambda';
import { Problem } from '../../model/problem.ts';
import type { HttpHandler } from '../http/middleware.ts';
import { problemReply, toResponse } from '../http/reply.ts';
import { type ConsoleAssets, type ConsoleFile, consoleFiles } from './files.ts';
import { type ConsoleSignIn, signInOrigins } from './sign-in.ts';

export interface ConsoleOptions {
  assets: ConsoleAssets;
  /** Without it, the page takes an access token from a link or a form. */
  signIn?: ConsoleSignIn;
}

/** The page shows what models and outsiders wrote, next to a button that moves money. */
const securityHeaders = (origins: string[]) => ({
  'content-security-policy': [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    ["connect-src 'self'", ...origins].join(' '),
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
  ].join('; '),
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'permissions-policy': 'camera=(), geolocation=(), microphone=(), payment=()',
  'referrer-policy': 'no-referrer',
  'strict-transport-security': 'max-age=31536000',
  'x-content-type-options': 'nosniff',
  'x-frame-options': 'DENY',
});

/** The Lambda of the console, or of the confirmation page. It serves static files and needs no permissions: the page calls the API with its user's token. */
export function createConsoleHandler({ assets, signIn }: ConsoleOptions): HttpHandler {
  const security = securityHeaders(signInOrigins(signIn ? [signIn.authority, ...(signIn.origins ?? [])] : []));
  const { page, files } = consoleFiles(assets, signIn);
  const serve = ({ type, body }: ConsoleFile, caching: string): APIGatewayProxyResult => ({
    statusCode: 200,
    headers: { ...security, 'content-type': `${type}; charset=utf-8`, 'cache-control': caching },
    body,
  });

  return async ({ pathParameters }) => {
    const path = pathParameters?.file;
    if (!path) return serve(page, 'no-store');
    // From /console/, with its trailing slash, the page's relative links lead to /console/console/NAME.
    const file = files.get(path.replace(`${assets.page}/`, ''));
    if (file) return serve(file, 'public, max-age=31536000, immutable');
    return toResponse(problemReply(new Problem('not_found', `There is no such file. Open /${assets.page}.`)));
  };
}
