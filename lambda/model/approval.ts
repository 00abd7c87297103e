export interface Approval {
  /** Covers the operation, its exact arguments, the preview and the state. */
  digest: string;
  preview: unknown;
  stateVersion: string | number;
  expiresAt: number;
  approvedBy?: string;
}

export const DEFAULT_APPROVAL_SECONDS = 86_400;
export const MAX_PREVIEW_BYTES = 8_192;
