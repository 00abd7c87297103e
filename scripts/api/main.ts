import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { type Entry, showOnce } from './declarations.ts';
import { extract } from './extract.ts';
import { pageOf, referencePage } from './reference.ts';

// Writes the API report and the reference from the package's types. With --check, it fails if either is stale.

const REPORT = 'test/package/api.md';
const REFERENCE = 'docs/reference';

function reportOn({ name, own }: Entry): string {
  const lines = own.map(({ exported, code }) => (exported ? 'export ' : '') + code.replaceAll(/\n *\/\/.*/g, ''));
  return `## ${name}\n\n\`\`\`ts\n${lines.join('\n')}\n\`\`\`\n`;
}

const extracted = extract();
const reported = showOnce(extracted.map(({ name, report }) => ({ name, text: report })));
const documented = showOnce(extracted.map(({ name, rollup }) => ({ name, text: rollup })));
const files = new Map([
  [
    REPORT,
    [
      '# API report\n\nWritten by `npm run api`. Every change here must keep released programs compiling.\n',
      ...reported.map(reportOn),
    ].join('\n'),
  ],
  ...documented.map((entry) => [`${REFERENCE}/${pageOf(entry.name)}`, referencePage(entry, documented)] as const),
]);

if (process.argv.includes('--check')) {
  const paths = [REPORT, ...readdirSync(REFERENCE).map((name) => `${REFERENCE}/${name}`)];
  const kept = new Map(paths.map((path) => [path, readFileSync(path, 'utf8')]));
  const stale = [...new Set([...files.keys(), ...paths])].filter((path) => files.get(path) !== kept.get(path));
  if (stale.length > 0) {
    console.error(
      `Stale: ${stale.join(', ')}. Run \`npm run api\`, and check that the diff of ${REPORT} breaks no one.`,
    );
    process.exitCode = 1;
  }
} else {
  rmSync(REFERENCE, { recursive: true, force: true });
  mkdirSync(REFERENCE);
  for (const [path, text] of files) writeFileSync(path, text);
}
