import { createHash } from 'node:crypto';
import db, { type Item } from 'dynalite/db/index.js';
import * as z from 'zod';
import { itemBytes, MAX_TRANSACTION_ACTIONS, MAX_TRANSACTION_BYTES } from './limits.ts';
import { read } from './reads.ts';
import { failedCondition, invalid, parseRequest, refusal } from './refusal.ts';
import type { RequestTokens } from './request-tokens.ts';
import type { Database } from './tables.ts';
import { type Staged, stage, toWrites } from './writes.ts';

const actions = <T extends z.ZodType>(action: T) => z.array(action).min(1).max(MAX_TRANSACTION_ACTIONS);

const WriteRequest = z.object({
  ClientRequestToken: z.string().min(1).max(36).optional(),
  TransactItems: actions(
    z
      .object({
        Put: z.looseObject({}).optional(),
        Update: z.looseObject({ UpdateExpression: z.string() }).optional(),
        Delete: z.looseObject({}).optional(),
        ConditionCheck: z.looseObject({ ConditionExpression: z.string() }).optional(),
      })
      .refine((item) => Object.keys(item).length === 1, 'Give one of ConditionCheck, Put, Update and Delete'),
  ),
});

const GetRequest = z.object({
  TransactItems: actions(z.object({ Get: z.looseObject({ TableName: z.string(), Key: z.custom<Item>() }) })),
});

/** Answers TransactWriteItems: stages every action, then stores all of them in one batch, or none. */
export async function transactWrite(database: Database, tokens: RequestTokens, input: object): Promise<object> {
  const { TransactItems, ClientRequestToken: token } = parseRequest(WriteRequest, input);
  const use = token && { token, digest: createHash('sha256').update(JSON.stringify(TransactItems)).digest('base64') };
  if (use && tokens.isRepeat(use)) return {};

  const staged: Staged[] = [];
  for (const item of TransactItems) {
    for (const [kind, action] of Object.entries(item)) {
      // A check is a conditional delete whose change is never stored.
      staged.push(await stage(database, kind === 'ConditionCheck' ? 'DeleteItem' : `${kind}Item`, action));
    }
  }
  const touched = staged.flatMap(({ changes }) => changes);
  checkDistinct(touched.map(({ table, key }) => `${table.TableName}/${key}`));
  checkTotalSize(touched.map(({ after }) => after));
  if (staged.some(({ refused }) => refused)) throw cancellation(staged);

  const writes = touched
    .filter((_, position) => !TransactItems[position]?.ConditionCheck)
    .flatMap((change) => toWrites(database, change));
  await (use ? tokens.commit(use, writes) : database.storage.batch(writes));
  return {};
}

/** Answers TransactGetItems. No write comes between its reads, because the engine runs one request at a time. */
export async function transactGet(database: Database, input: object): Promise<object> {
  const gets = parseRequest(GetRequest, input).TransactItems.map(({ Get }) => Get);
  const Responses: { Item?: Item }[] = [];
  for (const get of gets) Responses.push(await read(database, 'GetItem', get));
  checkDistinct(gets.map(({ TableName, Key }) => `${TableName}/${db.createKey(Key, database.tables.get(TableName))}`));
  checkTotalSize(Responses.map(({ Item }) => Item));
  return { Responses };
}

function checkDistinct(keys: string[]): void {
  if (new Set(keys).size < keys.length) {
    throw invalid('Transaction request cannot include multiple operations on one item');
  }
}

function checkTotalSize(items: (Item | undefined)[]): void {
  const bytes = items.reduce((sum, item) => sum + (item ? itemBytes(item) : 0), 0);
  if (bytes > MAX_TRANSACTION_BYTES) throw invalid('Transaction request cannot be larger than 4 MB');
}

function cancellation(staged: Staged[]): Error {
  const CancellationReasons = staged.map(({ refused }) => {
    if (!refused) return { Code: 'None' };
    const Code = failedCondition(refused) ? 'ConditionalCheckFailed' : 'ValidationError';
    return { Code, Message: refused.body.message, Item: refused.body.Item };
  });
  const codes = CancellationReasons.map(({ Code }) => Code).join(', ');
  const message = `Transaction cancelled, please refer cancellation reasons for specific reasons [${codes}]`;
  return refusal('TransactionCanceledException', message, { CancellationReasons });
}
