import { type Dialect, translate } from './dialect.ts';
import { alternatives, type JsonSchema, mapChildren } from './json-schema.ts';
import { described, keepOnly } from './keywords.ts';
import { LONG } from './long-numbers.ts';
import { CLEAR_FIELD, COMMON_NAME, clearable, PLAIN_NAME, withAliases } from './substitutes.ts';

/** The values of `GET /tools?format=`. */
export const PROVIDER_FORMATS = ['openai', 'anthropic', 'gemini', 'bedrock'] as const;
export type ProviderFormat = (typeof PROVIDER_FORMATS)[number];

interface ListedTool {
  name: string;
  description: string;
  inputSchema: JsonSchema;
}

const BOUNDS = ['minimum', 'maximum', 'minLength', 'maxLength', 'minItems', 'maxItems'];
const FORMATS = ['date-time', 'time', 'date', 'duration', 'email', 'hostname', 'ipv4', 'ipv6', 'uuid'];

const OPENAI: Dialect = {
  keywords: [
    'enum',
    'additionalProperties',
    'pattern',
    ...BOUNDS,
    'exclusiveMinimum',
    'exclusiveMaximum',
    'multipleOf',
  ],
  formats: [...FORMATS, LONG],
  names: COMMON_NAME,
  // Strict mode has no optional fields. The model sends null instead, which the decoder reads as omitted.
  finish(node) {
    const { format, description, ...integer } = node;
    if (format === LONG) {
      const digits: JsonSchema = { type: 'string', pattern: '^-?[0-9]{16,}$' };
      return described({ anyOf: [integer, digits] }, description, 'Quote it if it has over 15 digits.');
    }
    if (!node.properties) return node;
    const properties = Object.entries(node.properties).map(([name, property]): [string, JsonSchema] => [
      name,
      node.required?.includes(name) ? property : orNull(property),
    ]);
    const names = clearable(node);
    if (names.length > 0) properties.push([CLEAR_FIELD, clearList(names)]);
    return { ...node, properties: Object.fromEntries(properties), required: properties.map(([name]) => name) };
  },
};

// What Anthropic's and Bedrock's strict modes take. Only some models have that mode, so the host turns it on.
const UNBOUNDED: Dialect = {
  keywords: ['enum', 'additionalProperties', 'pattern', 'default'],
  formats: FORMATS,
  names: COMMON_NAME,
};

const GEMINI: Dialect = {
  keywords: ['enum', 'pattern', 'default', ...BOUNDS],
  formats: ['date-time'],
  names: PLAIN_NAME,
  // Gemini's schema follows OpenAPI 3.0: null is a flag and not a type, and enums hold only non-empty strings.
  finish(node) {
    const { anyOf, ...rest } = node;
    const listable = node.type === 'string' && !node.enum?.includes('');
    if (!anyOf) return keepOnly(node, (keyword) => keyword !== 'enum' || listable);
    const forms = anyOf.flatMap((branch) => branch.anyOf ?? [branch]);
    const real = forms.filter((form) => form.type !== 'null');
    // Vertex refuses anything beside anyOf, so each branch carries it.
    const branches = real.map(({ description, ...shape }) =>
      described({ ...shape, ...rest, ...(real.length < forms.length && { nullable: true }) }, description),
    );
    return branches.length > 1 ? { anyOf: branches } : (branches[0] ?? { ...rest, type: 'string', nullable: true });
  },
};

function orNull(schema: JsonSchema): JsonSchema {
  const { description, ...shape } = schema;
  const branches = alternatives(shape).filter((branch) => branch.type !== 'null');
  return described({ anyOf: [...branches, { type: 'null' }] }, description, 'Null to leave it out.');
}

const clearList = (names: string[]): JsonSchema => ({
  anyOf: [{ type: 'array', items: { type: 'string', enum: names } }, { type: 'null' }],
  description: 'The fields to set to null, which clears them. A null field that is not listed here is left out.',
});

/**
 * A schema for a host that passes it on to a provider that we do not know, as MCP hosts and the AI SDK do. It lacks
 * only what makes a provider refuse the whole list: odd field names, and patterns with Unicode classes.
 */
export function hostSchema(schema: JsonSchema): JsonSchema {
  const visit = (node: JsonSchema): JsonSchema =>
    mapChildren(
      keepOnly(node, (keyword, value) => keyword !== 'pattern' || !/\\[pPu]\{/.test(String(value))),
      visit,
    );
  return visit(withAliases(schema, COMMON_NAME));
}

/** For a host that translates nothing. LangChain takes `additionalProperties` out for Gemini, and OpenAI needs it. */
export function portableSchema(schema: JsonSchema): JsonSchema {
  return translate(schema, { ...GEMINI, keywords: [...GEMINI.keywords, 'additionalProperties'] });
}

/** A schema for OpenAI's strict mode. What a model sends under it decodes against the original. */
export function strictSchema(schema: JsonSchema): JsonSchema {
  return translate(schema, OPENAI);
}

/** The value of a provider request's `tools` field (for Bedrock's Converse API, `toolConfig.tools`). */
export function exportTools(format: ProviderFormat, tools: readonly ListedTool[]): unknown[] {
  switch (format) {
    case 'openai':
      return tools.map(({ name, description, inputSchema }) => ({
        type: 'function',
        function: { name, description, parameters: strictSchema(inputSchema), strict: true },
      }));
    case 'anthropic':
      return tools.map(({ name, description, inputSchema }) => ({
        name,
        description,
        input_schema: translate(inputSchema, UNBOUNDED),
      }));
    case 'bedrock':
      return tools.map(({ name, description, inputSchema }) => ({
        toolSpec: { name, description, inputSchema: { json: translate(inputSchema, UNBOUNDED) } },
      }));
    case 'gemini': {
      const functionDeclarations = tools.map(({ name, description, inputSchema }) => {
        const parameters = translate(inputSchema, GEMINI);
        // Gemini refuses parameters that have no properties.
        return { name, description, ...(Object.keys(parameters.properties ?? {}).length > 0 && { parameters }) };
      });
      return tools.length > 0 ? [{ functionDeclarations }] : [];
    }
  }
}
