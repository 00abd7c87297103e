import { ConditionalCheckFailedException, PutItemCommand } from '@aws-sdk/client-dynamodb';
import pMap from 'p-map';
import type { Invocation } from '../runtime/invocation.ts';
import { FIRST_SHARDS, primaryKey } from './layout.ts';
import { getItem, send } from './table.ts';

// Writers use as many shards as the settings say. Readers use as many as the table has ever had, so that lowering the
// setting, or a deploy that is half done, hides nothing.

const KEY = primaryKey('layout#shards', 'layout');

const mostEver = async (invocation: Invocation) => Number((await getItem(invocation, KEY))?.shards?.N ?? FIRST_SHARDS);

export async function shardsToRead(invocation: Invocation): Promise<number> {
  return Math.max(await mostEver(invocation), invocation.runtime.settings.indexShards ?? FIRST_SHARDS);
}

/** Like {@link shardsToRead}, and it puts a raised setting on record. */
export async function adoptShards(invocation: Invocation): Promise<number> {
  const { settings, storage } = invocation.runtime;
  const { indexShards = FIRST_SHARDS } = settings;
  const stored = await mostEver(invocation);
  if (stored >= indexShards) return stored;
  const shards = { N: String(indexShards) };
  const command = new PutItemCommand({
    TableName: storage.tableName,
    Item: { ...KEY, v: { N: '2' }, kind: { S: 'layout' }, shards },
    ConditionExpression: 'attribute_not_exists(pk) OR shards < :shards',
    ExpressionAttributeValues: { ':shards': shards },
  });
  await send(invocation, command).catch((error: unknown) => {
    if (!(error instanceof ConditionalCheckFailedException)) throw error;
  });
  return indexShards;
}

/** A request's timeout runs while it waits for a socket, so no more are begun than a table's first shards need. */
export const inPartitions = <T>(partitions: string[], read: (partition: string) => Promise<T>) =>
  pMap(partitions, read, { concurrency: 2 * FIRST_SHARDS });
