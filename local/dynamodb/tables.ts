import type { Callback, Table } from 'dynalite/db/index.js';
import * as z from 'zod';
import { noLock, run, validate } from './actions.ts';
import type { FeedRows } from './feed.ts';
import { parseRequest, refusal } from './refusal.ts';
import { type Storage, within } from './storage.ts';

type Entry = { table: Table; ttlAttribute?: string };

const CATALOG = 'table/';
const TimeToLiveRequest = z.object({
  TableName: z.string(),
  TimeToLiveSpecification: z.object({ Enabled: z.boolean(), AttributeName: z.string().min(1) }),
});

// Rows are filed by id, so that a new table never meets what a crash left of a deleted namesake.
const rowsPrefix = (table: Table) => `rows/${table.TableId}/`;

/** Where the table's items are stored. */
export const itemPrefix = (table: Table) => `${rowsPrefix(table)}item/`;

/** Where an index's copies of items are stored. */
export const indexPrefix = (table: Table, index: string) => `${rowsPrefix(table)}index/${index}/`;

/** The catalog of tables. Every change to it is complete when its request returns. */
export class Tables {
  readonly #storage: Storage;
  readonly #entries: Map<string, Entry>;

  static async open(storage: Storage): Promise<Tables> {
    return new Tables(storage, (await storage.values(within(CATALOG)).all()) as Entry[]);
  }

  private constructor(storage: Storage, entries: Entry[]) {
    this.#storage = storage;
    this.#entries = new Map(entries.map((entry) => [entry.table.TableName, entry]));
  }

  get(name: string): Table {
    return this.#entry(name).table;
  }

  async create(input: object) {
    const request = validate('CreateTable', input);
    if (this.#entries.has(request.TableName)) {
      throw refusal('ResourceInUseException', `Table already exists: ${request.TableName}`);
    }
    // dynalite only writes the description: it would activate the table later, from a timer.
    const tableDb = {
      awsRegion: 'us-east-1',
      awsAccountId: '000000000000',
      lock: noLock,
      get: (_name: string, done: Callback) => done(null),
      put: (_name: string, _table: Table, done: Callback) => done(null),
    };
    const created = (await run('CreateTable', request, { tableDb })) as { TableDescription: Table };
    const table = { ...structuredClone(created.TableDescription), TableStatus: 'ACTIVE' };
    for (const index of table.GlobalSecondaryIndexes ?? []) index.IndexStatus = 'ACTIVE';
    await this.#save({ table });
    return { TableDescription: structuredClone(table) };
  }

  describe(input: object) {
    return { Table: structuredClone(this.get(validate('DescribeTable', input).TableName)) };
  }

  list(input: object) {
    const { ExclusiveStartTableName = '', Limit = 100 } = validate('ListTables', input);
    const names = [...this.#entries.keys()].filter((name) => name > ExclusiveStartTableName).sort();
    const TableNames = names.slice(0, Limit);
    return { TableNames, LastEvaluatedTableName: names.length > Limit ? TableNames.at(-1) : undefined };
  }

  async delete(input: object) {
    const table = this.get(validate('DeleteTable', input).TableName);
    await this.#storage.batch([{ type: 'del', key: CATALOG + table.TableName }]);
    this.#entries.delete(table.TableName);
    await this.#storage.clear(within(rowsPrefix(table)));
    return { TableDescription: { ...table, TableStatus: 'DELETING' } };
  }

  /** Records the setting. Expired items stay until the feed is asked to expire them, as DynamoDB may leave them for days. */
  async updateTimeToLive(input: object) {
    const { TableName, TimeToLiveSpecification } = parseRequest(TimeToLiveRequest, input);
    const { Enabled, AttributeName } = TimeToLiveSpecification;
    await this.#save({ table: this.get(TableName), ttlAttribute: Enabled ? AttributeName : undefined });
    return { TimeToLiveSpecification };
  }

  describeTimeToLive(input: object) {
    const AttributeName = this.#entry(validate('DescribeTimeToLive', input).TableName).ttlAttribute;
    return { TimeToLiveDescription: { TimeToLiveStatus: AttributeName ? 'ENABLED' : 'DISABLED', AttributeName } };
  }

  #entry(name: string): Entry {
    const entry = this.#entries.get(name);
    if (!entry) throw refusal('ResourceNotFoundException', `Requested resource not found: Table: ${name} not found`);
    return entry;
  }

  async #save(entry: Entry): Promise<void> {
    await this.#storage.batch([{ type: 'put', key: CATALOG + entry.table.TableName, value: entry }]);
    this.#entries.set(entry.table.TableName, entry);
  }
}

/** The items and their tables, which is all that a read or a write needs. */
export type Database = { storage: Storage; tables: Tables; feed: FeedRows };
