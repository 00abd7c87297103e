import type { Drift, Shown } from './preview.ts';

export interface Approval extends Shown {
  /** Covers the operation, its exact arguments, the preview and the state. */
  digest: string;
  stateVersion: string | number;
  expiresAt: number;
  approvedBy?: string;
  /** Why it went stale, if it did. */
  drift?: Drift;
}

export const DEFAULT_APPROVAL_SECONDS = 86_400;
export const MAX_PREVIEW_BYTES = 8_192;
