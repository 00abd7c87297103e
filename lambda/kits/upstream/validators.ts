import * as z from 'zod';
import type { JsonSchema } from '../../schema/json-schema.ts';
import { withForms } from './schema.ts';

type Side = 'input' | 'output';

const leaf = (schema: JsonSchema) =>
  z.fromJSONSchema(schema as z.core.JSONSchema.JSONSchema, { registry: z.registry() });

/**
 * An object with only its declared fields, whatever the server allows: it refuses others in arguments, and strips
 * them from results. `z.fromJSONSchema` would pass them on, so it is used for the leaves alone.
 */
export function objectValidator({ properties = {}, required = [] }: JsonSchema, side: Side): z.ZodObject {
  const fields = Object.entries(properties).map(([name, field]) => {
    const type = validator(field, side);
    return [name, required.includes(name) ? type : type.optional()];
  });
  return (side === 'input' ? z.strictObject : z.object)(Object.fromEntries(fields));
}

function validator({ description, nullable, ...schema }: JsonSchema, side: Side): z.ZodType {
  const type = nullable === true ? undescribed(schema, side).nullable() : undescribed(schema, side);
  return description ? type.describe(description) : type;
}

/** A union takes the first form that fits, which would strip the fields that only a later one declares. */
function withObjectsJoined(forms: JsonSchema[]): JsonSchema[] {
  const objects = forms.filter(({ properties = {} }) => Object.keys(properties).length > 0);
  if (objects.length < 2) return forms;
  const required = objects[0]?.required?.filter((name) => objects.every((each) => each.required?.includes(name)));
  return [withForms({ type: 'object', required }, objects), ...forms.filter((form) => !objects.includes(form))];
}

function undescribed(schema: JsonSchema, side: Side): z.ZodType {
  const { type, anyOf, items, prefixItems, additionalProperties, properties = {} } = schema;
  const of = (child: JsonSchema | boolean | undefined) =>
    typeof child === 'object' ? validator(child, side) : z.unknown();
  if (anyOf) return z.union((side === 'input' ? anyOf : withObjectsJoined(anyOf)).map(of));
  if (schema.enum || 'const' in schema) return leaf(schema.enum ? { enum: schema.enum } : { const: schema.const });
  if (Array.isArray(type)) return z.union(type.map((one) => of({ ...schema, type: one })));
  if (type === 'object') {
    const isMap = Object.keys(properties).length === 0 && additionalProperties !== false;
    return isMap ? z.record(z.string(), of(additionalProperties)) : objectValidator(schema, side);
  }
  // A result is checked for its shape. One that only breaks its server's own limits is still worth having.
  if (type !== 'array') return leaf(side === 'input' ? schema : { type });
  let array = z.array(prefixItems ? z.union([...prefixItems, ...(items ? [items] : [])].map(of)) : of(items));
  if (side === 'input' && typeof schema.minItems === 'number') array = array.min(schema.minItems);
  if (side === 'input' && typeof schema.maxItems === 'number') array = array.max(schema.maxItems);
  return array;
}
