import type { TransactWriteItem } from '@aws-sdk/client-dynamodb';
import type { Chain } from '../model/chain.ts';
import type { Operation } from '../model/operation.ts';
import type { Owner } from '../model/scope.ts';
import type { Invocation } from '../runtime/invocation.ts';
import { CHAIN, SUBJECT } from './codecs.ts';
import { join, primaryKey, retentionMs } from './layout.ts';
import { getItem } from './table.ts';

const runPartition = ({ tenantId, userId }: Owner, tool: string, runId: string) =>
  join('chain', tenantId, userId, tool, runId);
const windowKey = ({ tenantId, userId }: Owner, tool: string, subject: string) =>
  primaryKey(join('chain', tenantId, userId, tool, subject), 'window');
const subjectKey = ({ tenantId, userId }: Owner, tool: string, digest: string) =>
  primaryKey(join('subject', tenantId, userId, tool, digest), 'subject');

export async function getWindowChain(invocation: Invocation, owner: Owner, tool: string, subject: string) {
  const item = await getItem(invocation, windowKey(owner, tool, subject));
  return item && CHAIN.decode(item);
}

export async function getRunChain(invocation: Invocation, owner: Owner, tool: string, runId: string, subject: string) {
  const item = await getItem(invocation, primaryKey(runPartition(owner, tool, runId), subject));
  return item && CHAIN.decode(item);
}

/** Moves a chain on, unless another operation has done so since it was read. */
export function putChain(
  { runtime }: Invocation,
  { scope, tool }: Operation,
  chain: Chain,
  previous: Chain,
): TransactWriteItem {
  const key = chain.runId
    ? primaryKey(runPartition(scope, tool, chain.runId), chain.subject)
    : windowKey(scope, tool, chain.subject);
  const settledAt = chain.latest?.settledAt;
  return {
    Put: {
      TableName: runtime.storage.tableName,
      Item: {
        ...CHAIN.encode(key, chain, settledAt === undefined ? undefined : settledAt + retentionMs(runtime.settings)),
        revision: { S: chain.revision ?? '' },
      },
      ConditionExpression: previous.revision ? 'revision = :revision' : 'attribute_not_exists(pk)',
      ExpressionAttributeValues: previous.revision ? { ':revision': { S: previous.revision } } : undefined,
    },
  };
}

/** Notes which subject these arguments had, for a retry that meets a schema which no longer gives the same one. */
export function putSubject(
  { runtime }: Invocation,
  { scope, tool, digest, subject, createdAt }: Operation,
): TransactWriteItem {
  const Item = SUBJECT.encode(subjectKey(scope, tool, digest), subject, createdAt + retentionMs(runtime.settings));
  return { Put: { TableName: runtime.storage.tableName, Item } };
}

export async function getSubject(invocation: Invocation, owner: Owner, tool: string, digest: string) {
  const item = await getItem(invocation, subjectKey(owner, tool, digest));
  return item && SUBJECT.decode(item);
}
