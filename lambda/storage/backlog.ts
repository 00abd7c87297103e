import type { OpenStatus } from '../model/operation.ts';
import type { Invocation } from '../runtime/invocation.ts';
import { OPERATION } from './codecs.ts';
import { join, sortableTime, split } from './layout.ts';
import { queryItems } from './table.ts';

/** One shard's operations that were due by `now`, longest overdue first. The index lags, so read each before acting. */
export async function* dueOperations(invocation: Invocation, shard: number, now: number) {
  const query = {
    IndexName: 'due',
    KeyConditionExpression: 'dueKey = :shard AND dueSort < :now',
    ExpressionAttributeValues: { ':shard': { S: join('due', shard) }, ':now': { S: sortableTime(now + 1) } },
    Limit: 100,
  };
  for await (const item of queryItems(invocation, query)) {
    const [, tenantId = '', operationId = ''] = split(item.pk?.S ?? '');
    yield { tenantId, operationId };
  }
}

/** One shard's operations in an unsettled status, across tenants. */
export async function* openOperations(invocation: Invocation, shard: number, status: OpenStatus) {
  const query = {
    IndexName: 'open',
    KeyConditionExpression: 'openKey = :shard',
    ExpressionAttributeValues: { ':shard': { S: join(status, shard) } },
  };
  for await (const item of queryItems(invocation, query)) yield OPERATION.decode(item);
}
