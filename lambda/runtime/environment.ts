import { connectStorage } from './dynamodb.ts';
import type { Invoker } from './invoker.ts';
import type { Runtime } from './runtime.ts';
import { pooledRequests } from './sockets.ts';
import { streamCollector } from './stream-collector.ts';
import { system } from './system.ts';
import { powertoolsTelemetry } from './telemetry.ts';

/** The variables that the CDK construct sets on its functions. */
export interface Environment {
  /** Names the deployment in logs and metrics. */
  ONCEGATE_SERVICE: string;
  ONCEGATE_TABLE: string;
  /** Resolved settings, as JSON. */
  ONCEGATE_SETTINGS: string;
  ONCEGATE_CURSOR_KEY: string;
  /** The URLs of the console and the confirmation page, as JSON. */
  ONCEGATE_PAGES?: string;
  /** The business tables that this tool was given, as JSON from the tool's name for each to its real one. */
  ONCEGATE_TABLES?: string;
}

export function required(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`The environment variable ${name} is not set.`);
  return value;
}

export function runtimeFromEnvironment(invoker?: Invoker): Runtime {
  return {
    ...system,
    ...powertoolsTelemetry(required('ONCEGATE_SERVICE')),
    settings: JSON.parse(required('ONCEGATE_SETTINGS')),
    cursorKey: required('ONCEGATE_CURSOR_KEY'),
    pages: JSON.parse(process.env.ONCEGATE_PAGES ?? '{}'),
    invoker,
    storage: connectStorage({
      tableName: required('ONCEGATE_TABLE'),
      businessTables: JSON.parse(process.env.ONCEGATE_TABLES ?? '{}'),
      client: {
        // This leaves room for retries inside one invocation.
        requestHandler: pooledRequests(3_000),
        streamCollector,
      },
    }),
  };
}
