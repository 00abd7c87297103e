import { randomUUID } from 'node:crypto';
import { Rejected } from 'oncegate';
import { describe, expect, test, vi } from 'vitest';
import { CREDIT, creditsOf, creditTool, workerContext } from '../kits/sql/fixture.ts';
import { startGate } from '../support/gate.ts';
import { cutAtCommit } from './sql-proxy.ts';

/** `writer` and `crowd` open pools for one test. `blocked` lists the sessions that wait for a row. */
export function raceSuite({ server, port, writer, crowd, blocked }) {
  describe('writes on a real server', () => {
    const waitForBlocked = (count) =>
      vi.waitFor(async () => {
        expect(await blocked()).toHaveLength(count);
      }, 20_000);

    test.each(['read committed', 'repeatable read', 'serializable'])(
      '50 workers that send one operation at once make one change, and all get its result (%s)',
      async (isolation) => {
        const database = await crowd(isolation);
        // The winner holds its transaction open until all the others are waiting for it.
        const tool = creditTool(database, () => waitForBlocked(49), { timeoutSeconds: 25 });
        const id = randomUUID();
        const answers = await Promise.all(Array.from({ length: 50 }, () => tool.send(CREDIT, workerContext(id))));
        const credits = await creditsOf(server, id);
        expect(credits).toHaveLength(1);
        expect(answers).toEqual(Array(50).fill({ status: 'succeeded', result: { creditId: credits[0].id } }));
      },
    );

    test('50 identical requests make one change', async () => {
      const { customer } = await startGate({ tools: [creditTool(server.as('shop_writer'))] });
      const call = async () => (await customer.call('credit', CREDIT, { key: 'raced' })).body;
      const answers = await Promise.all(Array.from({ length: 50 }, call));
      const { operationId, status } = await call();
      expect(status).toBe('succeeded');
      expect(new Set(answers.flatMap((answer) => answer.operationId ?? []))).toEqual(new Set([operationId]));
      expect(await creditsOf(server, operationId)).toHaveLength(1);
    });

    async function cut(when, afterwards) {
      const proxy = await cutAtCommit(port, when);
      const tool = creditTool(writer({ port: proxy.port }), afterwards, { timeoutSeconds: 25 });
      const gate = await startGate({ tools: [tool] });
      const key = randomUUID();
      const call = async () => (await gate.customer.call('credit', CREDIT, { key })).body;
      const { status, operationId } = await call();
      expect(status).toBe('processing');
      return { ...gate, proxy, call, credits: () => creditsOf(server, operationId) };
    }

    test.each([
      ['before', 0, 2],
      ['after', 1, 1],
    ])('a connection cut %s COMMIT ends in one change', async (when, committed, runs) => {
      const afterwards = vi.fn();
      const { call, credits, drain } = await cut(when, afterwards);
      expect(await credits()).toHaveLength(committed);
      await drain(1);
      const { result } = await call();
      expect(await credits()).toMatchObject([{ id: result.creditId }]);
      expect(afterwards).toHaveBeenCalledTimes(runs);
    });

    test('a resend waits for a COMMIT that is still on its way, though it would itself be rejected', async () => {
      const afterwards = vi.fn().mockRejectedValue(new Rejected('Too late.')).mockResolvedValueOnce(undefined);
      const { call, credits, drain, proxy } = await cut('delayed', afterwards);
      const recovered = drain(1);
      await waitForBlocked(1);
      proxy.deliver();
      await recovered;
      const { result } = await call();
      expect(await credits()).toMatchObject([{ id: result.creditId }]);
    });

    test('a rejection whose COMMIT is lost is not final', async () => {
      const { call, credits, drain } = await cut('before', vi.fn().mockRejectedValueOnce(new Rejected('Not yet.')));
      await drain(1);
      expect(await call()).toMatchObject({ status: 'succeeded' });
      expect(await credits()).toHaveLength(1);
    });

    test('the server ends the transaction of a frozen worker, so that the next can commit', async () => {
      const context = workerContext(randomUUID());
      let thaw = () => {};
      const freeze = vi.fn(() => new Promise((resolve) => (thaw = resolve)));
      const frozen = creditTool(writer(), freeze, { timeoutSeconds: 3 }).send(CREDIT, context);
      await vi.waitFor(() => expect(freeze).toHaveBeenCalled(), 10_000);
      expect(await creditTool(writer()).send(CREDIT, context)).toMatchObject({ status: 'succeeded' });
      thaw();
      expect(await frozen).toMatchObject({ status: 'refused', retry: true });
      expect(await creditsOf(server, context.operationId)).toHaveLength(1);
    });
  });
}
