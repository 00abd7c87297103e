import type { OpenStatus, Settled } from '../../model/operation.ts';

export const EVENT_SOURCE = 'oncegate';

/** The statuses that wait for a person, with the detail type of each one's event. */
export const WAITING = {
  awaiting_approval: 'Operation Needs Approval',
  needs_review: 'Operation Needs Review',
} satisfies Partial<Record<OpenStatus, string>>;

export const SETTLED: readonly string[] = ['succeeded', 'failed', 'cancelled'] satisfies Settled['status'][];

/** The event for a change of status, if it has one. An operation that is born settled has told its caller already. */
export function detailType(before: string | undefined, after: string): string | undefined {
  if (before === after) return undefined;
  if (SETTLED.includes(after)) return before && 'Operation Settled';
  return WAITING[after as keyof typeof WAITING];
}
