import { describe, expect, test } from 'vitest';
import { startShop } from '../../support/gate.ts';
import { connect, OFFICIAL } from './clients.ts';

describe.each(Object.keys(OFFICIAL))('the official client, %s', (kind) => {
  test('lists and calls tools with a URL and a token, and a repeated call makes one ticket', async () => {
    const gate = await startShop();
    const { tools, call } = await connect(gate, { kind });
    expect(tools.map(({ name }) => name)).toEqual((await gate.customer.get('/tools')).body.tools.map((t) => t.name));
    expect((await call('find_order', { orderId: 42 })).structuredContent.result).toEqual({
      orderId: 42,
      status: 'SHIPPED',
    });

    gate.loseNextResponse();
    await expect(call('create_ticket', { title: 'Late' })).rejects.toThrow();
    const { seen } = await call('create_ticket', { title: 'Late' });
    expect(seen).toMatchObject({ status: 'succeeded', replayed: true, operationId: expect.stringMatching(/^op_/) });
    expect((await gate.customer.call('list_tickets')).body.result.items).toEqual([
      { ticketId: seen.result.ticketId, title: 'Late' },
    ]);
  });

  test('gets a refusal as an error that the model can read', async () => {
    const { call } = await connect(await startShop(), { kind });
    const answer = await call('find_order', { orderId: 'x' });
    expect(answer.isError).toBe(true);
    expect(answer.seen).toMatchObject({ status: 'refused', code: 'invalid_arguments', next: 'fix_arguments' });
    expect(answer.seen.message).toContain('orderId');
    expect(answer._meta['oncegate/problem'].status).toBe(400);
  });

  test('waits for an approval without elicitation, and reads the outcome with get_operation', async () => {
    const gate = await startShop();
    const { call } = await connect(gate, { kind });
    const waiting = await call('refund_order', { orderId: 42, amountCents: 12000 });
    expect(waiting.isError).toBe(false);
    expect(waiting.seen).toMatchObject({ status: 'awaiting_approval', next: 'check_status' });

    const { operationId, approval } = waiting.structuredContent;
    const { seen } = await call('get_operation', { operationId });
    expect(seen).toMatchObject({ status: 'awaiting_approval', operationId });
    expect(JSON.stringify(seen)).not.toMatch(/succeeded|digest/);

    await gate.approver.post(`/operations/${operationId}/approve`, { digest: approval.digest });
    expect((await call('get_operation', { operationId })).structuredContent.result).toMatchObject({
      status: 'succeeded',
      result: { refundId: expect.any(String) },
    });
    expect(gate.stripe.ledger().effects).toHaveLength(1);
  });

  test('names its run, step and key in _meta', async () => {
    const gate = await startShop();
    const run = await gate.openRun();
    const { call } = await connect(gate, { kind });
    const meta = { 'oncegate/run': run, 'oncegate/step': 2, 'oncegate/idempotency-key': '工单-1' };
    const { operationId } = (await call('create_ticket', { title: 'Late' }, meta)).seen;
    expect((await gate.customer.get('/operations?key=工单-1')).body.operations).toMatchObject([{ operationId }]);
    expect((await gate.customer.get(`/runs/${run}`)).body.steps).toMatchObject([{ step: 2, operationId }]);
  });
});
