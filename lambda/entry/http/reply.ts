import { STATUS_CODES } from 'node:http';
import type { APIGatewayProxyResult } from 'aws-lambda';
import { PROBLEMS, type Problem } from '../../model/problem.ts';

/** An answer before it is serialised. From 400 up, its body is an RFC 9457 problem. */
export interface Reply {
  status: number;
  body: object;
}

export function problemReply({ code, message, details }: Problem): Reply {
  const [status, next] = PROBLEMS[code];
  return {
    status,
    body: { title: STATUS_CODES[status], status, code, message, ...details, next: details.next ?? next },
  };
}

export function toResponse({ status, body }: Reply): APIGatewayProxyResult {
  return {
    statusCode: status,
    headers: {
      'content-type': status >= 400 ? 'application/problem+json' : 'application/json',
      'cache-control': 'no-store',
      'x-content-type-options': 'nosniff',
      ...(status === 401 && { 'www-authenticate': 'Bearer error="invalid_token"' }),
      ...(status === 503 && { 'retry-after': '1' }),
    },
    body: JSON.stringify(body),
  };
}

/** Turns another function's response back into a reply. */
export function fromResponse({ statusCode, body }: APIGatewayProxyResult): Reply {
  return { status: statusCode, body: JSON.parse(body) };
}
