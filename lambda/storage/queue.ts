import { QueryCommand } from '@aws-sdk/client-dynamodb';
import type { Queue } from '../model/operation.ts';
import type { Invocation } from '../runtime/invocation.ts';
import { decodeEach } from './codec.ts';
import { OPERATION } from './codecs.ts';
import { inPartitions } from './in-partitions.ts';
import { send } from './table.ts';
import { openTimeline } from './timeline.ts';

/** A tenant's operations in one unsettled status. Each shard gives one page, its oldest megabyte; `partial` says that there is more. */
export async function readQueue(invocation: Invocation, tenantId: string, status: Queue) {
  const { index, partitions, prefix } = await openTimeline(invocation, tenantId, status);
  const pages = await inPartitions(partitions, (partition) =>
    send(
      invocation,
      new QueryCommand({
        TableName: invocation.runtime.storage.tableName,
        IndexName: index,
        KeyConditionExpression: 'openKey = :partition AND begins_with(openSort, :tenant)',
        ExpressionAttributeValues: { ':partition': { S: partition }, ':tenant': { S: prefix } },
      }),
    ),
  );
  return {
    operations: pages.flatMap(({ Items = [] }) => decodeEach(invocation.runtime, Items, OPERATION.decode)),
    partial: pages.some((page) => page.LastEvaluatedKey),
  };
}
