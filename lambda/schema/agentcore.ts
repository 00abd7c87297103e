import { translate } from './dialect.ts';
import { flatSchema } from './flat-schema.ts';
import type { JsonSchema } from './json-schema.ts';
import { described } from './keywords.ts';

/** Each node has one type, so of several forms it offers the first, and describes the others. */
function oneForm({ anyOf, ...node }: JsonSchema): JsonSchema {
  if (!anyOf) return node.type === 'array' ? { items: { type: 'string' }, ...node } : node;
  const [first = { type: 'string' }, ...others] = anyOf.filter(({ type }) => type !== 'null');
  const alternatives = others.length > 0 ? `It can also be ${others.map(({ type }) => type).join(' or ')}.` : undefined;
  return described({ ...first, description: node.description }, first.description, alternatives);
}

/** A schema for an AgentCore Gateway target, which takes only type, description, properties, required and items. */
export const agentCoreSchema = (schema: JsonSchema) =>
  translate(flatSchema(schema), { keywords: [], formats: [], names: /^[a-zA-Z0-9_.-]{1,64}$/, finish: oneForm });
