import { nextNeeds } from './approval.ts';
import type { Operation } from './operation.ts';

/** The URLs of the pages that a deployment serves. */
export interface Pages {
  console?: string;
  confirm?: string;
}

export const awaitsRequester = (operation: Operation) =>
  operation.status === 'awaiting_approval' && nextNeeds(operation.approval)[0]?.by === 'requester';

export const confirmationLink = (id: string, pages: Pages = {}) => pages.confirm && `${pages.confirm}#${id}`;

/** Where a person sees the operation, and decides if it waits for them. The link itself grants nothing. */
export function linkTo(operation: Operation, pages: Pages = {}): string | undefined {
  if (awaitsRequester(operation)) return confirmationLink(operation.id, pages);
  return pages.console && `${pages.console}#/operations/${operation.id}`;
}
