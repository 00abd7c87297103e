import { createCipheriv, createDecipheriv, hash, randomBytes } from 'node:crypto';
import { invalidFields } from '../model/problem.ts';
import type { Scope } from '../model/scope.ts';
import type { Invocation } from '../runtime/invocation.ts';

/** One page of a listing. */
export interface Page<Position> {
  /** The limit asked for, held to the deployment's page size. */
  readonly limit: number;
  /** Where the previous page ended: for DynamoDB, the `ExclusiveStartKey`. */
  readonly after: Position | undefined;
  /** Makes the next page's cursor: for DynamoDB, from `LastEvaluatedKey`. No position gives no cursor. */
  cursor(position: Position | undefined): string | undefined;
}

const IV_BYTES = 12;
const TAG_BYTES = 16;

/** Cursors are encrypted under a key of their own for each user and listing, so they can be neither read nor reused. */
export function openPage<Position>(
  owner: { secret: string; scope: Scope; listing: string; pageSize: number },
  { limit, cursor }: { limit?: number; cursor?: string },
): Page<Position> {
  const { secret, scope, listing, pageSize } = owner;
  const key = hash('sha256', JSON.stringify([secret, scope.tenantId, scope.userId, listing]), 'buffer');

  function seal(position: Position): string {
    const iv = randomBytes(IV_BYTES);
    const cipher = createCipheriv('aes-256-gcm', key, iv);
    const sealed = Buffer.concat([cipher.update(JSON.stringify(position)), cipher.final()]);
    return Buffer.concat([iv, cipher.getAuthTag(), sealed]).toString('base64url');
  }

  function open(text: string): Position {
    try {
      const bytes = Buffer.from(text, 'base64url');
      const decipher = createDecipheriv('aes-256-gcm', key, bytes.subarray(0, IV_BYTES), { authTagLength: TAG_BYTES });
      decipher.setAuthTag(bytes.subarray(IV_BYTES, IV_BYTES + TAG_BYTES));
      return JSON.parse(
        Buffer.concat([decipher.update(bytes.subarray(IV_BYTES + TAG_BYTES)), decipher.final()]).toString(),
      );
    } catch {
      const message = 'This is not a cursor from your previous page. Copy it exactly, or leave it out to start again.';
      throw invalidFields('invalid_arguments', [{ path: 'cursor', message }]);
    }
  }

  return {
    limit: Math.max(1, Math.min(limit ?? pageSize, pageSize)),
    after: cursor ? open(cursor) : undefined,
    cursor: (position) => (position === undefined ? undefined : seal(position)),
  };
}

/** A page of one of Oncegate's own listings. No tool's name holds a space, so these never share a key with a tool's. */
export function listingPage<Position>(
  { runtime }: Invocation,
  scope: Scope,
  listing: string,
  args: { limit?: number; cursor?: string },
) {
  const { cursorKey: secret, settings } = runtime;
  return openPage<Position>({ secret, scope, listing: `listing ${listing}`, pageSize: settings.limits.pageSize }, args);
}
