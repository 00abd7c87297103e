import { fileURLToPath } from 'node:url';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { tables } from '../../examples/shop/data/tables.ts';
import { TABLE_LAYOUT } from '../../lambda/storage/layout.ts';
import { ensureTable } from '../../local/tables.ts';
import { Child } from './child.ts';
import { Wire } from './wire.ts';

export const OWN_TABLE = 'oncegate';

/** The embedded DynamoDB, in memory and in a process of its own. */
export interface Database {
  /** Reaches the engine directly. */
  client: DynamoDBClient;
  /** The way to it that can be watched, slowed and broken. */
  wire: Wire;
  close(): Promise<void>;
}

export async function startDatabase(): Promise<Database> {
  const engine = new Child(fileURLToPath(new URL('./engine-process.ts', import.meta.url)), [], {});
  const url = await engine.next<string>();
  const client = new DynamoDBClient({
    endpoint: url,
    region: 'us-east-1',
    credentials: { accessKeyId: 'local', secretAccessKey: 'local' },
  });
  await ensureTable(client, OWN_TABLE, TABLE_LAYOUT);
  await ensureTable(client, 'tickets', tables.tickets);
  await ensureTable(client, 'orders', tables.orders);
  await ensureTable(client, 'idempotency', { partitionKey: 'id' });
  const wire = await Wire.open(url);
  return {
    client,
    wire,
    async close() {
      client.destroy();
      await wire.close();
      engine.kill();
    },
  };
}
