/** How people sign in to the console or the confirmation page: OpenID Connect's code flow with PKCE, as a public client. */
export interface ConsoleSignIn {
  /** The issuer's URL, under which `/.well-known/openid-configuration` is found. */
  authority: string;
  /** A client with no secret, whose redirect URI is the page's URL without a trailing slash. */
  clientId: string;
  /** The scopes to ask for. `openid` is always added. */
  scopes: readonly string[];
  /** Other origins that the page must reach to sign in. Cognito's token endpoint is on the user pool's domain. */
  origins?: readonly string[];
  /** The API to ask a token for, where the provider needs that said, as Auth0 does. */
  audience?: string;
}

/** The origins that signing in talks to. Parsing them keeps anything else out of the content security policy. */
export function signInOrigins(urls: readonly string[]): string[] {
  const parsed = urls.map((url) => {
    const origin = URL.canParse(url) ? new URL(url).origin : '';
    if (!/^(https:\/\/[\w.-]+|http:\/\/(127\.0\.0\.1|localhost))(:\d+)?$/.test(origin)) {
      throw new Error(`The console's sign-in needs https URLs, and ${JSON.stringify(url)} is not one.`);
    }
    return origin;
  });
  return [...new Set(parsed)];
}
