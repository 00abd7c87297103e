import { APPROVE_SCOPE, OPERATE_SCOPE } from '../../lambda/model/scope.ts';
import type { Deployment } from '../deployment.ts';
import type { Project } from '../project.ts';

const quoted = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;

/** Where the server is, calls that work as pasted, and a link into the console. */
export async function welcome(project: Project, { url, issuer, notes }: Deployment, dataDir: string): Promise<string> {
  const { tenant, user, calls } = project.tryIt ?? { tenant: '1', user: '1', calls: [] };
  const curl = (path: string, ...flags: string[]) =>
    ['curl -s', quoted(url + path), '-H "Authorization: Bearer $TOKEN"', ...flags, "-w '\\n'"].join(' ');
  const examples = calls.flatMap(({ tool, arguments: args, key }) => {
    const call = curl(
      `/tools/${tool}`,
      ...(key ? [`-H ${quoted(`Idempotency-Key: ${key}`)}`] : []),
      `-d ${quoted(JSON.stringify(args))}`,
    );
    return key ? [call, call, curl(`/operations?key=${encodeURIComponent(key)}`)] : [call];
  });
  const operator = await issuer.token({ tenant, user: 'operator', scopes: [APPROVE_SCOPE, OPERATE_SCOPE] });
  return [
    `Oncegate is serving ${url}, with its state in ${dataDir}`,
    '',
    `Paste these into another terminal, to call as user ${user} of tenant ${tenant}.`,
    ...(calls.some(({ key }) => key)
      ? ['The write is there twice: the second replays the first, and the line after looks it up.']
      : []),
    '',
    `TOKEN=${await issuer.token({ tenant, user })}`,
    ...(examples.length > 0 ? examples : [curl('/tools')]),
    '',
    `Open the console, signed in as an operator and approver of tenant ${tenant}:`,
    `${url}/console#token=${operator}`,
    '',
    ...notes,
  ].join('\n');
}
