import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { toolFunctionName } from './function-name.ts';
import type { Invoker } from './invoker.ts';

export function lambdaInvoker(functionPrefix: string): Invoker {
  // A hidden resend would be charged to the run twice, and its answer would cover for the first one's.
  const client = new LambdaClient({ maxAttempts: 1 });
  const invoke = (tool: string, type: 'RequestResponse' | 'Event', payload: object, abortSignal: AbortSignal) =>
    client.send(
      new InvokeCommand({
        FunctionName: toolFunctionName(functionPrefix, tool),
        InvocationType: type,
        Payload: JSON.stringify(payload),
      }),
      { abortSignal },
    );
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
