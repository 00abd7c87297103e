import { isSecureUrl } from '../../model/secure-url.ts';
import { type KnownKeys, refuseUnknownKeys } from '../../tools/known-keys.ts';

/** A claim's exact name (dots and URLs are not special), or the path to a nested one: `['realm_access', 'roles']`. */
export type Claim = string | readonly string[];

/** Shared-secret algorithms are left out: whoever can verify such a token can also forge one. */
const ALGORITHMS = [
  'RS256',
  'RS384',
  'RS512',
  'PS256',
  'PS384',
  'PS512',
  'ES256',
  'ES384',
  'ES512',
  'EdDSA',
  'Ed25519',
] as const;

/** What a token must have to approve or to operate. Every condition given must hold. */
export interface Grant {
  /** A scope, as the issuer spells it. */
  scope?: string;
  /** A role or group. Alone, it also empowers every agent that acts for a user who has it. */
  role?: string;
  /** The OAuth client that the token was issued to. */
  client?: string;
}

/** Whose access tokens are accepted, and how to read them. Plain JSON; build one with {@link issuers}. */
export interface IssuerConfig {
  /** The exact value of `iss`. */
  issuer: string;
  /** Other values of `iss` that the same issuer uses, with the same keys. */
  aliases?: readonly string[];
  jwksUrl: string;
  /** `aud` must hold one of these. Give audiences, clients or both. */
  audiences?: readonly string[];
  /** The token must have been issued to one of these OAuth clients. */
  clients?: readonly string[];
  algorithms: readonly (typeof ALGORITHMS)[number][];
  /** Claims that must have the given value, or for `true`, any value. */
  requiredClaims?: Readonly<Record<string, string | true>>;
  claims: {
    /** A claim that users cannot edit, or one fixed tenant for a single-tenant product. */
    tenant: Claim | { fixed: string };
    user: Claim;
    roles?: Claim;
    scopes?: Claim;
    /** The OAuth client. By default `client_id`, or else `azp`. */
    agent?: Claim;
  };
  /** Who holds `oncegate:approve`. By default, a token with a scope of that very name. */
  approve?: Grant;
  /** Who holds `oncegate:operate`. By default, a token with a scope of that very name. */
  operate?: Grant;
  /**
   * Who holds `oncegate:confirm`: tokens of these OAuth clients, with `scope` if one is named. By default nobody does,
   * since an agent's client could ask for a scope. Never name a client that an agent's token comes from.
   */
  confirm?: { clients: readonly string[]; scope?: string };
}

type Claims = IssuerConfig['claims'];

/** What every provider takes: replacements for its usual claims, and who may approve and operate. */
interface Options extends Pick<IssuerConfig, 'clients' | 'approve' | 'operate' | 'confirm'>, Partial<Claims> {}

interface CognitoOptions extends Options, Pick<IssuerConfig, 'audiences'> {
  region: string;
  userPoolId: string;
  clients: readonly string[];
  /** Needs a group as `role`, since any user of an app client can ask for all of its scopes. */
  approve?: Grant & { role: string };
  /** Needs a group as `role`, like `approve`. */
  operate?: Grant & { role: string };
}

interface Auth0Options extends Options {
  /** Such as `acme.eu.auth0.com`. */
  domain: string;
  /** The API's identifier. Never an application's client id, which is the audience of ID tokens. */
  audience: string;
}

interface EntraOptions extends Options {
  /** The directory (tenant) id, a GUID. */
  directoryId: string;
  /** The client id of the API's app registration. */
  audience: string;
}

interface OktaOptions extends Options {
  /** A custom authorization server, such as `https://acme.okta.com/oauth2/default`. */
  issuer: string;
  audience: string;
  tenant: Claims['tenant'];
}

interface CustomOptions extends Options, Omit<IssuerConfig, 'claims' | 'algorithms'> {
  tenant: Claims['tenant'];
  /** By default RS256 and ES256. */
  algorithms?: IssuerConfig['algorithms'];
}

