import {
  type $Command,
  type AttributeValue,
  BatchGetItemCommand,
  ConditionalCheckFailedException,
  type DynamoDBClientResolvedConfig,
  GetItemCommand,
  PutItemCommand,
  QueryCommand,
  type QueryCommandInput,
  type ServiceInputTypes,
  type ServiceOutputTypes,
} from '@aws-sdk/client-dynamodb';
import { Problem } from '../model/problem.ts';
import type { Storage } from '../runtime/dynamodb.ts';
import { beforeDeadline, type Invocation, pause } from '../runtime/invocation.ts';

export type Item = Record<string, AttributeValue>;

export function businessTable({ businessTables }: Storage, name: string | undefined): string {
  const real = name !== undefined && Object.hasOwn(businessTables, name) && businessTables[name];
  if (!real) throw new Error(`This tool was not given a table named "${name}".`);
  return real;
}

/** Sends one request for an invocation. The SDK would sleep between its retries past the deadline. */
export function send<Input extends ServiceInputTypes, Output extends ServiceOutputTypes>(
  invocation: Invocation,
  command: $Command<Input, Output, DynamoDBClientResolvedConfig, ServiceInputTypes, ServiceOutputTypes>,
  client = invocation.runtime.storage.client,
): Promise<Output> {
  return beforeDeadline(invocation, client.send(command, { abortSignal: invocation.signal }));
}

/** For the `catch` of a write that is simply not needed if its condition fails. */
export function ignoreFailedCondition(error: unknown): void {
  if (!(error instanceof ConditionalCheckFailedException)) throw error;
}

export async function getItem(invocation: Invocation, Key: Item): Promise<Item | undefined> {
  const TableName = invocation.runtime.storage.tableName;
  return (await send(invocation, new GetItemCommand({ TableName, Key, ConsistentRead: true }))).Item;
}

export async function putItem(invocation: Invocation, Item: Item): Promise<void> {
  await send(invocation, new PutItemCommand({ TableName: invocation.runtime.storage.tableName, Item }));
}

const MAX_BATCH_READS = 4;

/** Reads several items in one request, strongly consistently. The answer has a place for each key. */
export async function getItems(invocation: Invocation, keys: Item[]): Promise<(Item | undefined)[]> {
  const table = invocation.runtime.storage.tableName;
  const found: Item[] = [];
  let Keys = keys;
  for (let read = 0; Keys.length > 0; read++) {
    if (read === MAX_BATCH_READS)
      throw new Problem('unavailable', 'The database is busy. This call had no effect; send it again.');
    if (read > 0) await pause(invocation, read);
    const command = new BatchGetItemCommand({ RequestItems: { [table]: { Keys, ConsistentRead: true } } });
    const { Responses, UnprocessedKeys } = await send(invocation, command);
    found.push(...(Responses?.[table] ?? []));
    Keys = UnprocessedKeys?.[table]?.Keys ?? [];
  }
  return keys.map(({ pk, sk }) => found.find((item) => item.pk?.S === pk?.S && item.sk?.S === sk?.S));
}

/** Every item that a query of Oncegate's table finds. A page is read only once the one before has been used up. */
export async function* queryItems(invocation: Invocation, query: Omit<QueryCommandInput, 'TableName'>) {
  const TableName = invocation.runtime.storage.tableName;
  let after: Item | undefined;
  do {
    const page = await send(invocation, new QueryCommand({ ...query, TableName, ExclusiveStartKey: after }));
    yield* page.Items ?? [];
    after = page.LastEvaluatedKey;
  } while (after);
}
