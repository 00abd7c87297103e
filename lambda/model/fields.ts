import type * as z from 'zod';
import { fieldErrors } from '../schema/field-errors.ts';
import type { Args } from './call.ts';
import { invalidFields } from './problem.ts';

/** Validates a body or a query that a host wrote. A null field is the same as an omitted one. */
export function parseFields<T>(schema: z.ZodType<T>, fields: Args): T {
  const input = Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null));
  const parsed = schema.safeParse(input);
  if (!parsed.success) throw invalidFields('invalid_request', fieldErrors(parsed.error, input));
  return parsed.data;
}
