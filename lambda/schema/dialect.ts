import { allowedValues, alternatives, type JsonSchema, type JsonType, mapChildren } from './json-schema.ts';
import { described, distinct, keepOnly, plainArray } from './keywords.ts';
import { kindOf } from './scalars.ts';
import { JSON_FIELD, withAliases } from './substitutes.ts';

/** The part of JSON Schema that one provider takes. */
export interface Dialect {
  /** Keywords accepted besides `type`, `description`, `properties`, `required`, `items` and `anyOf`. */
  keywords: readonly string[];
  formats: readonly string[];
  /** The field names that it takes. Others get an alias. */
  names: RegExp;
  /** The provider's own rules, applied to each node after its children. */
  finish?(node: JsonSchema): JsonSchema;
}

const STRUCTURE = ['type', 'properties', 'required', 'items', 'anyOf'];
/** Providers compile patterns into grammars, with no lookaround, backreferences, boundaries or Unicode classes. */
const BEYOND_GRAMMARS = /\(\?(?!:)|\\[1-9kbB]|\\[pPu]\{/;

/** The server still validates against the original, and the decoder takes every substitute made here. */
export function translate(schema: JsonSchema, dialect: Dialect): JsonSchema {
  // Arguments must be an object, so a loose root offers only its declared fields.
  return rewrite({ ...withAliases(schema, dialect.names), additionalProperties: false }, dialect);
}

function rewrite(source: JsonSchema, dialect: Dialect): JsonSchema {
  const simple = simplify(source);
  const node = keepOnly(simple, (keyword, value) => {
    if (keyword === 'format') return dialect.formats.includes(String(value));
    if (keyword === 'pattern' && BEYOND_GRAMMARS.test(String(value))) return false;
    if (keyword === 'default' && simple.anyOf) return false;
    return STRUCTURE.includes(keyword) || dialect.keywords.includes(keyword);
  });
  const translated = mapChildren(node, (child) => rewrite(child, dialect));
  return dialect.finish?.(translated) ?? translated;
}

/** Replaces the forms that none of these providers can hold. */
function simplify(schema: JsonSchema): JsonSchema {
  const { type, anyOf, oneOf, const: _const, enum: _enum, ...rest } = schema;
  if (anyOf || oneOf || Array.isArray(type)) {
    const branches = alternatives(schema).filter(possible);
    // Beside a plain string, an object written as a string would be taken for that string.
    const hasText = branches.some((branch) => branch.type === 'string' && !allowedValues(branch));
    return { ...rest, anyOf: branches.map((branch) => (hasText && isOpen(branch) ? wrapped(branch) : branch)) };
  }
  const values = allowedValues(schema);
  if (values) {
    const kinds = type ? [type] : distinct(values.map(kindOf) as JsonType[]);
    const groups = kinds.map((kind): JsonSchema => {
      if (kind === 'null') return { type: kind };
      return { type: kind, enum: type ? values : values.filter((value) => kindOf(value) === kind) };
    });
    return { ...rest, ...(groups.length > 1 ? { anyOf: groups } : groups[0]) };
  }
  if (!type) {
    const scalars = (['string', 'number', 'boolean', 'null'] as const).map((kind) => ({ type: kind }));
    return {
      ...rest,
      anyOf: [...scalars, wrapped({ type: 'string', description: 'A JSON object or array, written as a string.' })],
    };
  }
  if (isOpen(schema)) {
    const { description, ...shape } = schema;
    return described({ type: 'string', description }, `A JSON object, written as a string: ${JSON.stringify(shape)}`);
  }
  if (schema.properties) {
    const properties = Object.entries(schema.properties).filter(([, property]) => possible(property));
    return { ...schema, properties: Object.fromEntries(properties) };
  }
  // zod spells these formats out as patterns hundreds of characters long, which tell a model nothing more.
  if (/^(email|uuid|date|date-time|duration|ipv4|ipv6)$/.test(String(schema.format))) {
    return { ...schema, pattern: undefined };
  }
  return plainArray(schema);
}

function wrapped(json: JsonSchema): JsonSchema {
  return { type: 'object', properties: { [JSON_FIELD]: json }, required: [JSON_FIELD], additionalProperties: false };
}

function isOpen(schema: JsonSchema): boolean {
  return schema.type === 'object' && schema.additionalProperties !== false;
}

/** False for `z.never()`. */
function possible(schema: JsonSchema): boolean {
  return JSON.stringify(schema.not) !== '{}';
}
