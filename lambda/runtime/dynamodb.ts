import { DynamoDBClient, type DynamoDBClientConfig } from '@aws-sdk/client-dynamodb';

export interface Storage {
  /** Oncegate's own table. */
  tableName: string;
  /** From the names that tools use to real table names. */
  businessTables: Record<string, string>;
  client: DynamoDBClient;
  /** Never retries, because a commit must know about each of its attempts to tell "no effect" from "unknown". */
  commitClient: DynamoDBClient;
}

export function connectStorage(options: {
  tableName: string;
  businessTables: Record<string, string>;
  client: DynamoDBClientConfig;
}): Storage {
  const client = new DynamoDBClient(options.client);
  const { requestHandler, credentials } = client.config;
  const commitClient = new DynamoDBClient({ ...options.client, requestHandler, credentials, maxAttempts: 1 });
  return { tableName: options.tableName, businessTables: options.businessTables, client, commitClient };
}
