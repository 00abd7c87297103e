import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { toolFunctionName } from './function-name.ts';
import { type Invoker, NotInvoked } from './invoker.ts';

/** Throttled, not there yet or any more, or being changed. */
const PASSING_STATUSES = [404, 409, 429];
/** Lambda's 502s for a function that it could not start. */
const COULD_NOT_START = /^(EC2|ENI|KMS|SubnetIP|ResourceNotReady)/;

/** Lambda answers 200 once a function has run, whatever became of it. A 500 or a broken connection leaves that open. */
function explain(
  error: Error & { syscall?: string; errors?: Error[]; $metadata?: { httpStatusCode?: number } },
): never {
  const status = error.$metadata?.httpStatusCode ?? 0;
  if (status >= 400 && status < 500) throw new NotInvoked(PASSING_STATUSES.includes(status), error);
  const neverConnected = [...(error.errors ?? [error])].every(
    (each: typeof error) =>
      ['connect', 'getaddrinfo'].includes(each.syscall ?? '') ||
      each.message.includes('did not establish a connection'),
  );
  throw neverConnected || COULD_NOT_START.test(error.name) ? new NotInvoked(true, error) : error;
}

export function lambdaInvoker(functionPrefix: string): Invoker {
  // A socket can die unseen while the function is frozen, and a write sent into it has an unknown outcome.
  const fresh = { keepAlive: false };
  const client = new LambdaClient({
    // A hidden resend would be charged to the run twice, and its answer would cover for the first one's.
    maxAttempts: 1,
    requestHandler: { httpAgent: fresh, httpsAgent: fresh, connectionTimeout: 2_000 },
  });
  const invoke = (tool: string, type: 'RequestResponse' | 'Event', payload: object, abortSignal: AbortSignal) =>
    client
      .send(
        new InvokeCommand({
          FunctionName: toolFunctionName(functionPrefix, tool),
          InvocationType: type,
          Payload: JSON.stringify(payload),
        }),
        { abortSignal },
      )
      .catch(explain);
  return {
    async request(tool, message, signal) {
      const { FunctionError, Payload } = await invoke(tool, 'RequestResponse', message, signal);
      if (FunctionError || !Payload) throw new Error(`The function of ${tool} ended without an answer.`);
      return JSON.parse(Payload.transformToString());
    },
    async enqueue(tool, order, signal) {
      await invoke(tool, 'Event', order, signal);
    },
  };
}
