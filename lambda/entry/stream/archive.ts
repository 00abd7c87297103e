import type { DynamoDBRecord } from 'aws-lambda';
import type { ObjectStore } from '../../runtime/objects.ts';
import { formatOf, type Kind } from '../../storage/codec.ts';
import { runCounters, split } from '../../storage/layout.ts';
import type { Item } from '../../storage/table.ts';
import { decodeEntry } from '../../storage/timeline.ts';
import { ARCHIVED_KINDS, TTL_PRINCIPAL } from './expiry.ts';

/** Made from the item's key alone, so that a second delivery writes the same object. */
function objectKey(kind: Kind, item: Item): string {
  const [, tenantId = '', ...rest] = split(item.pk?.S ?? '');
  const name = kind === 'step' ? `${rest.at(-1)}/${split(item.sk?.S ?? '').join('-')}` : rest.at(-1);
  return `${kind}s/tenant=${encodeURIComponent(tenantId)}/${name}.json`;
}

function archived(item: Item): object {
  const { kind, value } = decodeEntry(item);
  // Bindings are not kept. A settled operation has them only for its tool's `reverse`.
  if (kind === 'operation') return { ...value, afterwards: undefined };
  if (kind !== 'run') return value;
  const { bindings, ...run } = value;
  return { ...run, used: runCounters(item) };
}

/** Keeps an item that TTL has deleted. One that a person deleted was meant to go, and is left alone. */
export async function archiveExpired(archive: ObjectStore, record: DynamoDBRecord, signal: AbortSignal) {
  const item = record.dynamodb?.OldImage as Item | undefined;
  const kind = ARCHIVED_KINDS.find((each) => each === item?.kind?.S);
  if (!item || !kind || record.eventName !== 'REMOVE' || record.userIdentity?.principalId !== TTL_PRINCIPAL) return;
  const [, tenantId] = split(item.pk?.S ?? '');
  const body = JSON.stringify({ format: formatOf(item), kind, tenantId, record: archived(item) });
  await archive.put(objectKey(kind, item), `${body}\n`, signal);
}
