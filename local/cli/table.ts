import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { connectStorage } from '../../lambda/runtime/dynamodb.ts';
import { type Invocation, withInvocation } from '../../lambda/runtime/invocation.ts';
import { resolveSettings } from '../../lambda/runtime/settings.ts';
import { system } from '../../lambda/runtime/system.ts';
import { LOCAL_AWS, LOCAL_TABLE } from '../deployment.ts';

// For commands that go to the table itself, where others go through the API.

const engineFile = (data: string) => join(data, 'dynamodb-url');

/** Only one process can open the embedded engine's files, so a server says where it serves them. */
export const noteEngine = (data: string, url: string) => writeFile(engineFile(data), url);

/** A deployed table, reached with the AWS credentials of the environment; or the one of the server that runs on `data`. */
export async function withTable<T>(
  { table, data }: { table?: string; data?: string },
  work: (invocation: Invocation) => Promise<T>,
): Promise<T> {
  const endpoint = table
    ? undefined
    : await readFile(engineFile(data ?? ''), 'utf8').catch(() => {
        throw new Error(`No server has run on ${data}. Give --data for a local one, or --table for a deployment.`);
      });
  const client = table ? {} : { ...LOCAL_AWS, endpoint };
  const storage = connectStorage({ tableName: table ?? LOCAL_TABLE, businessTables: {}, client });
  const quiet = () => {};
  const runtime = {
    ...system,
    storage,
    settings: resolveSettings(),
    cursorKey: '',
    measure: quiet,
    log: { info: quiet, warn: quiet, error: quiet },
  };
  const deadline = Date.now() + 30_000;
  return withInvocation(runtime, { getRemainingTimeInMillis: () => deadline - Date.now() }, work).finally(() =>
    storage.client.destroy(),
  );
}
