import { MAX_DEPTH } from './depth.ts';
import { type FieldError, type LazyFieldError, report } from './field-errors.ts';
import { allowedValues, alternatives, type JsonSchema } from './json-schema.ts';
import { takesLong } from './long-numbers.ts';
import { choose, convert, flaw, kindOf } from './scalars.ts';
import { CLEAR_FIELD, clearable, JSON_FIELD, realNames, takesNull, withRealNames } from './substitutes.ts';
import { mismatch, unknownField } from './wording.ts';

type Path = readonly (string | number)[];
type Fields = Record<string, unknown>;

/** What reading a value against a schema found. The counts rank the branches of a union. */
interface Findings {
  errors: LazyFieldError[];
  conversions: number;
  missing: number;
  readonly omitBlanks: boolean;
}

const ANYTHING: JsonSchema = {};
const DATE_OR_ID = /^(date|date-time|time|duration|uuid|email|uri)$/;

/**
 * Rewrites what a model sent into what it meant, so that every spelling of one call has one digest.
 *
 * Bounds, required fields and defaults are left to validation: they change between deployments, and must not move the
 * digest. For the same reason there is a value to digest even when there are errors.
 *
 * `omitBlanks` reads `""` as omitted in an optional field that cannot hold it. On a write it might mean "clear this".
 */
export function decodeArguments(
  schema: JsonSchema,
  value: Fields,
  { omitBlanks = false } = {},
): { value: Fields; errors: FieldError[] } {
  const found = noFindings(omitBlanks);
  return { value: readObject(schema, value, [], found), errors: report(found.errors) };
}

function noFindings(omitBlanks: boolean): Findings {
  return { errors: [], conversions: 0, missing: 0, omitBlanks };
}

/** The object or array that a {@link JSON_FIELD} holds. Anything else is itself. */
function unwrapped(sent: unknown): unknown {
  if (kindOf(sent) !== 'object' || Object.keys(sent as Fields).join() !== JSON_FIELD) return sent;
  const text = (sent as Fields)[JSON_FIELD];
  return convert('array', convert('object', text));
}

function read(schema: JsonSchema, given: unknown, path: Path, found: Findings): unknown {
  const sent = unwrapped(given);
  if (sent !== given && typeof sent !== 'object') {
    found.errors.push({ path: [...path, JSON_FIELD], message: () => 'Expected a JSON object or array, as a string.' });
  }
  const branches = alternatives(schema);
  if (branches.length > 1) return readUnion(branches, sent, path, found);
  const [only = ANYTHING] = branches;
  if (takesLong(only, sent)) return sent;
  const allowed = allowedValues(only);
  const value = (allowed && choose(allowed, sent)) ?? convert(only.type, sent);
  if (value !== sent) found.conversions++;

  const reason = flaw(value, only.type);
  if (reason) {
    found.errors.push({ path, message: () => reason });
    // Wrapped rather than repaired, so that it cannot share a digest with a valid call.
    return { $invalid: typeof value === 'string' ? JSON.stringify(value) : `(${value})` };
  }
  const fits = hasKind(only, value) && (only.type !== 'integer' || Number.isInteger(value));
  if (!fits) found.errors.push({ path, message: () => mismatch(only, sent) });
  if (typeof value !== 'object' || value === null) return value === 0 ? 0 : value; // -0 is 0, as in the digest

  if (path.length >= MAX_DEPTH) {
    found.errors.push({ path, message: () => `Nested too deeply: the limit is ${MAX_DEPTH} levels.` });
    return '$tooDeep';
  }
  const shape = fits ? only : ANYTHING;
  if (!Array.isArray(value)) return readObject(shape, value as Fields, path, found);
  return value.map((item, index) =>
    read(shape.prefixItems?.[index] ?? (shape.items || ANYTHING), item, [...path, index], found),
  );
}

function hasKind(schema: JsonSchema, value: unknown): boolean {
  const allowed = allowedValues(schema);
  if (allowed) return allowed.includes(value);
  return !schema.type || kindOf(value) === (schema.type === 'integer' ? 'number' : schema.type);
}

/** Beside a {@link CLEAR_FIELD}, null leaves an optional field out, and only the fields that it lists are null. */
function withCleared(schema: JsonSchema, sent: Fields, path: Path, found: Findings): Fields {
  const names = Object.hasOwn(sent, CLEAR_FIELD) ? clearable(schema) : [];
  if (names.length === 0) return sent;
  const { [CLEAR_FIELD]: list, ...rest } = sent;
  const fields = new Map(Object.entries(rest).filter(([name, value]) => value !== null || !names.includes(name)));
  const real = realNames(schema);
  for (const listed of new Set([convert('array', list) ?? []].flat())) {
    const name = typeof listed === 'string' ? real(listed) : '';
    if (!names.includes(name)) {
      found.errors.push({ path: [...path, CLEAR_FIELD], message: () => mismatch({ enum: names }, listed) });
    } else if (fields.has(name)) {
      found.errors.push({
        path: [...path, name],
        message: () => `Give it a value or list it in ${CLEAR_FIELD}, not both.`,
      });
    } else fields.set(name, null);
  }
  return Object.fromEntries(fields);
}

