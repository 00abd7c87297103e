import { randomUUID } from 'node:crypto';
import type { APIGatewayProxyEvent } from 'aws-lambda';
import type { Route } from '../lambda/entry/http/routes.ts';

export interface HttpRequest {
  method: string;
  url: URL;
  /** As sent: names keep their letter case, and may repeat. */
  headers: [string, string][];
  body: Buffer;
}

export interface Match<R> {
  route: R;
  parameters: Record<string, string>;
}

/** Matches as API Gateway does: a literal segment beats a parameter, and `{name+}` takes the rest of the path. */
export function matchRoute<R extends Pick<Route, 'path'> & { method: string }>(
  routes: readonly R[],
  method: string,
  path: string,
): Match<R> | undefined {
  const segments = path.replace(/(.)\/$/, '$1').split('/');
  const matches = routes.flatMap((route) => {
    const pattern = route.path.split('/');
    const greedy = route.path.endsWith('+}');
    if (route.method !== method || (greedy ? segments.length < pattern.length : segments.length !== pattern.length))
      return [];
    const parameters: Record<string, string> = {};
    const fits = pattern.every((part, index) => {
      if (!part.startsWith('{')) return part === segments[index];
      parameters[part.replaceAll(/[{+}]/g, '')] = segments
        .slice(index, part.endsWith('+}') ? undefined : index + 1)
        .join('/');
      return segments[index] !== '';
    });
    return fits ? [{ route, parameters }] : [];
  });
  return matches.sort((a, b) => Object.keys(a.parameters).length - Object.keys(b.parameters).length)[0];
}

function grouped(pairs: Iterable<[string, string]>): Record<string, string[]> {
  const groups = new Map<string, string[]>();
  for (const [name, value] of pairs) groups.set(name, [...(groups.get(name) ?? []), value]);
  return Object.fromEntries(groups);
}

const orNull = <T extends object>(values: T) => (Object.keys(values).length > 0 ? values : null);

/** The event that a REST API's proxy integration would send. */
export function proxyEvent(
  { method, url, headers, body }: HttpRequest,
  { route, parameters }: Match<Pick<Route, 'path'>>,
  authorizer?: object,
): APIGatewayProxyEvent {
  const requestContext = {
    accountId: '000000000000',
    apiId: 'local',
    authorizer,
    domainName: url.host,
    httpMethod: method,
    identity: { sourceIp: '127.0.0.1' },
    path: url.pathname,
    protocol: 'HTTP/1.1',
    requestId: randomUUID(),
    requestTimeEpoch: Date.now(),
    resourceId: route.path,
    resourcePath: route.path,
    stage: 'local',
  };
  const sent: [string, string][] = [
    ...headers.filter(([name]) => name.toLowerCase() !== 'x-forwarded-proto'),
    ['X-Forwarded-Proto', 'http'],
  ];
  return {
    resource: route.path,
    path: url.pathname,
    httpMethod: method,
    headers: Object.fromEntries(sent),
    multiValueHeaders: grouped(sent),
    queryStringParameters: orNull(Object.fromEntries(url.searchParams)),
    multiValueQueryStringParameters: orNull(grouped(url.searchParams)),
    pathParameters: orNull(parameters),
    stageVariables: null,
    requestContext: requestContext as APIGatewayProxyEvent['requestContext'],
    body: body.length > 0 ? body.toString('base64') : null,
    isBase64Encoded: body.length > 0,
  };
}
