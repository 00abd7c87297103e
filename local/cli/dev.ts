import { join } from 'node:path';
import { powertoolsTelemetry } from '../../lambda/runtime/telemetry.ts';
import { deployLocally, LOCAL_TABLE } from '../deployment.ts';
import { folderObjects } from '../objects.ts';
import type { Project } from '../project.ts';
import { startEmbedded } from './dynamodb.ts';
import { loadProject } from './load-project.ts';
import { closeOnSignal } from './shutdown.ts';
import { noteEngine } from './table.ts';
import { welcome } from './welcome.ts';

/** Deployed, the sweeper runs once a minute. A developer should not have to wait that long. */
const SWEEP_MS = 2_000;
const STREAM_MS = 250;
const SEAL_MS = 60_000;
const EXPIRE_MS = 3_600_000;

/** Runs `work` at intervals, never twice at once. What it returns ends that, and waits for the last run. */
function every(milliseconds: number, work: () => Promise<unknown>, failed: (error: unknown) => void) {
  let running: Promise<unknown> | undefined;
  const timer = setInterval(() => {
    running ??= work()
      .catch(failed)
      .finally(() => {
        running = undefined;
      });
  }, milliseconds);
  return async () => {
    clearInterval(timer);
    await running;
  };
}

function notifying(project: Project, url: string | undefined): Project {
  if (!url) return project;
  const secret = process.env.ONCEGATE_NOTIFY_SECRET?.trim();
  if (!secret) throw new Error('--notify needs the whsec_ secret that signs notifications in ONCEGATE_NOTIFY_SECRET.');
  return { ...project, notify: { ...project.notify, webhook: { url, secret } } };
}

export async function dev(options: {
  project: string;
  port: number;
  data: string;
  dynamodb?: string;
  notify?: string;
}): Promise<void> {
  const { port, data, dynamodb } = options;
  // Under the reloader, a server that outlived it would hold on to the port and the data.
  process.once('disconnect', () => process.exit(1));
  const project = notifying(await loadProject(options.project), options.notify);
  if (dynamodb && project.notify) throw new Error('Notifications need the embedded DynamoDB. Leave --dynamodb out.');
  const embedded = dynamodb ? undefined : await startEmbedded(data);
  const { log } = powertoolsTelemetry('oncegate');
  const deployment = await deployLocally(project, {
    port,
    dataDir: data,
    dynamodb: {
      endpoint: dynamodb ?? embedded?.url,
      requestHandler: { requestTimeout: 3_000, throwOnRequestTimeout: true },
    },
    archive: folderObjects(join(data, 'archive')),
    stream: embedded && {
      feed: embedded.follow(LOCAL_TABLE),
      bus: async ({ type, data }) => log.info('event', { type, data }),
    },
    telemetry: { log, measure() {} },
  }).catch((error: NodeJS.ErrnoException) => {
    throw dynamodb && error.syscall === 'connect'
      ? new Error(`Nothing answers at ${dynamodb}. Start DynamoDB there, or leave --dynamodb out.`)
      : error;
  });

  await noteEngine(data, dynamodb ?? embedded?.url ?? '');
  const { functions, stream } = deployment;
  if (embedded && stream) embedded.actions.ReadStream = stream.read;
  const failed = (error: unknown) => log.error('Background work failed', { error });
  const loops = [
    every(SWEEP_MS, functions.sweep, failed),
    every(SEAL_MS, functions.seal, failed),
    ...(stream ? [stream.read, ...stream.senders] : []).map((work) => every(STREAM_MS, work, failed)),
    ...(stream ? [every(EXPIRE_MS, stream.expire, failed)] : []),
  ];
  closeOnSignal(async () => {
    await Promise.all(loops.map((end) => end()));
    await stream?.read();
    await deployment.close();
    await embedded?.close();
  });
  console.log(await welcome(project, deployment, data));
  process.send?.('serving');
}
