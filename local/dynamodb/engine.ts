import { type Feed, FeedRows } from './feed.ts';
import { read } from './reads.ts';
import { isRefusal, refusal } from './refusal.ts';
import { RequestTokens } from './request-tokens.ts';
import { openStorage } from './storage.ts';
import { Tables } from './tables.ts';
import { transactGet, transactWrite } from './transactions.ts';
import { expire, write } from './writes.ts';

/** DynamoDB's JSON protocol without a socket. For development and tests only. */
export type Engine = {
  /** Answers an action such as `PutItem`. Errors come back as DynamoDB sends them, in the status and body. */
  call(action: string, input: unknown): Promise<{ status: number; body: unknown }>;
  /** Records a table's changes from now on. */
  follow(table: string): Feed;
  /** Finishes the calls already made, then releases the data folder. */
  close(): Promise<void>;
};

/** Opens the embedded DynamoDB in `dataDir`, or in memory without one. */
export async function openEngine({ dataDir }: { dataDir?: string } = {}): Promise<Engine> {
  const storage = await openStorage(dataDir);
  const tables = await Tables.open(storage);
  const tokens = await RequestTokens.open(storage);
  const feed = await FeedRows.open(storage);
  const database = { storage, tables, feed };

  function dispatch(action: string, input: unknown): unknown {
    if (typeof input !== 'object' || input === null || Array.isArray(input)) {
      throw refusal('SerializationException', 'The request must be a JSON object');
    }
    switch (action) {
      case 'GetItem':
      case 'BatchGetItem':
      case 'Query':
      case 'Scan':
        return read(database, action, input);
      case 'PutItem':
      case 'UpdateItem':
      case 'DeleteItem':
      case 'BatchWriteItem':
        return write(database, action, input);
      case 'TransactWriteItems':
        return transactWrite(database, tokens, input);
      case 'TransactGetItems':
        return transactGet(database, input);
      case 'CreateTable':
        return tables.create(input);
      case 'DescribeTable':
        return tables.describe(input);
      case 'ListTables':
        return tables.list(input);
      case 'DeleteTable':
        return tables.delete(input);
      case 'UpdateTimeToLive':
        return tables.updateTimeToLive(input);
      case 'DescribeTimeToLive':
        return tables.describeTimeToLive(input);
      default:
        throw refusal('UnknownOperationException', `The embedded DynamoDB does not support the action "${action}"`);
    }
  }

  // Requests run one at a time, in order of arrival. That is all the isolation a transaction needs.
  let last: Promise<unknown> = Promise.resolve();
  return {
    call(action, input) {
      // dynalite changes its input, so it gets a copy.
      const json = JSON.stringify(input ?? null);
      const reply = last
        .then(() => dispatch(action, JSON.parse(json)))
        .then((body) => ({ status: 200, body }), toReply);
      last = reply;
      return reply;
    },
    follow(table) {
      feed.table = table;
      return {
        read: feed.read,
        drop: feed.drop,
        expire(attribute, now) {
          const done = last.then(() => expire(database, tables.get(table), attribute, now));
          last = done.catch(() => {});
          return done;
        },
      };
    },
    close: () => last.then(() => storage.close()),
  };
}

function toReply(error: unknown): { status: number; body: unknown } {
  if (isRefusal(error)) return { status: error.statusCode, body: error.body };
  return { status: 500, body: refusal('InternalServerError', String(error)).body };
}
