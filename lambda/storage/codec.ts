import type { Item } from './table.ts';

export type Kind = 'operation' | 'marker' | 'chain' | 'subject' | 'run' | 'request' | 'step';

/** Turns one kind of value into an item, and back. */
export interface Codec<T> {
  encode(key: Item, value: T, keepUntil?: number): Item;
  decode(item: Item): T;
}

interface Formats<T, Bodies> {
  /** A reader for each format that a release has written. Old items are upgraded here, and none is ever removed. */
  read: { [Format in keyof Bodies]: (body: Bodies[Format]) => T };
  /** The oldest format that holds this value, so that an earlier release can read whatever it can also act on. */
  write(value: T): { [Format in keyof Bodies]: [Format, Bodies[Format]] }[keyof Bodies];
}

/** The content is one JSON text, so DynamoDB's limits on nesting and numbers never reach a user's data. */
export function codec<T, Bodies extends Record<number, object>>(kind: Kind, formats: Formats<T, Bodies>): Codec<T> {
  return {
    encode(key, value, keepUntil) {
      const [format, body] = formats.write(value);
      return {
        ...key,
        v: { N: String(format) },
        kind: { S: kind },
        body: { S: JSON.stringify(body) },
        ...(keepUntil !== undefined && { ttl: { N: String(Math.ceil(keepUntil / 1000)) } }),
      };
    },
    decode(item) {
      const read = formats.read[formatOf(item)];
      if (!read || item.body?.S === undefined) {
        throw new Error(`A stored ${kind} has format ${formatOf(item)}, which this release cannot read.`);
      }
      return read(JSON.parse(item.body.S));
    },
  };
}

export const formatOf = (item: Item) => Number(item.v?.N);
