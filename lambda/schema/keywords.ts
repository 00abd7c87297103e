import type { JsonSchema } from './json-schema.ts';
import { LONG } from './long-numbers.ts';

/** How to say each limit to a model whose provider will not take the keyword. */
const LIMITS: Record<string, (value: unknown) => string> = {
  enum: (values) => `One of: ${(values as unknown[]).map((value) => JSON.stringify(value)).join(', ')}.`,
  minimum: (n) => `At least ${n}.`,
  maximum: (n) => `At most ${n}.`,
  exclusiveMinimum: (n) => `Greater than ${n}.`,
  exclusiveMaximum: (n) => `Less than ${n}.`,
  multipleOf: (n) => `A multiple of ${n}.`,
  minLength: (n) => `At least ${count(n, 'character')}.`,
  maxLength: (n) => `At most ${count(n, 'character')}.`,
  minItems: (n) => `At least ${count(n, 'item')}.`,
  maxItems: (n) => `At most ${count(n, 'item')}.`,
  uniqueItems: (unique) => (unique ? 'No item may repeat.' : ''),
  format: (format) => (format === LONG ? 'Quote it if it has over 15 digits.' : `Format: ${format}.`),
  pattern: (pattern) => `Must match /${pattern}/.`,
  not: (schema) => `Must not match ${JSON.stringify(schema)}.`,
  allOf: (parts) => (parts as JsonSchema[]).map((part) => keepOnly(part, () => false).description ?? '').join(' '),
  default: (value) => `Default: ${JSON.stringify(value)}.`,
  examples: (values) => `Examples: ${JSON.stringify(values)}.`,
};

function count(n: unknown, noun: string): string {
  return `${n} ${noun}${n === 1 ? '' : 's'}`;
}

/** Drops the keywords of one schema node that are not accepted, and says their limits in its description. */
export function keepOnly(schema: JsonSchema, accepts: (keyword: string, value: unknown) => boolean): JsonSchema {
  const kept: JsonSchema = {};
  const said: string[] = [];
  for (const [keyword, value] of Object.entries(schema)) {
    if (value === undefined) continue;
    if (keyword === 'description' || accepts(keyword, value)) kept[keyword] = value;
    else if (Object.hasOwn(LIMITS, keyword)) said.push(LIMITS[keyword]?.(value) ?? '');
  }
  return described(kept, ...said);
}

/** Adds sentences to a schema's description. */
export function described(schema: JsonSchema, ...sentences: (string | undefined)[]): JsonSchema {
  const parts = [schema.description, ...sentences].filter((part): part is string => Boolean(part));
  if (parts.length === 0) return schema;
  const joined = parts.reduce((text, next) => `${text}${/[.!?\u3002}\]]$/.test(text) ? '' : '.'} ${next}`);
  return { ...schema, description: joined };
}

/** A tuple as an array of any of its members, with their order in the description. */
export function plainArray(schema: JsonSchema): JsonSchema {
  const { prefixItems, items, ...rest } = schema;
  if (!prefixItems) return schema;
  const members = distinct([...prefixItems, ...(items ? [items] : [])]);
  return described(
    { ...rest, items: members.length > 1 ? { anyOf: members } : (members[0] ?? { type: 'string' }) },
    `Items in this order: ${JSON.stringify(prefixItems)}${items ? `, then any number of ${JSON.stringify(items)}` : ''}.`,
  );
}

/** Leaves out repeats. */
export function distinct<T>(values: T[]): T[] {
  return [...new Map(values.map((value) => [JSON.stringify(value), value])).values()];
}
