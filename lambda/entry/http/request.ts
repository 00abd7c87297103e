import type { APIGatewayProxyEvent } from 'aws-lambda';
import type * as z from 'zod';
import { invalidFields, Problem } from '../../model/problem.ts';
import type { Scope } from '../../model/scope.ts';
import type { Invocation } from '../../runtime/invocation.ts';
import { MAX_DEPTH, tooDeep } from '../../schema/depth.ts';
import { fieldErrors } from '../../schema/field-errors.ts';

/** An invocation that answers an authenticated HTTP request. */
export interface Request extends Invocation {
  readonly event: APIGatewayProxyEvent;
  readonly scope: Scope;
}

/** Every value of a header, sent in any letter case. `name` is lower case. */
export function headerValues(event: APIGatewayProxyEvent, name: string): string[] {
  const sent = Object.entries(event.multiValueHeaders ?? event.headers ?? {});
  return sent.flatMap(([key, value]) => (key.toLowerCase() === name ? (value ?? []) : []));
}

/** A header's one value. `name` is lower case. */
export function header({ event }: Pick<Request, 'event'>, name: string): string | undefined {
  const values = new Set(headerValues(event, name).map((each) => each.trim()));
  if (values.size > 1) throw new Problem('invalid_request', `The ${name} header was sent with more than one value.`);
  return [...values][0];
}

export const rawBody = (event: APIGatewayProxyEvent) =>
  Buffer.from(event.body ?? '', event.isBase64Encoded ? 'base64' : 'utf8');

/** The body as text, within the size limit. */
function bodyText({ event, runtime }: Pick<Request, 'event' | 'runtime'>): string {
  const bytes = rawBody(event);
  const limit = runtime.settings.limits.bodyBytes;
  if (bytes.length > limit) {
    throw new Problem('too_large', `The request body is ${bytes.length} bytes, and the limit is ${limit}. Send less.`);
  }
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new Problem('invalid_request', 'The request body is not UTF-8 text.');
  }
}

function parseJson(text: string): unknown {
  try {
    return text.trim() === '' ? null : JSON.parse(text);
  } catch (error) {
    throw new Problem('invalid_request', `The request body is not valid JSON: ${(error as Error).message}`);
  }
}

/** The body as an object, whatever its content type. Models also send nothing, null, or the object inside a string. */
export function bodyObject(request: Request): Record<string, unknown> {
  const sent = parseJson(bodyText(request));
  const value = (typeof sent === 'string' ? parseJson(sent) : sent) ?? {};
  if (tooDeep(value)) {
    throw new Problem('too_large', `The JSON is nested too deeply: the limit is ${MAX_DEPTH} levels.`);
  }
  if (typeof value !== 'object' || Array.isArray(value)) {
    throw new Problem('invalid_request', 'The request body must be a JSON object, such as {"name": "value"}.');
  }
  return value as Record<string, unknown>;
}

/** Validates a body or a query that a host wrote. A null field is the same as an omitted one. */
export function parseFields<T>(schema: z.ZodType<T>, fields: Record<string, unknown> | null): T {
  const input = Object.fromEntries(Object.entries(fields ?? {}).filter(([, value]) => value !== null));
  const parsed = schema.safeParse(input);
  if (!parsed.success) throw invalidFields('invalid_request', fieldErrors(parsed.error, input));
  return parsed.data;
}

export function pathParameter({ event }: Request, name: string): string {
  return event.pathParameters?.[name] ?? '';
}
