import type { APIGatewayProxyEvent } from 'aws-lambda';

/** Where callers reach the API, with no trailing slash: as configured, or else as the gateway saw this request. */
export function baseUrl(event: APIGatewayProxyEvent, configured?: string): string {
  if (configured) return configured.replace(/\/+$/, '');
  const { domainName, path } = event.requestContext;
  const scheme = event.headers?.['X-Forwarded-Proto'] === 'http' ? 'http' : 'https';
  // What stands before the route is the stage, or a custom domain's base path.
  return `${scheme}://${domainName}${path.slice(0, path.lastIndexOf(event.resource))}`;
}
