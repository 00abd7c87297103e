import { PutObjectCommand, type S3Client } from '@aws-sdk/client-s3';
import type { DynamoDBRecord } from 'aws-lambda';
import type { Run } from '../../model/run.ts';
import { decode, FORMAT, type Kind, runCounters, split } from '../../storage/layout.ts';
import type { Item } from '../../storage/table.ts';
import { ARCHIVED_KINDS, TTL_PRINCIPAL } from './expiry.ts';

export interface Archive {
  client: S3Client;
  bucket: string;
}

/** Made from the item's key alone, so that a second delivery writes the same object. */
function objectKey(kind: Kind, item: Item): string {
  const [, tenantId = '', ...rest] = split(item.pk?.S ?? '');
  const name = kind === 'step' ? `${rest.at(-1)}/${split(item.sk?.S ?? '').join('-')}` : rest.at(-1);
  return `${kind}s/tenant=${encodeURIComponent(tenantId)}/${name}.json`;
}

function contentOf(kind: Kind, item: Item): object {
  if (kind !== 'run') return decode(item);
  // Only runs still hold bindings: an operation drops them when it settles, and only then gets a TTL.
  const { bindings, ...run } = decode<Run>(item);
  return { ...run, used: runCounters(item) };
}

/** Keeps an item that TTL has deleted. One that a person deleted was meant to go, and is left alone. */
export async function archiveExpired({ client, bucket }: Archive, record: DynamoDBRecord, abortSignal: AbortSignal) {
  const item = record.dynamodb?.OldImage as Item | undefined;
  const kind = ARCHIVED_KINDS.find((each) => each === item?.kind?.S);
  if (!item || !kind || record.eventName !== 'REMOVE' || record.userIdentity?.principalId !== TTL_PRINCIPAL) return;
  const [, tenantId] = split(item.pk?.S ?? '');
  const command = new PutObjectCommand({
    Bucket: bucket,
    Key: objectKey(kind, item),
    ContentType: 'application/json',
    Body: `${JSON.stringify({ format: FORMAT, kind, tenantId, record: contentOf(kind, item) })}\n`,
  });
  await client.send(command, { abortSignal });
}
