import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { HTTP_STATUS } from '../../lambda/entry/http/reply.ts';
import { routeTable } from '../../lambda/entry/http/routes.ts';
import manifest from '../../package.json' with { type: 'json' };
import tsconfig from '../../tsconfig.json' with { type: 'json' };

// What released programs depend on. A line may be added to surface.txt, and never changed or removed.

const entryPoints = Object.entries(tsconfig.compilerOptions.paths).map(([name, [source]]) => ({ name, source }));

/** Types vanish at run time, so names are read from the entry point's own export statements. */
function exportsOf({ name, source }) {
  const text = readFileSync(source, 'utf8');
  expect(text).not.toMatch(/^export (\*|default)/m);
  const listed = [...text.matchAll(/^export (?:type )?\{([^}]*)\}/gm)].flatMap(([, names]) => names.split(','));
  const declared = [...text.matchAll(/^export (?:async )?(?:function|const|class|interface|type) (\w+)/gm)].map(
    ([, each]) => each,
  );
  return [...listed, ...declared]
    .flatMap((each) => each.match(/(\w+)\s*$/)?.[1] ?? [])
    .map((each) => `export ${name} ${each}`);
}

async function commandsOf(...path) {
  const { stdout } = await promisify(execFile)(process.execPath, [
    '--import',
    'tsx',
    'local/cli/main.ts',
    ...path,
    '--help',
  ]);
  const [options, commands = ''] = stdout.split('\nCommands:\n');
  const flags = [...options.matchAll(/^ {2}(--[\w-]+)/gm)].map(([, flag]) => flag);
  const lines = ['', ...flags].map((flag) => ['command oncegate', ...path, flag].join(' ').trim());
  for (const [, name] of commands.split('\n\n')[0].matchAll(/^ {2}(\w+)/gm))
    if (name !== 'help') lines.push(...(await commandsOf(...path, name)));
  return lines;
}

test('the exports, commands, routes and codes are the recorded ones', async () => {
  const surface = [
    ...entryPoints.flatMap(exportsOf),
    ...(await commandsOf()),
    ...routeTable([{ name: '{tool}', workflowOnly: true, webhook: true, reconciles: true }], {
      rules: true,
      erasure: true,
    }).map(({ method, path }) => `route ${method} ${path}`),
    ...Object.entries(HTTP_STATUS).map(([code, status]) => `problem ${code} ${status}`),
  ];
  await expect(`${surface.sort().join('\n')}\n`).toMatchFileSnapshot('surface.txt');
}, 180_000);

test('the package exports exactly the entry points that the examples and tests import', () => {
  const built = entryPoints.map(({ name, source }) => {
    const file = source.replace('./', './dist/').replace(/\.ts$/, '');
    return [name.replace('oncegate', '.'), { types: `${file}.d.ts`, default: `${file}.js` }];
  });
  expect(manifest.exports).toEqual({ ...Object.fromEntries(built), './package.json': './package.json' });
});
