import { hash } from 'node:crypto';
import { PutItemCommand } from '@aws-sdk/client-dynamodb';
import type { Storage } from '../runtime/dynamodb.ts';
import type { Invocation } from '../runtime/invocation.ts';
import { FIRST_SHARDS, type Format, join, partition, primaryKey, sortableTime } from './layout.ts';
import { getItem, type Item, ignoreFailedCondition, send } from './table.ts';

// The table records how many shards it has, and that number only grows. The sweeper raises it to the setting, readers
// read that many, and writers use no more than they have seen on record. So no deploy or rollback can hide an item.

const KEY = primaryKey('layout#shards', 'layout');

export const shardsOnRecord = async (invocation: Invocation) =>
  Number((await getItem(invocation, KEY))?.shards?.N ?? FIRST_SHARDS);

/** Like {@link shardsOnRecord}, once a raised setting is on record. */
export async function adoptShards(invocation: Invocation): Promise<number> {
  const { settings, storage } = invocation.runtime;
  const { indexShards = FIRST_SHARDS } = settings;
  const stored = await shardsOnRecord(invocation);
  if (stored >= indexShards) return stored;
  const shards = { N: String(indexShards) };
  const command = new PutItemCommand({
    TableName: storage.tableName,
    Item: { ...KEY, v: { N: '2' }, kind: { S: 'layout' }, shards },
    ConditionExpression: 'attribute_not_exists(pk) OR shards < :shards',
    ExpressionAttributeValues: { ':shards': shards },
  });
  await send(invocation, command).catch(ignoreFailedCondition);
  return indexShards;
}

const seen = new WeakMap<Storage, { shards: number; at: number }>();
const LOOK_AGAIN_MS = 60_000;

/** Lets this instance write to more shards, if the settings ask for them. With the default, it reads nothing. */
export async function learnShards(invocation: Invocation): Promise<void> {
  const { settings, storage, now } = invocation.runtime;
  const { shards = FIRST_SHARDS, at = 0 } = seen.get(storage) ?? {};
  if (shards >= (settings.indexShards ?? FIRST_SHARDS) || now() < at + LOOK_AGAIN_MS) return;
  // Fewer shards are always safe, so no call fails for want of this.
  seen.set(storage, { shards: await shardsOnRecord(invocation).catch(() => shards), at: now() });
}

export function shardOf({ runtime: { settings, storage } }: Invocation, id: string): number {
  const shards = Math.min(settings.indexShards ?? FIRST_SHARDS, seen.get(storage)?.shards ?? FIRST_SHARDS);
  return (hash('sha1', id, 'buffer')[0] ?? 0) % shards;
}

export function tenantIndexKeys(
  invocation: Invocation,
  tenantId: string,
  at: number,
  id: string,
  format: Format = 1,
): Item {
  return {
    tenantKey: { S: partition(format, tenantId, shardOf(invocation, id)) },
    timeKey: { S: join(sortableTime(at), id) },
  };
}
