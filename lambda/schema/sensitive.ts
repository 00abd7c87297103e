import type * as z from 'zod';
import { type JsonSchema, mapChildren } from './json-schema.ts';

const MARK = 'x-oncegate-sensitive';

/**
 * Marks a field of a tool's input or output, at any depth. The tool gets its value, and everyone else `[sensitive]`.
 *
 * @example
 * input: z.object({ cardNumber: sensitive(z.string().length(16)) })
 */
export const sensitive = <Schema extends z.ZodType>(schema: Schema): Schema =>
  schema.meta({ ...schema.meta(), [MARK]: true });

/** The path of each marked field. `*` is any item of a list, or any value of a map. */
export function sensitivePaths(schema: JsonSchema | boolean | undefined): string[][] {
  if (typeof schema !== 'object') return [];
  // A key has no place of its own to be masked in, so its whole map is.
  if (schema[MARK] || sensitivePaths(schema.propertyNames as JsonSchema | undefined).length > 0) return [[]];
  const { properties = {}, patternProperties = {}, additionalProperties, items, prefixItems = [] } = schema;
  const under = (key: string, child: JsonSchema | boolean | undefined) =>
    sensitivePaths(child).map((path) => [key, ...path]);
  return [
    ...Object.entries(properties).flatMap(([name, child]) => under(name, child)),
    ...[additionalProperties, items, ...prefixItems, ...Object.values(patternProperties)].flatMap((child) =>
      under('*', child),
    ),
    ...[schema.anyOf ?? [], schema.oneOf ?? [], schema.allOf ?? []].flat().flatMap(sensitivePaths),
  ];
}

/** Without the marks, which some model providers would refuse. */
export function unmarked({ [MARK]: _, ...schema }: JsonSchema): JsonSchema {
  return mapChildren(schema, unmarked);
}
