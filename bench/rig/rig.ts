import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Issuer, startIssuer } from './authorizer.ts';
import { type Bundles, buildBundles, type FunctionName } from './bundles.ts';
import { type Database, startDatabase } from './database.ts';
import { Instance } from './instance.ts';
import { httpEvent } from './requests.ts';

/** What the measurements share. */
export interface Rig {
  bundles: Bundles;
  database: Database;
  issuer: Issuer;
  /** A new instance, which reaches the database over the wire. */
  start(name: FunctionName): Promise<Instance>;
}

export async function withRig<T>(work: (rig: Rig) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), 'oncegate-bench-'));
  try {
    const bundles = await buildBundles(folder);
    const [database, issuer] = await Promise.all([startDatabase(), startIssuer(bundles)]);
    const start = (name: FunctionName) => Instance.start(bundles, name, database.wire.url);
    return await work({ bundles, database, issuer, start }).finally(() =>
      Promise.all([database.close(), issuer.close()]),
    );
  } finally {
    await rm(folder, { recursive: true });
  }
}

/** Opens a run, and returns the headers of a call in it. */
export async function openRun(control: Instance, budget?: object): Promise<Record<string, string>> {
  const { body } = await control.call<{ runId: string }>(httpEvent('POST', '/runs', { body: { budget } }));
  return { 'oncegate-run': body.runId, 'oncegate-step': '1' };
}
