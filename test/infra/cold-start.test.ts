import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { functionEnvironment } from '../../bench/rig/instance.ts';
import { ticketEvent } from '../../bench/rig/requests.ts';
import { bundleFunctions, toolFolder } from '../../infra/bundling/bundle.ts';
import { newFolder } from './project.ts';

// A tuning that stops applying, as when the SDK moves a file, only makes a bundle slower. These tests notice.

const outDir = newFolder();
const file = join(toolFolder(outDir, 'create_ticket'), 'index.mjs');
let code: string;
let sources: string[];

beforeAll(() => {
  bundleFunctions({ tools: 'examples/shop/tools/index.ts', outDir, shared: [], only: 'create_ticket' });
  code = readFileSync(file, 'utf8');
  sources = JSON.parse(readFileSync(`${file}.map`, 'utf8')).sources;
}, 120_000);

const matching = (pattern, texts = sources) => texts.flatMap((text) => text.match(pattern)?.[0] ?? []);

test("of the SDK's credential providers, a bundle holds only the one that reads the environment", () => {
  expect(new Set(matching(/credential-provider-[\w-]+/))).toEqual(new Set(['credential-provider-env']));
});

test("a bundle holds the SDK's ES modules, which can be shaken, and none of its CommonJS", () => {
  expect(new Set(matching(/(?<=@(aws-sdk|smithy)\/[^/]+\/)dist-\w+/))).toEqual(new Set(['dist-es']));
});

test("a bundle holds no other tool's file", () => {
  expect(matching(/(?<=examples\/shop\/tools\/).*/)).toEqual(['create-ticket.ts']);
});

test('a bundle is minified', () => {
  expect(code.match(/function runtimeFromEnvironment\(|\/\/ node_modules/)).toBeNull();
});

test.each(['crypto', 'fs', 'http', 'https', 'process', 'util', 'zlib'])('node:%s is read lazily', (name) => {
  expect(sources).toContain(`builtin:node:${name}`);
  expect(code.match(new RegExp(`(from|import) ?"(node:)?${name}"`))?.[0]).toBeUndefined();
});

test("a first call loads neither Node's web streams nor undici", async () => {
  let requests = 0;
  const database = createServer((request, response) => {
    requests++;
    request.resume().on('end', () => response.end('{}'));
  }).listen(0, '127.0.0.1');
  onTestFinished(() => database.close());
  await once(database, 'listening');
  const program = `
    const { handler } = await import(${JSON.stringify(pathToFileURL(file))});
    const { statusCode } = await handler(${JSON.stringify(ticketEvent())}, { getRemainingTimeInMillis: () => 60_000 });
    console.log(JSON.stringify({ statusCode, loaded: process.moduleLoadList }));`;
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '--eval', program], {
    env: functionEnvironment(`http://127.0.0.1:${database.address().port}`),
  });
  const { statusCode, loaded } = JSON.parse(stdout.trim().split('\n').at(-1));
  expect([statusCode, requests > 0]).toEqual([200, true]);
  expect(loaded).toContain('NativeModule http');
  expect(matching(/.*(webstreams\/readablestream|undici).*/, loaded)).toEqual([]);
}, 120_000);
