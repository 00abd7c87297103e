import * as z from 'zod';
import { type Asked, MAX_APPROVERS, type Need, needsFrom } from '../model/needs.ts';
import type { PreviewValue } from '../model/preview.ts';
import type { VersionedItem } from '../storage/staging.ts';
import type { OperationContext } from './context.ts';
import type { Awaitable } from './definition.ts';

/** What an approver is shown, up to 8 KiB in all, and the state that it describes. The requester sees it too. */
export interface Preview {
  /** What is asked, in one line of up to 200 characters: "Refund $12.00 of order 42". */
  summary?: string;
  /** What a person needs in order to decide, each under a label of its own. */
  values?: PreviewValue[];
  /** Any JSON. */
  preview?: unknown;
  /** Left out, the approval covers the arguments alone, and never goes stale. */
  state?: {
    /** The approval goes stale when this changes. */
    version: string | number;
    /** Where DynamoDB holds that version. The commit is then conditional on it; otherwise it is checked just before. */
    item?: VersionedItem;
  };
}

/** When and how a person approves a tool's operations. */
export interface ApprovalPolicy<Args> {
  /** Whether this call needs approval. By default every call does. */
  when?(args: Args, context: OperationContext): Awaitable<boolean>;
  /** Who must agree. By default, any one approver. */
  needs?: Asked | ((args: Args, context: OperationContext) => Awaitable<Asked>);
  /** Builds the preview from the tool's own data. It runs again at approval, to see whether the state has changed. Without it, people see the arguments. */
  preview?(args: Args, context: OperationContext): Awaitable<Preview>;
  /** Default one day. */
  expiresInSeconds?: number;
  /** Lets the requester approve, with a second token that has the approve scope. */
  allowSelfApproval?: boolean;
}

export const approversSchema = () =>
  z.strictObject({
    count: z.int().min(1).max(MAX_APPROVERS).optional(),
    roles: z.array(z.string().min(1).max(200)).min(1).max(20).optional(),
  });

/** A slip here would let work start with fewer people than were meant, so it throws. */
export function checkedNeeds(asked: unknown): Need[] {
  const { data, error } = z
    .strictObject({ confirm: z.boolean().optional(), approve: approversSchema().optional() })
    .safeParse(asked);
  if (error) throw new Error(`approval.needs is not valid.\n${z.prettifyError(error)}`);
  const needs = needsFrom(data);
  if (needs.length === 0)
    throw new Error('approval.needs asks nobody. Give confirm or approve, or return false from when.');
  return needs;
}
