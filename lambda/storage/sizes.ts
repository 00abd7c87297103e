import type { AttributeValue, TransactWriteItem } from '@aws-sdk/client-dynamodb';
import { Problem } from '../model/problem.ts';
import type { Item } from './table.ts';

const MAX_ACTIONS = 100;
const MAX_ITEM_BYTES = 400 * 1024;
const MAX_TRANSACTION_BYTES = 4 * 1024 * 1024;

const sum = (sizes: number[]) => sizes.reduce((total, size) => total + size, 0);

function valueBytes(value: AttributeValue): number {
  if (value.M) return 3 + itemBytes(value.M);
  if (value.L) return 3 + sum(value.L.map((each) => 1 + valueBytes(each)));
  const scalars = value.SS ?? value.NS ?? value.BS ?? [value.S ?? value.N ?? value.B ?? '1'];
  return sum(scalars.map((scalar) => Buffer.byteLength(scalar)));
}

export function itemBytes(item: Item): number {
  return sum(Object.entries(item).map(([name, value]) => Buffer.byteLength(name) + valueBytes(value)));
}

export function tooLargeToCommit(reason: string, cause?: unknown): Problem {
  return new Problem(
    'too_large',
    `This call is too large to commit: ${reason}. Nothing was changed. Do less in one call.`,
    {},
    { cause },
  );
}

/** Refuses, by name, what DynamoDB would refuse. */
export function checkTransactionSize(actions: TransactWriteItem[]): void {
  if (actions.length > MAX_ACTIONS) {
    throw tooLargeToCommit(`it needs ${actions.length} writes with its own record, and the limit is ${MAX_ACTIONS}`);
  }
  const sizes = actions.map(({ Put, Update }) => itemBytes(Put?.Item ?? Update?.ExpressionAttributeValues ?? {}));
  if (Math.max(...sizes) > MAX_ITEM_BYTES) throw tooLargeToCommit('one item is over the limit of 400 KB');
  if (sum(sizes) > MAX_TRANSACTION_BYTES) throw tooLargeToCommit('its writes are over the limit of 4 MB');
}
