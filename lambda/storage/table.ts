import {
  type $Command,
  type AttributeValue,
  type DynamoDBClientResolvedConfig,
  GetItemCommand,
  QueryCommand,
  type QueryCommandInput,
  type ServiceInputTypes,
  type ServiceOutputTypes,
} from '@aws-sdk/client-dynamodb';
import type { Storage } from '../runtime/dynamodb.ts';
import { beforeDeadline, type Invocation } from '../runtime/invocation.ts';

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

export async function getItem(invocation: Invocation, Key: Item): Promise<Item | undefined> {
  const TableName = invocation.runtime.storage.tableName;
  return (await send(invocation, new GetItemCommand({ TableName, Key, ConsistentRead: true }))).Item;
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
