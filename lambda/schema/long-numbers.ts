import type { JsonSchema } from './json-schema.ts';

// JSON's numbers have any length, and JavaScript's do not. One that would lose digits is carried as a string.

/** The `format` of an integer that also takes a long one as a string of digits. */
export const LONG = 'int64';

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"?|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/gs;
/** A double printed in full has this many, and loses nothing by being read as one. */
const DOUBLE_DIGITS = 17;

/** The digits of a number, without its sign, point, exponent or the zeros at either end. */
export const significant = (literal: string) => /[1-9](\d*[1-9])?/.exec(literal.replace(/e.*|\./gi, ''))?.[0] ?? '';

/** Whether `value` is a string of digits, for an integer too long for a JavaScript number. */
export const isLongInteger = (value: unknown): value is string =>
  typeof value === 'string' && /^-?[1-9]\d*$/.test(value) && !Number.isSafeInteger(Number(value));

export const takesLong = (schema: JsonSchema, value: unknown) => schema.format === LONG && isLongInteger(value);

/** Whether this number is past the safe integers, and reading it would change its digits. */
export const isRounded = (literal: string) =>
  Math.abs(Number(literal)) > Number.MAX_SAFE_INTEGER && significant(literal) !== significant(String(Number(literal)));

/** Whether a number in another system's answer has to be carried as a string. */
export const isLong = (literal: string) =>
  isLongInteger(literal) || isRounded(literal) || significant(literal).length > DOUBLE_DIGITS;

/** Rewrites the numbers in JSON text. Node 20's `JSON.parse` does not show a reviver their source. */
export const replaceNumbers = (json: string, replace: (literal: string) => string) =>
  json.replace(STRING_OR_NUMBER, (token) => (token.startsWith('"') ? token : replace(token)));

export const quoteLongNumbers = (json: string) =>
  replaceNumbers(json, (literal) => (isLong(literal) ? `"${literal}"` : literal));

/** Whether reading this number gives one with other digits. */
export const isInexact = (literal: string) => significant(literal) !== significant(String(Number(literal)));
