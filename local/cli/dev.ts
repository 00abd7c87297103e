import { powertoolsTelemetry } from '../../lambda/runtime/telemetry.ts';
import { deployLocally } from '../deployment.ts';
import { startEmbedded } from './dynamodb.ts';
import { loadProject } from './load-project.ts';
import { closeOnSignal } from './shutdown.ts';
import { noteEngine } from './table.ts';
import { welcome } from './welcome.ts';

/** Deployed, the sweeper runs once a minute. A developer should not have to wait that long. */
const SWEEP_MS = 2_000;

export async function dev(options: { project: string; port: number; data: string; dynamodb?: string }): Promise<void> {
  const { port, data, dynamodb } = options;
  // Under the reloader, a server that outlived it would hold on to the port and the data.
  process.once('disconnect', () => process.exit(1));
  const project = await loadProject(options.project);
  const embedded = dynamodb ? undefined : await startEmbedded(data);
  const { log } = powertoolsTelemetry('oncegate');
  const deployment = await deployLocally(project, {
    port,
    dataDir: data,
    dynamodb: {
      endpoint: dynamodb ?? embedded?.url,
      requestHandler: { requestTimeout: 3_000, throwOnRequestTimeout: true },
    },
    telemetry: { log, measure() {} },
  }).catch((error: NodeJS.ErrnoException) => {
    throw dynamodb && error.syscall === 'connect'
      ? new Error(`Nothing answers at ${dynamodb}. Start DynamoDB there, or leave --dynamodb out.`)
      : error;
  });

  await noteEngine(data, dynamodb ?? embedded?.url ?? '');
  let sweeping: Promise<void> | undefined;
  const sweeper = setInterval(() => {
    sweeping ??= deployment.functions
      .sweep()
      .catch((error: unknown) => log.error('A sweep failed', { error }))
      .finally(() => {
        sweeping = undefined;
      });
  }, SWEEP_MS);
  closeOnSignal(async () => {
    clearInterval(sweeper);
    await sweeping;
    await deployment.close();
    await embedded?.close();
  });
  console.log(await welcome(project, deployment, data));
  process.send?.('serving');
}
