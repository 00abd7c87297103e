export interface Declaration {
  name: string;
  exported: boolean;
  /** The doc comment's text. */
  doc: string;
  /** Without `export` or `declare`. */
  code: string;
}

/** An entry point's declarations. `own` leaves out those that another entry point shows. */
export interface Entry {
  name: string;
  all: Declaration[];
  own: Declaration[];
}

const START =
  /^(export )?(?:declare )?(?=(?:abstract class|class|const|enum|function|interface|namespace|type) (\w+))/gm;
const LAST_COMMENT = /^\/\*\*((?:(?!\*\/)[\s\S])*)\*\/\s*(?![\s\S])/m;
/** What can stand between the end of one declaration and the next one's doc comment. */
const BETWEEN = /(\n(\/\/.*|export \{.*|```)?)+$/;

/** API Extractor starts each declaration at the margin, so one runs until the next. */
function parse(text: string): Declaration[] {
  const listed = [...text.matchAll(/^export \{ (\w+)/gm)].map(([, name]) => name);
  const starts = [...text.matchAll(START)];
  return starts.map(({ 0: keywords, 1: exported, 2: name = '', index }, position) => ({
    name,
    exported: Boolean(exported) || listed.includes(name),
    doc: (LAST_COMMENT.exec(text.slice(starts[position - 1]?.index, index))?.[1] ?? '')
      .replaceAll(/^ \* ?/gm, '')
      .trim(),
    code: text
      .slice(index + keywords.length, starts[position + 1]?.index)
      .replace(LAST_COMMENT, '')
      .replace(BETWEEN, ''),
  }));
}

/** Most types are reached from several entry points. Each is shown where it is exported, or else at one that reaches it. */
export function showOnce(texts: { name: string; text: string }[]): Entry[] {
  const entries = texts.map(({ name, text }) => ({ name, all: parse(text) }));
  // The adapters build on the client, so its page is the place for what they share.
  const everything = ['oncegate', 'oncegate/client', ...entries.map(({ name }) => name)].flatMap(
    (name) => entries.find((entry) => entry.name === name)?.all ?? [],
  );
  const shown = ({ code }: Declaration) =>
    everything.find((each) => each.code === code && each.exported) ?? everything.find((each) => each.code === code);
  return entries.map(({ name, all }) => ({
    name,
    all,
    own: all.filter((each) => each.exported || shown(each) === each),
  }));
}