// A claim may be an array, and checkIssuer looks inside the tenant and the grants.
const CLAIMS: KnownKeys<Claims> = { tenant: true, user: true, roles: true, scopes: true, agent: true };
const WHO = { clients: true, approve: true, operate: true, confirm: { clients: true, scope: true } } as const;
const TOKENS = {
  issuer: true,
  aliases: true,
  jwksUrl: true,
  audiences: true,
  algorithms: true,
  requiredClaims: true,
} as const;
const CONFIG: KnownKeys<IssuerConfig> = { ...WHO, ...TOKENS, claims: CLAIMS };
const COMMON: KnownKeys<Options> = { ...WHO, ...CLAIMS };
const COGNITO: KnownKeys<CognitoOptions> = { ...COMMON, region: true, userPoolId: true, audiences: true };
const AUTH0: KnownKeys<Auth0Options> = { ...COMMON, domain: true, audience: true };
const ENTRA: KnownKeys<EntraOptions> = { ...COMMON, directoryId: true, audience: true };
const OKTA: KnownKeys<OktaOptions> = { ...COMMON, issuer: true, audience: true };
const CUSTOM: KnownKeys<CustomOptions> = { ...COMMON, ...TOKENS };

// Strings may be unresolved CDK tokens, so they are joined here and never parsed.
function custom(options: CustomOptions, usual: Partial<Claims> = {}): IssuerConfig {
  const { issuer, aliases, jwksUrl, audiences, clients, requiredClaims, approve, operate, confirm } = options;
  const claims = {
    tenant: options.tenant,
    user: options.user ?? usual.user ?? 'sub',
    roles: options.roles ?? usual.roles ?? 'roles',
    scopes: options.scopes ?? usual.scopes ?? 'scope',
    agent: options.agent ?? usual.agent,
  };
  const algorithms = options.algorithms ?? ['RS256', 'ES256'];
  const config = {
    issuer,
    aliases,
    jwksUrl,
    audiences,
    clients,
    algorithms,
    requiredClaims,
    claims,
    approve,
    operate,
    confirm,
  };
  checkIssuer(config);
  return config;
}

/** Settings for each identity provider's access tokens. */
export const issuers = {
  /** An Amazon Cognito user pool. The tenant is `custom:tenant`, which a pre-token trigger must add. */
  cognito(options: CognitoOptions): IssuerConfig {
    refuseUnknownKeys(options, COGNITO);
    if ([options.approve, options.operate].some((grant) => grant && !grant.role)) {
      throw new Error(
        'With Cognito, approve and operate need a role: any user of an app client can ask for its scopes.',
      );
    }
    const pool = `cognito-idp.${options.region}.amazonaws.com/${options.userPoolId}`;
    const issuer = `https://${pool}`;
    return custom(
      {
        ...options,
        issuer,
        // A pool can be switched to this, its "updated" issuer, at any time.
        aliases: [`https://issuer-${pool}`],
        jwksUrl: `${issuer}/.well-known/jwks.json`,
        algorithms: ['RS256'],
        requiredClaims: { token_use: 'access' },
        tenant: options.tenant ?? 'custom:tenant',
      },
      { roles: 'cognito:groups', agent: 'client_id' },
    );
  },

  /** An Auth0 API. The tenant is the organization, and the roles are the RBAC `permissions`. */
  auth0(options: Auth0Options): IssuerConfig {
    refuseUnknownKeys(options, AUTH0);
    if (!options.domain || options.domain.includes('/')) {
      throw new Error("Auth0's domain is a host name alone, such as acme.eu.auth0.com, with no https:// or slash.");
    }
    return custom(
      {
        ...options,
        issuer: `https://${options.domain}/`,
        jwksUrl: `https://${options.domain}/.well-known/jwks.json`,
        audiences: [options.audience],
        algorithms: ['RS256', 'PS256'],
        tenant: options.tenant ?? 'org_id',
      },
      { roles: 'permissions' },
    );
  },

  /** One Microsoft Entra directory, with v2 access tokens issued for a user. */
  entra(options: EntraOptions): IssuerConfig {
    refuseUnknownKeys(options, ENTRA);
    // Entra serves keys under these names too, but its tokens name the directory by its id.
    if (!options.directoryId || /^(common|organizations|consumers|[\w-]+(\.[\w-]+)+)$/.test(options.directoryId)) {
      throw new Error("Entra's directoryId is one directory's GUID, and not a domain name or an alias such as common.");
    }
    const directory = `https://login.microsoftonline.com/${options.directoryId}`;
    return custom(
      {
        ...options,
        issuer: `${directory}/v2.0`,
        jwksUrl: `${directory}/discovery/v2.0/keys`,
        audiences: [options.audience],
        algorithms: ['RS256'],
        // An ID token can have the same issuer and audience, but never has scopes.
        requiredClaims: { scp: true },
        tenant: options.tenant ?? 'tid',
      },
      { user: 'oid', scopes: 'scp', agent: 'azp' },
    );
  },

  /** An Okta custom authorization server. Okta has no tenant claim, so name yours or fix one. */
  okta(options: OktaOptions): IssuerConfig {
    refuseUnknownKeys(options, OKTA);
    if (/^https:\/\/[\w.-]+$|\/$/.test(options.issuer)) {
      throw new Error(
        "Okta's issuer is a custom authorization server with no final slash, such as https://acme.okta.com/oauth2/default.",
      );
    }
    return custom(
      {
        ...options,
        jwksUrl: `${options.issuer}/v1/keys`,
        audiences: [options.audience],
        algorithms: ['RS256'],
        requiredClaims: { scp: true },
      },
      { user: 'uid', roles: 'groups', scopes: 'scp', agent: 'cid' },
    );
  },

  /** Any issuer that signs JWT access tokens and publishes a JWKS. */
  custom(options: CustomOptions): IssuerConfig {
    refuseUnknownKeys(options, CUSTOM);
    return custom(options);
  },
};

