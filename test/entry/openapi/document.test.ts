import { fromJsonSchema } from '@modelcontextprotocol/server';
import { validate } from '@readme/openapi-parser';
import { readTool } from 'oncegate';
import { toStrictJsonSchema } from 'openai/lib/transform';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { CUSTOMER, startGate, startShop } from '../../support/gate.ts';

const operations = ({ paths }) => Object.values(paths).map(({ post }) => post);
const shape = z.object({
  payment: z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('card'), last4: z.string() }),
    z.object({ kind: z.literal('cash') }),
  ]),
  note: z.string().nullable().describe('Long. '.repeat(200)),
  at: z.tuple([z.number(), z.number()]),
  labels: z.record(z.string(), z.union([z.string(), z.int()])),
});
const awkward = readTool({
  name: 'awkward',
  description: '😀'.repeat(400),
  input: shape,
  output: shape,
  run: (a) => a,
});

test.each([
  ['the shop', startShop],
  ['unions, tuples, maps and long descriptions', () => startGate({ tools: [awkward] })],
])('the document for %s is valid by an outside validator, and flat', async (_, start) => {
  const gate = await start();
  const { body } = await gate.customer.get('/openapi.json');
  expect(await validate(structuredClone(body))).toMatchObject({ valid: true, warnings: [] });
  expect(body.servers).toEqual([{ url: gate.url }]);
  JSON.stringify(body, (key, value) => {
    expect(['oneOf', 'anyOf', 'allOf', '$ref', 'const', 'prefixItems', 'parameters']).not.toContain(key);
    if (key === 'description') expect(value.length).toBeLessThanOrEqual(700);
    return value;
  });
  for (const { description } of operations(body)) expect(description.length).toBeLessThanOrEqual(300);
});

test('it needs a token, and holds only the tools of this caller and run', async () => {
  const gate = await startShop();
  const ids = async (caller, options) =>
    operations((await caller.get('/openapi.json', options)).body).map((o) => o.operationId);
  expect((await fetch(`${gate.url}/openapi.json`)).status).toBe(401);
  expect(await ids(gate.customer)).not.toContain('issue_coupon');
  expect(await ids(gate.as({ ...CUSTOMER, roles: ['support'] }))).toContain('issue_coupon');
  const run = await gate.openRun({ tools: ['find_order'] });
  expect(await ids(gate.customer, { run })).toEqual(['find_order', 'get_operation']);
});

test('real answers fit the schemas given for their status and media type', async () => {
  const gate = await startShop();
  const { paths } = (await gate.customer.get('/openapi.json')).body;
  const calls = [
    ['find_order', { orderId: 42 }, 200],
    ['find_order', { orderId: 'x' }, 400],
    ['create_ticket', { title: 'Late' }, 200],
    ['create_ticket', { title: 'It is late' }, 422],
    ['refund_order', { orderId: 42, amountCents: 12000 }, 202],
  ];
  for (const [tool, args, expected] of calls) {
    const { status, headers, body } = await gate.customer.call(tool, args);
    const { responses, 'x-openai-isConsequential': consequential } = paths[`/tools/${tool}`].post;
    const { schema } = (responses[status] ?? responses.default).content[headers.get('content-type')];
    expect([status, consequential]).toEqual([expected, tool !== 'find_order']);
    expect((await fromJsonSchema(schema)['~standard'].validate(body)).issues).toBeUndefined();
  }
});

test("the shop's OpenAI export passes the openai package's strict check unchanged", async () => {
  const { tools } = (await (await startShop()).customer.get('/tools?format=openai')).body;
  expect(tools.length).toBeGreaterThan(5);
  for (const {
    function: { parameters },
  } of tools)
    expect(toStrictJsonSchema(structuredClone(parameters))).toEqual(parameters);
});
