import { UserManager, WebStorageStateStore } from 'oidc-client-ts';
import type { ConsoleSignIn } from '../../lambda/entry/console/sign-in.ts';

const [, base, PAGE] = /^(.*)\/(console|confirm)\/?$/.exec(location.pathname) ?? [];

/** The API is wherever the page is, behind any stage or base path. */
export const API_URL = location.origin + base;

/** Tokens are kept in session storage, so they end with the tab. */
export interface Session {
  /** Completes a sign-in that the address carries, and takes its secrets out of the address bar. */
  arrive(): Promise<void>;
  token(): Promise<string | undefined>;
  /** The person's name, where the provider gave one. */
  name(): Promise<string | undefined>;
  /** Present when there is an identity provider to go to. */
  redirect?(): Promise<void>;
}

const TOKEN = PAGE === 'console' ? 'oncegate.token' : 'oncegate.confirm-token';
const SIGNED_OUT = 'oncegate.signed-out';

export const linkedToken = () => new URLSearchParams(location.hash.slice(1)).get('token');

/** The token in what someone pasted: itself, a header's value, a sign-in link or a `TOKEN=` line. */
export const tokenIn = (pasted: string) => /eyJ[\w-]*\.[\w-]+\.[\w-]+/.exec(pasted)?.[0] ?? pasted.trim();
export const keepToken = (token: string) => sessionStorage.setItem(TOKEN, token);
const showAddress = (hash = '') => history.replaceState(null, '', location.pathname + hash);

const tokenSession: Session = {
  async arrive() {
    const token = linkedToken();
    if (token === null) return;
    showAddress(location.hash.replace(/[#&]token=.*/, ''));
    keepToken(token);
  },
  token: async () => sessionStorage.getItem(TOKEN) ?? undefined,
  name: async () => undefined,
};

/** A token with less time left than this could expire on its way. */
const RENEW_SECONDS = 30;

function providerSession({ authority, clientId, scopes, audience }: ConsoleSignIn): Session {
  const store = new WebStorageStateStore({ store: sessionStorage });
  const manager = new UserManager({
    authority,
    client_id: clientId,
    redirect_uri: `${API_URL}/${PAGE}`,
    scope: [...new Set(['openid', ...scopes])].join(' '),
    extraQueryParams: audience ? { audience } : {},
    stateStore: store,
    userStore: store,
    requestTimeoutInSeconds: 15,
    // It would fall back on a frame, which the policy forbids. `token` renews instead.
    automaticSilentRenew: false,
  });
  // One renewal serves all waiting requests, since a refresh token may work only once.
  let renewal: Promise<string | undefined> | undefined;

  return {
    async arrive() {
      // A link must not be able to sign someone in as somebody else.
      if (linkedToken() !== null) showAddress();
      if (!new URLSearchParams(location.search).has('state')) return;
      const address = location.href;
      showAddress();
      const { state } = await manager.signinRedirectCallback(address);
      sessionStorage.removeItem(SIGNED_OUT);
      showAddress(String(state ?? ''));
    },
    async token() {
      const user = await manager.getUser();
      if (!user?.refresh_token || (user.expires_in ?? Infinity) > RENEW_SECONDS) return user?.access_token;
      renewal ??= manager
        .signinSilent()
        .then((renewed) => renewed?.access_token)
        .catch(() => user.access_token)
        .finally(() => {
          renewal = undefined;
        });
      return renewal;
    },
    async name() {
      const profile = (await manager.getUser())?.profile;
      return profile?.email ?? profile?.preferred_username ?? profile?.name;
    },
    // The provider's own session outlives ours, and would otherwise let the next person straight in.
    redirect: () =>
      manager.signinRedirect({
        state: location.hash,
        prompt: sessionStorage.getItem(SIGNED_OUT) ? 'login' : undefined,
      }),
  };
}

const signIn: ConsoleSignIn | null = JSON.parse(decodeURIComponent(document.body.dataset.signIn ?? 'null'));

export const session = signIn ? providerSession(signIn) : tokenSession;

export function signOut(hash?: string): void {
  sessionStorage.clear();
  sessionStorage.setItem(SIGNED_OUT, 'true');
  showAddress(hash);
  location.reload();
}
