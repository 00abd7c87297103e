import type { TransactWriteItem } from '@aws-sdk/client-dynamodb';
import type { Question, Ruling } from '../model/checkpoint.ts';
import type { Storage } from './dynamodb.ts';
import type { Invoker } from './invoker.ts';
import type { ResolvedSettings } from './settings.ts';
import type { Telemetry } from './telemetry.ts';

/** One thing that the checkpoint asks. */
export type Check = (question: Question, signal: AbortSignal) => Promise<Ruling<TransactWriteItem>>;

/** Everything that handlers take from the world. Deployed, it comes from the environment; locally, from the gateway. */
export interface Runtime extends Telemetry {
  settings: ResolvedSettings;
  storage: Storage;
  /** Secret behind paging cursors. */
  cursorKey: string;
  /** Given to the control, MCP and sweeper functions, and to background tools. */
  invoker?: Invoker;
  /** What the checkpoint asks, besides each tool's own `requires` and `approval`. */
  checks?: readonly Check[];
  /** Epoch milliseconds. */
  now(): number;
  /** 32 random hex digits. */
  randomId(): string;
  sleep(milliseconds: number): Promise<void>;
}
