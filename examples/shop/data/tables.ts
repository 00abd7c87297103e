import type { Scope } from 'oncegate';

/** The shop's own tables. The local project and the CDK stack both build them from this. */
export const tables = {
  orders: {
    partitionKey: 'id',
    indexes: { byOwner: { partitionKey: 'owner', sortKey: { name: 'orderId', type: 'number' } } },
  },
  tickets: { partitionKey: 'owner', sortKey: 'ticketId' },
  coupons: { partitionKey: 'code' },
  notes: { partitionKey: 'owner', sortKey: 'noteId' },
  stock: { partitionKey: 'id' },
} as const;

/** Ids are escaped, so that tenant "3#7" cannot pass for user 7 of tenant 3. */
export const compositeKey = (...parts: (string | number)[]) => parts.map(encodeURIComponent).join('#');

export const ownerKey = ({ tenantId, userId }: Pick<Scope, 'tenantId' | 'userId'>) => compositeKey(tenantId, userId);

/** Sorts by time, and is unique because the operation is. */
export const timeOrderedId = (prefix: string, operationId: string) =>
  `${prefix}_${Date.now().toString(36)}${operationId.slice(-12)}`;
