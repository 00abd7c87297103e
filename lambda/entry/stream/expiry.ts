import type { Kind } from '../../storage/codec.ts';

/** What is worth keeping. Chains and subjects only steer retries. */
export const ARCHIVED_KINDS: readonly Kind[] = ['operation', 'run', 'step', 'change'];

/** Who a stream record names when TTL, rather than a person, deleted the item. */
export const TTL_PRINCIPAL = 'dynamodb.amazonaws.com';
