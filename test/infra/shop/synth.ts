import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import cdk from '../../../cdk.json' with { type: 'json' };
import { arn, readAssembly } from '../assembly/templates.ts';

export const DATABASE_SECRET = arn('secretsmanager', 'secret:reporting-AbCdEf');

/** Runs the app that cdk.json names, as the CDK's CLI does. */
export async function synthesizeShop(
  outdir,
  context = { databaseSecretArn: DATABASE_SECRET, agentCore: true, notifyUrl: 'https://receiver.example/hook' },
) {
  const env = { ...process.env, CDK_OUTDIR: outdir, CDK_CONTEXT_JSON: JSON.stringify({ ...cdk.context, ...context }) };
  await promisify(execFile)(process.execPath, cdk.app.split(' ').slice(1), { env });
  return readAssembly(outdir, 'OncegateShop');
}
