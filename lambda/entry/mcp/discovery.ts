export const METADATA_PATH = '/.well-known/oauth-protected-resource';

/** The `WWW-Authenticate` value of a 401, from which an MCP client finds where to sign in. */
export const bearerChallenge = (baseUrl: string) => `Bearer resource_metadata="${baseUrl}${METADATA_PATH}/mcp"`;

/** RFC 9728. It lists no scopes: clients ask for all that are listed, and an agent should not get every one. */
export const resourceMetadata = (baseUrl: string, authorizationServers: readonly string[]) => ({
  resource: `${baseUrl}/mcp`,
  authorization_servers: authorizationServers,
  bearer_methods_supported: ['header'],
});