/** Throws for settings that would let in more than their author meant. Looks only at what is present. */
export function checkIssuer(config: IssuerConfig): void {
  refuseUnknownKeys(config, CONFIG, 'issuer.');
  if (!Array.isArray(config.claims?.tenant)) refuseUnknownKeys(config.claims?.tenant, { fixed: true }, 'tenant.');
  const lists = [config.audiences, config.clients].filter((list) => list !== undefined);
  if (lists.length === 0 || !lists.every((list) => Array.isArray(list) && list.length > 0 && list.every(Boolean))) {
    throw new Error("The issuer needs a non-empty list of audiences or clients, or other apps' tokens would pass.");
  }
  if (!config.issuer || !config.jwksUrl) throw new Error('The issuer needs its name (iss) and a jwksUrl.');
  if (config.aliases && !(Array.isArray(config.aliases) && config.aliases.every(Boolean))) {
    throw new Error("The issuer's aliases must be a list of names, none of them empty.");
  }
  if (!config.algorithms?.length || !config.algorithms.every((name) => ALGORITHMS.includes(name))) {
    throw new Error(`The issuer's algorithms must be among ${ALGORITHMS.join(', ')}.`);
  }
  if (!config.claims?.tenant || !config.claims.user) {
    throw new Error('The issuer needs a user claim and a tenant: a claim, or { fixed: "name" } for a single tenant.');
  }
  const confirming = config.confirm?.clients;
  if (config.confirm && !(Array.isArray(confirming) && confirming.length > 0 && confirming.every(Boolean))) {
    throw new Error('confirm.clients must list the OAuth clients whose tokens can confirm.');
  }
  for (const name of ['approve', 'operate'] as const) {
    const conditions = Object.entries(config[name] ?? {});
    const sound = conditions.every(([key, value]) => value && ['scope', 'role', 'client'].includes(key));
    if (config[name] && (conditions.length === 0 || !sound)) {
      throw new Error(`The issuer's "${name}" takes a scope, a role or a client, and none of them may be empty.`);
    }
  }
}

/** Keys that came over plain HTTP could be anyone's, unless they never left the machine. */
export function parseJwksUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && isSecureUrl(url)) return url;
  throw new Error(`The issuer's jwksUrl must be an https URL, and ${JSON.stringify(text)} is not one.`);
}
