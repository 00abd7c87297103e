import type { DynamoDBClientConfig } from '@aws-sdk/client-dynamodb';
import type { Engine } from './engine.ts';

/** Connects a real SDK client to an engine, or to something in front of one, with no socket between them. */
export function inProcess(call: Engine['call']): DynamoDBClientConfig {
  const handle = (
    request: { headers: Record<string, string>; body: Uint8Array },
    { abortSignal }: { abortSignal?: AbortSignal } = {},
  ) =>
    new Promise((resolve, reject) => {
      const abort = () => reject(Object.assign(new Error('Request aborted'), { name: 'AbortError' }));
      if (abortSignal?.aborted) return abort();
      abortSignal?.addEventListener('abort', abort);
      const action = request.headers['x-amz-target']?.split('.')[1] ?? '';
      call(action, JSON.parse(new TextDecoder().decode(request.body)))
        .then(({ status, body }) => {
          const headers = { 'content-type': 'application/x-amz-json-1.0' };
          resolve({ response: { statusCode: status, headers, body: Buffer.from(JSON.stringify(body)) } });
        }, reject)
        .finally(() => abortSignal?.removeEventListener('abort', abort));
    });
  return {
    // It is never dialled. It is there so that the SDK does not resolve a real one.
    endpoint: 'http://127.0.0.1',
    requestHandler: { handle } as DynamoDBClientConfig['requestHandler'],
    // The engine checks no signature.
    signer: { sign: async (request) => request },
  };
}

/** What the SDK sees when a connection is cut. */
export const connectionReset = () => Object.assign(new Error('socket hang up'), { code: 'ECONNRESET' });
