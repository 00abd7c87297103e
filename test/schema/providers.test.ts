import { toStrictJsonSchema } from 'openai/lib/transform';
import { describe, expect, it } from 'vitest';
import * as z from 'zod';
import { decodeArguments } from '../../lambda/schema/decode.ts';
import { flatSchema } from '../../lambda/schema/flat-schema.ts';
import { inputJsonSchema, mapChildren } from '../../lambda/schema/json-schema.ts';
import { exportTools, strictSchema } from '../../lambda/schema/providers.ts';

const input = z.object({
  orderId: z.int().positive().describe('The order'),
  limit: z.int().max(50).multipleOf(5).default(10),
  status: z.enum(['PAID', 'SHIPPED']).optional(),
  note: z.string().max(80).nullable(),
  email: z.email().optional(),
  code: z.string().startsWith('A').endsWith('Z').optional(),
  size: z.literal([1, 2, 'max']).optional(),
  tags: z.array(z.string()).meta({ uniqueItems: true }).optional(),
  labels: z.record(z.string(), z.int()),
  point: z.tuple([z.string(), z.number()]),
  pay: z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('card'), last4: z.string(), memo: z.string().optional() }),
    z.object({ kind: z.literal('credit'), cents: z.int() }),
  ]),
  anything: z.unknown(),
  retired: z.never().optional(),
});
const inputSchema = inputJsonSchema(input);
const tool = { name: 'pay', description: 'Pays.', inputSchema };
const bare = { name: 'ping', description: 'Pings.', inputSchema: inputJsonSchema(z.object({})) };
const call = {
  orderId: 42,
  note: null,
  labels: { a: 1 },
  point: ['x', 2],
  pay: { kind: 'card', last4: '0042' },
  anything: 1,
};

function keywords(schema, found = new Set()) {
  for (const keyword of Object.keys(schema)) found.add(keyword);
  mapChildren(schema, (child) => keywords(child, found));
  return found;
}
const used = (schema, rejected) => rejected.split(' ').filter((keyword) => keywords(schema).has(keyword));

describe('OpenAI', () => {
  it("passes the openai package's strict check unchanged, which the original fails", () => {
    for (const exported of exportTools('openai', [tool, bare])) {
      expect(exported).toMatchObject({ type: 'function', function: { strict: true } });
      expect(toStrictJsonSchema(exported.function.parameters)).toEqual(exported.function.parameters);
    }
    expect(() => toStrictJsonSchema(inputSchema)).toThrow();
  });

  it('gets arguments from a strict model that decode to the plain call', () => {
    const omitted = { limit: null, status: null, email: null, code: null, size: null, tags: null };
    const sent = { ...call, ...omitted, labels: '{"a":1}', pay: { ...call.pay, memo: null } };
    const strict = z.fromJSONSchema(strictSchema(inputSchema));
    expect([strict.safeParse(sent).success, strict.safeParse(call).success]).toEqual([true, false]);
    expect(decodeArguments(inputSchema, sent)).toEqual({ value: call, errors: [] });
    expect(input.safeParse(call).success).toBe(true);
  });

  it('says what strict mode cannot hold', () => {
    const { properties } = strictSchema(inputSchema);
    expect(properties.tags.description).toMatch(/No item may repeat/);
    expect(properties.limit.description).toMatch(/Default: 10/);
    expect(properties.code.description).toMatch(/Must match .*A.*Must match .*Z/);
    expect(properties.point.description).toMatch(/in this order.*string.*number/);
  });
});

it('gives Anthropic and Bedrock closed objects, with bounds in words', () => {
  const [{ input_schema: schema, ...rest }] = exportTools('anthropic', [tool]);
  expect(rest).toEqual({ name: 'pay', description: 'Pays.' });
  expect(used(schema, 'oneOf allOf maximum exclusiveMinimum multipleOf maxLength maxItems propertyNames')).toEqual([]);
  expect(schema.properties.orderId).toEqual({ type: 'integer', description: 'The order. Greater than 0.' });
  expect(exportTools('bedrock', [tool])).toEqual([{ toolSpec: { ...rest, inputSchema: { json: schema } } }]);
});

it('gives Gemini one list of declarations, without the keywords it rejects', () => {
  const [{ functionDeclarations }] = exportTools('gemini', [tool, bare]);
  const { parameters } = functionDeclarations[0];
  expect(used(parameters, '$schema const additionalProperties exclusiveMinimum multipleOf oneOf')).toEqual([]);
  expect(parameters.properties).toMatchObject({
    limit: { maximum: 50, description: 'A multiple of 5.' },
    note: { type: 'string', maxLength: 80, nullable: true },
    size: {
      anyOf: [
        { type: 'number', description: 'One of: 1, 2.' },
        { type: 'string', enum: ['max'] },
      ],
    },
  });
  expect(functionDeclarations[1]).toEqual({ name: 'ping', description: 'Pings.' });
  expect(exportTools('gemini', [])).toEqual([]);
});

it('flattens unions for importers, and still takes every valid call', () => {
  const flat = flatSchema(inputSchema);
  expect(used(flat, 'oneOf anyOf allOf not const prefixItems')).toEqual([]);
  expect(flat.properties.note).toEqual({ type: ['string', 'null'], maxLength: 80 });
  expect(flat.properties.pay).toMatchObject({
    description: 'Use the fields of one form only: {kind: "card", last4, memo?} or {kind: "credit", cents}.',
    properties: { kind: { type: 'string', enum: ['card', 'credit'] } },
    required: ['kind'],
  });
  for (const sent of [call, { ...call, note: 'hi', pay: { kind: 'credit', cents: 5 } }]) {
    expect(z.fromJSONSchema(flat).safeParse(sent).error).toBeUndefined();
  }
});

it('leaves the original schema as it was', () => {
  exportTools('gemini', [tool]);
  strictSchema(inputSchema);
  flatSchema(inputSchema);
  expect(inputSchema).toEqual(inputJsonSchema(input));
});
