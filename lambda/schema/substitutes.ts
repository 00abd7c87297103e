import { allowedValues, alternatives, type JsonSchema, mapChildren } from './json-schema.ts';
import { described } from './keywords.ts';

// What an export offers where a provider cannot hold the real thing. The decoder reads each of them back.

/** The only field of an object that stands for the JSON in it, where a bare string would be taken for a string. */
export const JSON_FIELD = 'oncegate_json';

/** In strict mode null leaves a field out, so this lists the fields that are to be null. */
export const CLEAR_FIELD = 'oncegate_clear';

/** The field names that Anthropic takes. It refuses every tool for one name that does not fit. */
export const COMMON_NAME = /^[\w.-]{1,64}$/;
/** Those that every provider takes. */
export const PLAIN_NAME = /^[a-zA-Z_]\w{0,63}$/;

export function takesNull(schema: JsonSchema): boolean {
  return alternatives(schema).some((form) => allowedValues(form)?.includes(null) ?? (form.type ?? 'null') === 'null');
}

/** The fields for which being left out and being null are two things. */
export function clearable({ properties = {}, required = [] }: JsonSchema): string[] {
  return Object.entries(properties).flatMap(([name, field]) =>
    !required.includes(name) && takesNull(field) ? [name] : [],
  );
}

/** A plain name for each field that lacks one: `_orderby` for `$orderby`, and `page_size_` for `page[size]`. */
function aliases({ properties = {} }: JsonSchema): Map<string, string> {
  const found = new Map<string, string>();
  const taken = new Set(Object.keys(properties));
  for (const name of [...taken].filter((each) => !PLAIN_NAME.test(each)).sort()) {
    const base = name
      .replaceAll(/\W/g, '_')
      .replace(/^(?=\d|$)/, '_')
      .slice(0, 60);
    let alias = base;
    for (let n = 2; taken.has(alias); n++) alias = `${base}_${n}`;
    taken.add(alias);
    found.set(name, alias);
  }
  return found;
}

/** The schema with an alias for every field, at any depth, whose name does not fit. */
export function withAliases(schema: JsonSchema, fitting: RegExp): JsonSchema {
  const node = mapChildren(schema, (child) => withAliases(child, fitting));
  if (!node.properties) return node;
  const all = aliases(node);
  const shown = (name: string) => (fitting.test(name) ? name : (all.get(name) ?? name));
  const fields = Object.entries(node.properties).map(([name, field]) => [
    shown(name),
    shown(name) === name ? field : described(field, `Stands for ${JSON.stringify(name)}.`),
  ]);
  return {
    ...node,
    properties: Object.fromEntries(fields),
    ...(node.required && { required: node.required.map(shown) }),
  };
}

/** Gives the field that a name stands for in this object. */
export function realNames(schema: JsonSchema): (name: string) => string {
  const real = new Map([...aliases(schema)].map(([name, alias]) => [alias, name]));
  return (name) => real.get(name) ?? name;
}

/** An object's own fields under their real names. An alias beside its real name stays, as an unknown field. */
export function withRealNames(schema: JsonSchema, sent: Record<string, unknown>): Record<string, unknown> {
  const real = realNames(schema);
  return Object.fromEntries(
    Object.entries(sent).map(([name, value]) => [Object.hasOwn(sent, real(name)) ? name : real(name), value]),
  );
}
