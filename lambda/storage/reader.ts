import {
  DynamoDBDocumentClient,
  GetCommand,
  type GetCommandInput,
  type GetCommandOutput,
  QueryCommand,
  type QueryCommandInput,
  type QueryCommandOutput,
} from '@aws-sdk/lib-dynamodb';
import type { Storage } from '../runtime/dynamodb.ts';
import type { Invocation } from '../runtime/invocation.ts';
import { businessTable } from './table.ts';

/**
 * Reads business tables with ordinary lib-dynamodb inputs. `TableName` is the name under which the tool was given the
 * table. Reads are strongly consistent unless they use an index or say otherwise.
 */
export interface Reader {
  get(input: GetCommandInput): Promise<GetCommandOutput>;
  query(input: QueryCommandInput): Promise<QueryCommandOutput>;
}

const documentClients = new WeakMap<Storage, DynamoDBDocumentClient>();

function documents(storage: Storage): DynamoDBDocumentClient {
  const client = documentClients.get(storage) ?? DynamoDBDocumentClient.from(storage.client);
  documentClients.set(storage, client);
  return client;
}

export function businessReader({ runtime: { storage }, signal: abortSignal }: Invocation): Reader {
  const resolve = <Input extends { TableName: string | undefined; IndexName?: string }>(input: Input) => ({
    ConsistentRead: input.IndexName === undefined,
    ...input,
    TableName: businessTable(storage, input.TableName),
  });
  return Object.freeze<Reader>({
    get: async (input) => documents(storage).send(new GetCommand(resolve(input)), { abortSignal }),
    query: async (input) => documents(storage).send(new QueryCommand(resolve(input)), { abortSignal }),
  });
}
