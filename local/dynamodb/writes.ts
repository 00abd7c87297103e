import db, { type Callback, type Item, type Table } from 'dynalite/db/index.js';
import { noLock, type Request, run, validate } from './actions.ts';
import type { Change } from './feed.ts';
import { checkItem } from './limits.ts';
import { failedCondition, isRefusal, type Refusal } from './refusal.ts';
import { type Write, within } from './storage.ts';
import { type Database, indexPrefix, itemPrefix } from './tables.ts';

/** A request that has been worked out but not stored. With `refused`, its changes only say which items it read. */
export type Staged = { changes: Change[]; output?: object; refused?: Refusal };

/** Answers PutItem, UpdateItem, DeleteItem or BatchWriteItem, storing items and index rows in one batch. */
export async function write(database: Database, action: string, input: object): Promise<object | undefined> {
  const { changes, output, refused } = await stage(database, action, input);
  if (refused) throw refused;
  await database.storage.batch(changes.flatMap((change) => toWrites(database, change)));
  return output;
}

/** Works out a write without storing it. Throws when the request is invalid whatever the item holds. */
export async function stage(database: Database, action: string, input: object): Promise<Staged> {
  const request = validate(action, input);
  const changes: Change[] = [];
  try {
    return { changes, output: await record(database, action, request, changes) };
  } catch (error) {
    if (!isRefusal(error) || changes.length === 0) throw error;
    if (failedCondition(error)) {
      if (wantsOldItem(input)) error.body.Item = changes[0]?.before;
    } else if (action !== 'UpdateItem') throw error;
    return { changes, refused: error };
  }
}

/** The batch that stores a change and keeps every index and the feed in step with it. */
export function toWrites({ feed }: Database, change: Change, by?: object): Write[] {
  const { table, key, before, after } = change;
  const indexes = [...(table.GlobalSecondaryIndexes ?? []), ...(table.LocalSecondaryIndexes ?? [])];
  const { puts, deletes } = db.getIndexActions(indexes, before, after, table);
  // dynalite tells rows with equal index keys apart by a 24-bit hash, and loses those that collide.
  const rowKey = (row: { index: string; key: string }) => indexPrefix(table, row.index) + row.key + key;
  const itemKey = itemPrefix(table) + key;
  return [
    after ? { type: 'put', key: itemKey, value: after } : { type: 'del', key: itemKey },
    ...deletes.map((row): Write => ({ type: 'del', key: rowKey(row) })),
    ...puts.map((row): Write => ({ type: 'put', key: rowKey(row), value: row.item })),
    ...feed.rowsFor(change, by),
  ];
}

export async function expire(database: Database, table: Table, attribute: string, now: number): Promise<void> {
  const writes: Write[] = [];
  for await (const value of database.storage.values(within(itemPrefix(table)))) {
    const before = value as Item;
    if (!(Number(before[attribute]?.N) * 1000 <= now)) continue;
    const change = { table, key: db.createKey(before, table), before };
    writes.push(...toWrites(database, change, { type: 'Service', principalId: 'dynamodb.amazonaws.com' }));
  }
  await database.storage.batch(writes);
}

const wantsOldItem = (input: { ReturnValuesOnConditionCheckFailure?: unknown }) =>
  input.ReturnValuesOnConditionCheckFailure === 'ALL_OLD';

const discardedIndex = {
  put: (_key: string, _item: Item, done: Callback) => done(null),
  del: (_key: string, done: Callback) => done(null),
};

/** Runs a dynalite write against a store that notes its changes instead of making them. */
function record({ storage, tables }: Database, action: string, request: Request, changes: Change[]): Promise<object> {
  return run(action, request, {
    getTable: (name: string, done: Callback<Table>) => done(null, tables.get(name)),
    getIndexDb: () => discardedIndex,
    // dynalite calls this once for each item, then reads the item, then writes it.
    getItemDb(name: string) {
      const change: Change = { table: tables.get(name), key: '' };
      return {
        lock: noLock,
        get(key: string, done: Callback<Item>) {
          change.key = key;
          change.before = storage.getSync(itemPrefix(change.table) + key) as Item | undefined;
          changes.push(change);
          done(null, change.before);
        },
        put(_key: string, item: Item, done: Callback) {
          checkItem(item, change.table);
          change.after = item;
          done(null);
        },
        del: (_key: string, done: Callback) => done(null),
      };
    },
  });
}
