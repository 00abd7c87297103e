import { META_KEYS } from '../read-call.ts';
import { headerIn, SEPARATOR, TOKEN_HEADER } from './headers.ts';

interface Message {
  id?: unknown;
  method?: string;
  params?: { name?: unknown; _meta?: Record<string, unknown> };
}

/** A REQUEST interceptor's event, with `passRequestHeaders`. */
export interface Intercepted {
  mcp: { gatewayRequest: { headers?: Record<string, string>; body?: Message } };
}

/** Ignored, a misspelt key would leave a retry unprotected, and a misspelt run would leave its limits behind. */
function headersFor(sent: unknown, meta: Record<string, unknown>): Record<string, string> | string {
  const known: string[] = Object.values(META_KEYS);
  if (Object.keys(meta).some((key) => /^oncegate\b/i.test(key) && !known.includes(key)))
    return `Our _meta keys are ${known.join(', ')}.`;
  const headers: Record<string, string> = {};
  for (const [name, key] of Object.entries(META_KEYS)) {
    const given = [headerIn(sent, name), meta[key]].filter((each) => each !== undefined && each !== null);
    const exact = given.every((each) =>
      typeof each === 'string' ? /^[ -~]+$/.test(each) : Number.isSafeInteger(each),
    );
    if (!exact || new Set(given.map(String)).size > 1) return `${key} must be one string of plain ASCII.`;
    if (given.length > 0) headers[name] = String(given[0]);
  }
  return headers;
}

/** Hands the caller's token and our headers on to our target, and to no other. It vouches for nothing. */
export function createInterceptor(target: string) {
  return async ({
    mcp: {
      gatewayRequest: { headers: sent, body },
    },
  }: Intercepted) => {
    const output = (mcp: object) => ({ interceptorOutputVersion: '1.0', mcp });
    const ours = body?.method === 'tools/call' && String(body.params?.name).startsWith(target + SEPARATOR);
    if (!ours) return output({ transformedGatewayRequest: { body } });
    const headers = headersFor(sent, Object(body.params?._meta));
    if (typeof headers === 'string') {
      const error = { code: -32_602, message: `${headers} Nothing was done.` };
      return output({ transformedGatewayResponse: { statusCode: 200, body: { jsonrpc: '2.0', id: body.id, error } } });
    }
    // Always set, so that a client cannot supply a token that the gateway has not seen.
    headers[TOKEN_HEADER] = headerIn(sent, 'authorization') ?? 'none';
    return output({ transformedGatewayRequest: { headers, body } });
  };
}
