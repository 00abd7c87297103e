import type { Declaration, Entry } from './declarations.ts';

export const pageOf = (entry: string) => `${entry.replace('oncegate/', '')}.md`;

const withoutLinks = (text: string) => text.replaceAll(/\{@link (.+?)\}/g, '`$1`');

function section(declaration: Declaration, entry: Entry, entries: Entry[]): string {
  const { name, doc, code } = declaration;
  const words = new Set(code.replaceAll(/\/\*[\s\S]*?\*\//g, '').match(/\w+(?![\w?]*[:(])/g));
  const links = entry.all
    .filter((used) => used.name !== name && words.has(used.name))
    .map((used) => {
      const home = [entry, ...entries].find(({ own }) => own.some((each) => each.code === used.code)) ?? entry;
      return `[${used.name}](${home === entry ? '' : pageOf(home.name)}#${used.name.toLowerCase()})`;
    });
  const [prose = '', ...examples] = withoutLinks(doc).split(/^@example\n/m);
  const indented = withoutLinks(code).replaceAll(/^( {4})+/gm, (indent) => ' '.repeat(indent.length / 2));
  const blocks = [indented.replace('  #private;\n', ''), ...examples].map((text) => `\`\`\`ts\n${text.trim()}\n\`\`\``);
  const uses = links.length > 0 ? `Uses ${[...new Set(links)].join(', ')}.` : '';
  return [`### ${name}`, prose.trim(), ...blocks, uses].filter(Boolean).join('\n\n');
}

/** One entry point's page of docs/reference. */
export function referencePage(entry: Entry, entries: Entry[]): string {
  const part = (title: string, exported: boolean) => {
    const chosen = entry.own.filter((each) => each.exported === exported);
    return chosen.length > 0 ? [`## ${title}`, ...chosen.map((each) => section(each, entry, entries))] : [];
  };
  const others = entries.filter((each) => each !== entry).map(({ name }) => `[${name}](${pageOf(name)})`);
  const parts = [
    `# \`${entry.name}\``,
    `Generated from the types by \`npm run api\`. The other entry points are ${others.join(', ')}.`,
    ...part('Exports', true),
    ...part('Types that these use, which cannot be imported', false),
  ];
  return `${parts.join('\n\n')}\n`;
}
