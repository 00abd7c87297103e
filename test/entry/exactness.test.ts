import { expect, test } from 'vitest';
import { CUSTOMER, startGate } from '../support/gate.ts';
import { projectOf, writer } from '../support/tools.ts';
import { post } from './mcp/clients.ts';

const callWith = async (gate, meta, args = '{}', name = 'make') => {
  const params = `{"name":"${name}","arguments":${args},"_meta":{${meta}}}`;
  const { body } = await post(gate, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":${params}}`);
  return body.error?.data ?? JSON.parse(body.result.content[0].text);
};

test('a numeric MCP key is refused unless it can be read exactly', async () => {
  const gate = await startGate(projectOf([writer()]));
  const keyed = (key) => callWith(gate, `"oncegate/idempotency-key":${key}`);
  for (const key of ['1790000000000000001', '1.00000000000000002', '1e999', '[1790000000000000002]']) {
    expect(await keyed(key), key).toMatchObject({ code: 'invalid_request' });
  }
  const first = await keyed('42');
  expect(await keyed('"42"')).toMatchObject({ operationId: first.operationId, replayed: true });
  expect(await gate.rows('things')).toHaveLength(1);
});

test('an MCP call that cannot be read is charged and audited, with its step', async () => {
  const gate = await startGate(projectOf([writer()]));
  const run = await gate.openRun();
  const meta = (step) => `"oncegate/run":"${run}","oncegate/step":${step}`;
  const huge = `"${'x'.repeat(1_100_000)}"`;
  await callWith(gate, meta(1), `{"label":${huge}}`);
  await callWith(gate, `${meta(2)},"padding":${huge}`);
  await callWith(gate, `${meta(3)},"oncegate/key":"a"`);
  await callWith(gate, meta(4), '{}', 'invented');
  const { used, steps } = (await gate.customer.get(`/runs/${run}`)).body;
  expect(steps.map(({ step, code }) => `${step} ${code}`)).toEqual([
    '1 too_large',
    '2 too_large',
    '3 invalid_request',
    '4 not_found',
  ]);
  expect([used.calls, await gate.rows('things')]).toEqual([4, []]);
});

test('a run refuses a number that would lose digits, and keeps one that would not', async () => {
  const gate = await startGate(projectOf([writer()]));
  const headers = { authorization: `Bearer ${await gate.token(CUSTOMER)}` };
  const open = async (body) => (await fetch(`${gate.url}/runs`, { method: 'POST', headers, body })).json();
  for (const field of ['prompt', 'bindings']) {
    expect((await open(`{"${field}":{"ids":[9007199254740993]}}`)).message).toMatch(
      /9007199254740993 would lose digits/,
    );
  }
  expect(
    (await open('{"prompt":{"a":6.022e23,"b":0.30000000000000004,"c":"9007199254740993"}}')).promptSection,
  ).toMatch(/6.022e\+23\n.*0.30000000000000004\n.*"9007199254740993"/);
});
