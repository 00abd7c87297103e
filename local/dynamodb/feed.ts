import type { DynamoDBRecord } from 'aws-lambda';
import type { Item, Table } from 'dynalite/db/index.js';
import { type Storage, type Write, within } from './storage.ts';

const ROWS = 'feed/';

/** What a request would do to one item. */
export type Change = { table: Table; key: string; before?: Item; after?: Item };

/** One table's changes, as DynamoDB Streams gives them, for one reader. */
export interface Feed {
  /** The oldest records that have not been dropped. */
  read(limit: number): Promise<DynamoDBRecord[]>;
  drop(records: DynamoDBRecord[]): Promise<void>;
  /** Deletes the items whose `attribute` is a time before `now`, as TTL does. */
  expire(attribute: string, now: number): Promise<void>;
}

/** Keeps records in the batch that makes the change, so that none is lost to a crash. */
export class FeedRows {
  /** The table that is followed, if any. */
  table?: string;
  readonly #storage: Storage;
  #sequence: number;

  static async open(storage: Storage): Promise<FeedRows> {
    const [last] = (await storage.values(within(ROWS, { reverse: true, limit: 1 })).all()) as DynamoDBRecord[];
    // From the clock, so that numbers go on rising after the rows are gone.
    return new FeedRows(storage, Math.max(Number(last?.dynamodb?.SequenceNumber ?? 0), Date.now() * 1000));
  }

  private constructor(storage: Storage, sequence: number) {
    this.#storage = storage;
    this.#sequence = sequence;
  }

  rowsFor({ table, before, after }: Change, userIdentity?: object): Write[] {
    if (table.TableName !== this.table || !(before ?? after)) return [];
    const SequenceNumber = String(++this.#sequence);
    const { pk, sk } = after ?? before ?? {};
    const eventName = after ? (before ? 'MODIFY' : 'INSERT') : 'REMOVE';
    const dynamodb = { Keys: { pk, sk }, OldImage: before, NewImage: after, SequenceNumber };
    return [{ type: 'put', key: ROWS + SequenceNumber, value: { eventName, userIdentity, dynamodb } }];
  }

  read = (limit: number) => this.#storage.values(within(ROWS, { limit })).all() as Promise<DynamoDBRecord[]>;

  drop = (records: DynamoDBRecord[]) =>
    this.#storage.batch(records.map(({ dynamodb }) => ({ type: 'del', key: ROWS + dynamodb?.SequenceNumber })));
}
