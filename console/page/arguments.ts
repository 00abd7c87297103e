import canonicalize from 'canonicalize';
import type { Args } from '../../lambda/model/call.ts';
import type { JsonSchema } from '../../lambda/schema/json-schema.ts';

// A tool's arguments, to and from what is typed into its form.

export type Field = [name: string, schema: JsonSchema];
export type Texts = Record<string, string>;

export function parseJson(text: string, what: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`${what} must be JSON. ${(error as Error).message}`);
  }
}

export function parseArguments(json: string): Args {
  const parsed = parseJson(json, 'The arguments');
  if (typeof parsed === 'object' && parsed !== null && !Array.isArray(parsed)) return parsed as Args;
  throw new Error('The arguments must be a JSON object, in braces.');
}

const isText = (schema: JsonSchema) => [schema, ...(schema.anyOf ?? [])].some(({ type }) => type === 'string');
const textOf = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value));

export const choicesOf = (schema: JsonSchema) =>
  (schema.enum ?? (schema.type === 'boolean' ? [true, false] : undefined))?.map(textOf);

/** Text that is not the JSON it should be goes as it is, and the server says why not. */
function argumentOf(schema: JsonSchema, text: string): unknown {
  try {
    return isText(schema) ? text : JSON.parse(text);
  } catch {
    return text;
  }
}

export const typedIn = (texts: Texts, name: string) => (Object.hasOwn(texts, name) && texts[name]) || '';

export const fromTexts = (fields: Field[], texts: Texts): Args =>
  Object.fromEntries(
    fields.flatMap(([name, schema]) =>
      typedIn(texts, name) ? [[name, argumentOf(schema, typedIn(texts, name))]] : [],
    ),
  );

/** The form's texts for these arguments. It throws rather than lose or change one. */
export function toTexts(fields: Field[], args: Args): Texts {
  const schemas = new Map(fields);
  const texts = Object.entries(args).map(([name, value]) => {
    const schema = schemas.get(name);
    const text = textOf(value);
    const fits =
      schema &&
      text !== '' &&
      (choicesOf(schema)?.includes(text) ?? true) &&
      canonicalize(argumentOf(schema, text)) === canonicalize(value);
    if (!fits) throw new Error(`The form cannot hold this ${name}. Change or remove it, or run the call from here.`);
    return [name, text];
  });
  return Object.fromEntries(texts);
}