/** Whether `value` is blank text, in a field that has no such value. */
function isBlank(field: JsonSchema, value: unknown): boolean {
  if (typeof value !== 'string' || value.trim() !== '') return false;
  return !alternatives(field).some(
    (form) =>
      hasKind(form, value) && !DATE_OR_ID.test(String(form.format)) && value.length >= Number(form.minLength ?? 0),
  );
}

function readObject(schema: JsonSchema, given: Fields, path: Path, found: Findings): Fields {
  const sent = withCleared(schema, withRealNames(schema, given), path, found);
  const fields = new Map<string, unknown>();
  const fixedKeys = schema.propertyNames && allowedValues(schema.propertyNames);
  for (const [sentKey, value] of Object.entries(sent)) {
    if (value === undefined) continue;
    const reason = flaw(sentKey);
    if (reason) found.errors.push({ path: [...path, sentKey], message: () => reason });
    let key = reason ? JSON.stringify(sentKey) : sentKey;
    const meant = fixedKeys && choose(fixedKeys, key);
    if (typeof meant === 'string' && !Object.hasOwn(sent, meant) && !fields.has(meant)) {
      key = meant;
      found.conversions++;
    }

    const field = fieldSchema(schema, key);
    if (!field) {
      found.errors.push({
        path: [...path, key],
        message: () => unknownField(key, Object.keys(schema.properties ?? {})),
      });
    }
    const mayBeBlank = found.omitBlanks && !schema.required?.includes(key);
    if (field && (value === null ? !takesNull(field) : mayBeBlank && isBlank(field, value))) found.conversions++;
    else fields.set(key, read(field ?? ANYTHING, value, [...path, key], found));
  }
  found.missing += schema.required?.filter((name) => !fields.has(name)).length ?? 0;
  // Unlike assignment, fromEntries makes `__proto__` an ordinary key.
  return Object.fromEntries(fields);
}

function fieldSchema(schema: JsonSchema, key: string): JsonSchema | undefined {
  if (schema.properties && Object.hasOwn(schema.properties, key)) return schema.properties[key];
  const patterned = Object.entries(schema.patternProperties ?? {}).find(([pattern]) => matches(pattern, key));
  const other = patterned?.[1] ?? schema.additionalProperties ?? true;
  return other === true ? ANYTHING : other || undefined;
}

function matches(pattern: string, key: string): boolean {
  try {
    return new RegExp(pattern).test(key);
  } catch {
    // JSON Schema drops a pattern's flags, and some do not compile without them. Validation still has the original.
    return false;
  }
}

function readUnion(branches: JsonSchema[], sent: unknown, path: Path, found: Findings): unknown {
  const refuse = (at: Path, message: () => string, value: unknown) => {
    found.errors.push({ path: at, message });
    return read(ANYTHING, value, path, found);
  };
  if (flaw(sent, branches.find(({ type }) => type === 'number')?.type)) return read(ANYTHING, sent, path, found);

  let candidates = branches.filter((branch) => {
    if (takesLong(branch, sent)) return true;
    const allowed = allowedValues(branch);
    return allowed ? choose(allowed, sent) !== undefined : hasKind(branch, convert(branch.type, sent));
  });
  const tag = discriminator(candidates);
  if (tag) {
    const fields = convert('object', sent) as Fields;
    const label = Object.hasOwn(fields, tag.name) ? fields[tag.name] : undefined;
    if (label !== undefined && label !== null) {
      const chosen = choose(tag.values.flat(), label);
      if (chosen === undefined) {
        return refuse([...path, tag.name], () => mismatch({ enum: tag.values.flat() }, label), fields);
      }
      candidates = candidates.filter((_, index) => tag.values[index]?.includes(chosen));
    }
  }

  const [best, ...others] = candidates
    .map((branch) => {
      const findings = noFindings(found.omitBlanks);
      return { value: read(branch, sent, path, findings), ...findings };
    })
    .sort(byFit);
  if (!best) return refuse(path, () => mismatch({ anyOf: branches }, sent), sent);
  const rivals = best.errors.length + best.missing > 0 ? [] : others.filter((other) => byFit(best, other) === 0);
  if (rivals.some((rival) => JSON.stringify(rival.value) !== JSON.stringify(best.value))) {
    const message = () => `This can be read in more than one way. ${mismatch({ anyOf: branches }, sent)}`;
    return refuse(path, message, sent);
  }
  for (const error of best.errors) found.errors.push(error);
  found.conversions += best.conversions;
  found.missing += best.missing;
  return best.value;
}

/** A branch that the value fits as sent has nothing against it, so it comes first. */
function byFit(a: Findings, b: Findings): number {
  return a.errors.length - b.errors.length || a.missing - b.missing || a.conversions - b.conversions;
}

/** The property that has fixed values in every branch, with each branch's values. */
function discriminator(branches: JsonSchema[]): { name: string; values: unknown[][] } | undefined {
  if (branches.length < 2) return undefined;
  for (const name of Object.keys(branches[0]?.properties ?? {})) {
    const values = branches.map((branch) => allowedValues(fieldSchema(branch, name) ?? ANYTHING));
    if (values.every((list) => list !== undefined)) return { name, values };
  }
  return undefined;
}
