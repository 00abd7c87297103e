import type { Invocation } from '../runtime/invocation.ts';
import { decodeEach } from './codec.ts';
import { OPERATION } from './codecs.ts';
import { sortableTime, split } from './layout.ts';
import { queryItems } from './table.ts';

/** One partition's operations that were due by `now`, longest overdue first. The index lags, so read each before acting. */
export async function* dueOperations(invocation: Invocation, partition: string, now: number) {
  const query = {
    IndexName: 'due',
    KeyConditionExpression: 'dueKey = :partition AND dueSort < :now',
    ExpressionAttributeValues: { ':partition': { S: partition }, ':now': { S: sortableTime(now + 1) } },
    Limit: 100,
  };
  for await (const item of queryItems(invocation, query)) {
    const [, tenantId = '', operationId = ''] = split(item.pk?.S ?? '');
    yield { tenantId, operationId };
  }
}

export async function* openOperations(invocation: Invocation, partition: string) {
  const query = {
    IndexName: 'open',
    KeyConditionExpression: 'openKey = :partition',
    ExpressionAttributeValues: { ':partition': { S: partition } },
  };
  for await (const item of queryItems(invocation, query))
    yield* decodeEach(invocation.runtime, [item], OPERATION.decode);
}
