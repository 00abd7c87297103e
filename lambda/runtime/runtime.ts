import type { TransactWriteItem } from '@aws-sdk/client-dynamodb';
import type { CatalogEntry } from '../model/catalog.ts';
import type { Inquiry, Ruling } from '../model/checkpoint.ts';
import type { Share } from '../model/counter.ts';
import type { Pages } from '../model/links.ts';
import type { Scope } from '../model/scope.ts';
import type { Storage } from './dynamodb.ts';
import type { Invocation } from './invocation.ts';
import type { Invoker } from './invoker.ts';
import type { ResolvedSettings } from './settings.ts';
import type { Telemetry } from './telemetry.ts';

/** One thing that the checkpoint asks. */
export type Check = (inquiry: Inquiry, invocation: Invocation) => Promise<Ruling<TransactWriteItem>>;

/** Stops, policy and limits, as the engine sees them. Only a deployment that has rules loads the code behind this. */
export interface Rules {
  check: Check;
  /** Reads a tenant's rules if they are stale, so that `check` need not wait for that. */
  refresh(invocation: Invocation, tenantId: string): Promise<unknown>;
  /** The tools that the rules leave to this caller. */
  usable(invocation: Invocation, scope: Scope, tools: CatalogEntry[]): Promise<CatalogEntry[]>;
  giveBack(invocation: Invocation, tenantId: string, shares: Share[]): TransactWriteItem[];
}

/** Everything that handlers take from the world. Deployed, it comes from the environment; locally, from the gateway. */
export interface Runtime extends Telemetry {
  settings: ResolvedSettings;
  storage: Storage;
  /** Secret behind paging cursors. */
  cursorKey: string;
  /** Given to the control, MCP and sweeper functions, and to background tools, workflows and their steps. */
  invoker?: Invoker;
  rules?: Rules;
  pages?: Pages;
  /** What the checkpoint asks, besides the rules and each tool's own `requires` and `approval`. */
  checks?: readonly Check[];
  /** Epoch milliseconds. */
  now(): number;
  /** 32 random hex digits. */
  randomId(): string;
  sleep(milliseconds: number): Promise<void>;
}
