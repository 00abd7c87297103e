import { randomUUID } from 'node:crypto';
import type { AuthorizerContext } from '../../lambda/entry/http/caller.ts';
import type { Scope } from '../../lambda/model/scope.ts';
import { proxyEvent } from '../../local/events.ts';

export const TENANT = '3';
export const USER = '7';

export const TICKET = {
  title: 'Where is my parcel?',
  body: 'It was due on Tuesday, and the tracking page has not changed since it left the warehouse.',
  tags: ['shipping', 'late'],
};

interface Options {
  headers?: Record<string, string>;
  body?: object;
  query?: string;
  parameters?: Record<string, string>;
  scope?: Partial<Scope>;
}

/** The event that API Gateway sends once the authorizer has passed a request. */
export function httpEvent(method: string, path: string, { headers, body, query, parameters = {}, scope }: Options) {
  const authorizer: AuthorizerContext = {
    scope: JSON.stringify({ tenantId: TENANT, userId: USER, roles: [], oauthScopes: [], agentId: 'agent', ...scope }),
    expiresAt: String(Math.floor(Date.now() / 1000) + 3_600),
  };
  const request = {
    method,
    url: new URL(`${path}?${query ?? ''}`, 'http://127.0.0.1'),
    headers: Object.entries({ 'content-type': 'application/json', ...headers }),
    body: Buffer.from(body ? JSON.stringify(body) : ''),
  };
  return proxyEvent(request, { route: { path }, parameters }, authorizer);
}

export const newKey = () => ({ 'idempotency-key': randomUUID() });

/** The job. Every contender gets this same event. */
export const ticketEvent = (headers: Record<string, string> = newKey(), userId = USER, changes = {}) =>
  httpEvent('POST', '/tools/create_ticket', { headers, body: { ...TICKET, ...changes }, scope: { userId } });

export const prepareEvent = () => httpEvent('POST', '/tools/create_ticket/prepare', { body: TICKET });
