import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { seedOrders } from '../../../examples/shop/data/seed.ts';
import { openTestGate, type TestGate } from '../../../local/test-gate.ts';
import { CUSTOMER, NEIGHBOUR, startGate } from '../../support/gate.ts';
import { queryTool, rowsOf, SUPPORT } from './fixture.ts';

const ids = (...values) => values.map((id) => ({ id }));

export function querySuite(server) {
  let gate: TestGate;
  beforeAll(async () => {
    const tool = queryTool(server.as('shop_reporting'), { functions: ['reporting.dollars'] });
    gate = await openTestGate({ tools: [tool] });
  });
  afterAll(() => gate.close());
  const ask = async (sql, identity = CUSTOMER) => (await gate.as(identity).call('query', { sql })).body;
  async function rows(sql, identity = CUSTOMER) {
    const { result, message } = await ask(sql, identity);
    expect(result, message).toMatchObject({ truncated: false });
    return result.rows;
  }

  test('JSON nested too deeply is for the query to fix, and not a reason to try again', async () => {
    const deep = `SELECT '${'['.repeat(4000)}${']'.repeat(4000)}'::json AS deep`;
    expect(await ask(deep)).toMatchObject({ next: 'fix_arguments' });
  });

  describe("a query sees only the caller's rows", () => {
    test.each([
      ['SELECT id FROM orders ORDER BY id;', ids(42, 44)],
      ['-- mine; é\nselect /* all; /* of */ them */ id from ORDERS order by 1 ; -- done', ids(42, 44)],
      ['SELECT reporting.orders.id FROM reporting . /* é */ "orders" ORDER BY orders.id', ids(42, 44)],
      ["SELECT id FROM orders WHERE customer = '8' OR id = 43", []],
      ['SELECT id FROM (table orders) o ORDER BY id', ids(42, 44)],
      ['SELECT b.id FROM orders a JOIN reporting.orders b ON a.id < b.id', ids(44)],
      ['SELECT count(*) FROM orders a FULL JOIN orders b USING (id) CROSS JOIN orders c', [{ count: 4 }]],
      ['SELECT id, "Label" FROM orders NATURAL JOIN statuses WHERE id > 42', [{ id: 44, Label: 'Paid' }]],
      ['SELECT (SELECT max(total_cents) FROM orders WHERE id <> 42) AS most', [{ most: 5000 }]],
      ['SELECT 43 IN (SELECT id FROM orders) AS a, EXISTS (SELECT FROM orders) AS b', [{ a: false, b: true }]],
      ['SELECT id FROM orders WHERE id >= ALL (SELECT id FROM orders) AND id = ANY (ARRAY[43, 44])', ids(44)],
      ['SELECT n.id FROM orders o, LATERAL (SELECT id FROM orders WHERE id > o.id LIMIT 1) n', ids(44)],
      ['WITH a AS (SELECT id FROM orders), b AS MATERIALIZED (TABLE a) SELECT * FROM b ORDER BY 1', ids(42, 44)],
      ['WITH orders AS (SELECT id + 1 AS id FROM orders) SELECT * FROM orders ORDER BY 1', ids(43, 45)],
      ['WITH orders AS (SELECT 1 AS id) SELECT max(id) AS id FROM reporting.orders', ids(44)],
      [
        'WITH RECURSIVE n(id) AS (SELECT min(id) FROM orders UNION ALL SELECT id + 1 FROM n WHERE id < 43) TABLE n',
        ids(42, 43),
      ],
      ['WITH a AS (SELECT 1) (SELECT id FROM orders) UNION SELECT * FROM a EXCEPT VALUES (42) ORDER BY 1', ids(1, 44)],
      [
        'SELECT a.id, b.id, b.total_cents AS id_2 FROM orders a JOIN orders b ON a.id < b.id',
        [{ id: 42, id_3: 44, id_2: 5000 }],
      ],
      [
        'SELECT s."Label", sum(o.total_cents) FROM statuses s JOIN orders o USING (status) GROUP BY s.status ORDER BY 2',
        [
          { Label: 'Paid', sum: 5000 },
          { Label: 'On its way', sum: 12000 },
        ],
      ],
      [
        `SELECT 12345678901234567.5 AS exact, '{"id": 7340032118800123457}'::jsonb AS doc, 1 / 3.0 AS third`,
        [{ exact: '12345678901234567.5', doc: { id: '7340032118800123457' }, third: 1 / 3 }],
      ],
      ['SELECT count(*), sum(total_cents), avg(total_cents) FROM orders', [{ count: 2, sum: 17000, avg: 8500 }]],
      [
        'SELECT status, sum(total_cents) FROM orders GROUP BY ROLLUP (status) HAVING grouping(status) = 1',
        [{ status: null, sum: 17000 }],
      ],
      [
        `SELECT count(DISTINCT status) FILTER (WHERE id BETWEEN 1 AND 43) AS n, string_agg(id::text, ',' ORDER BY id DESC),
         percentile_cont(0.5) WITHIN GROUP (ORDER BY id) AS median FROM orders`,
        [{ n: 1, string_agg: '44,42', median: 43 }],
      ],
      [
        `SELECT rank() OVER w, sum(total_cents) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) FROM orders
         WINDOW w AS (PARTITION BY customer ORDER BY id) ORDER BY id DESC NULLS LAST FETCH FIRST 1 ROW ONLY`,
        [{ rank: 2, sum: 17000 }],
      ],
      [
        `SELECT DISTINCT ON (customer) CASE WHEN status ILIKE 'p%' THEN 'open' ELSE coalesce(nullif(status, ''), '?') END
         AS state, round(total_cents / 100.0, 2)::numeric(10, 2) AS usd FROM orders
         WHERE status IS NOT NULL AND (id, 1) IS DISTINCT FROM (0, 0) ORDER BY customer, status COLLATE "C"`,
        [{ state: 'open', usd: 50 }],
      ],
      ['SELECT reporting.dollars(total_cents) FROM orders ORDER BY id LIMIT 1 OFFSET 1', [{ dollars: 50 }]],
    ])('%s', async (sql, expected) => expect(await rows(sql)).toEqual(expected));

    test.each([
      [NEIGHBOUR, { count: 1, sum: 8000 }],
      [
        { tenant: '4', user: '7' },
        { count: 1, sum: 3000 },
      ],
      [SUPPORT, { count: 63, sum: 173_500 }],
      [
        { ...SUPPORT, tenant: '4' },
        { count: 1, sum: 3000 },
      ],
      [
        { ...CUSTOMER, roles: ['unsupported', 'x","support'] },
        { count: 2, sum: 17_000 },
      ],
      [
        { tenant: '3', user: "\\'; SET LOCAL oncegate.user_id = '7" },
        { count: 0, sum: null },
      ],
    ])('as %j', async (identity, expected) => {
      expect(await rows('SELECT count(*), sum(total_cents) FROM orders', identity)).toEqual([expected]);
    });

    test('the connection carries no identity once the call is over', async () => {
      await rows('SELECT id FROM orders', SUPPORT);
      await ask('SELECT 1 / 0', SUPPORT);
      expect(await rowsOf(server.as('shop_reporting'), 'SELECT id FROM reporting.orders')).toEqual([]);
    });

    test("the reporting table holds the shop's orders", async () => {
      const stored = await rowsOf(
        server.as('postgres'),
        `SELECT tenant_id AS "tenantId", id AS "orderId", customer AS "userId", status, total_cents AS "totalCents",
         payment_intent AS "paymentIntent", address, phone FROM reporting.orders`,
      );
      expect(seedOrders).toMatchObject(stored);
    });
  });

  describe("a query sees only the caller's columns", () => {
    const order = { id: 42, customer: '7', status: 'SHIPPED', total_cents: 12000 };

    test('* and whole rows hold the columns of the role', async () => {
      expect(await rows('SELECT * FROM orders WHERE id = 42')).toEqual([order]);
      expect(await rows('SELECT o FROM orders o WHERE id = 42')).toEqual([{ o: order }]);
      expect(await rows('SELECT * FROM orders WHERE id = 42', SUPPORT)).toEqual([
        { ...order, payment_intent: 'pi_shop_3_42' },
      ]);
    });

    test('a hidden column gets the same answer as one that does not exist', async () => {
      const answer = async (column) =>
        JSON.stringify(await ask(`SELECT id FROM orders WHERE ${column} IS NULL`)).replaceAll(column, 'X');
      const missing = await answer('nonesuch');
      expect(missing).toContain('orders(id, customer, status, total_cents)');
      for (const column of ['address', 'phone', 'payment_intent', 'ctid']) expect(await answer(column)).toBe(missing);
    });

    test('a table for one role is unknown to the others', async () => {
      expect(await ask('SELECT * FROM invokers_view')).toMatchObject({ code: 'invalid_arguments' });
      expect(await rows('SELECT count(*) FROM invokers_view', SUPPORT)).toEqual([{ count: 63 }]);
    });

    test('the model is told of the listed tables and columns, and supplies only the SQL', async () => {
      const { tools } = (await gate.as(CUSTOMER).get('/tools')).body;
      const { description, inputSchema } = tools.find(({ name }) => name === 'query');
      expect(description).toContain('- payment_intent (only for the role support): text\nTable statuses\n');
      expect(description).toContain('- "Label": text');
      expect(Object.keys(inputSchema.properties)).toEqual(['sql']);
    });
  });

  describe('values come back as JSON', () => {
    test.each([
      ["date_trunc('month', timestamptz '2026-03-15 10:00+02') + interval '1' day", '2026-03-02T00:00:00+00:00'],
      ["extract(year FROM date '2026-03-15')", 2026],
      ["to_char(timestamp '2026-03-15 23:00' AT TIME ZONE 'UTC' AT TIME ZONE 'Asia/Tokyo', 'DD')", '16'],
      ['current_date - 1 < now() AND current_timestamp(0) > now() - make_interval(days => 1) IS TRUE', true],
      ["trim(both 'x' FROM substring('axbx' FROM 2)) || position('b' IN 'ab') || greatest(1, -2)", 'b21'],
      ["'a_' LIKE 'a!_' ESCAPE '!' AND 'ab' SIMILAR TO 'a%' AND 'a' !~* 'b' AND 1 NOT IN (2, 3)", true],
      ['(SELECT sum(d.n + g.g) FROM generate_series(1, 2) AS d(n), generate_series(1, 1) g)', 5],
      [`(SELECT e.value FROM jsonb_each_text('{"a": "b"}') e)`, 'b'],
      ['(ARRAY[1, 2, 3]::int[])[2:3]', [2, 3]],
      [`'{"a": {"v": 1}, "v": 2}'::jsonb`, { a: { v: 1 }, v: 2 }],
      ['\'é😀 "12345678901234567890": {\\\'', 'é😀 "12345678901234567890": {\\'],
      ['9007199254740991::bigint', 9007199254740991],
      ['ARRAY[-9007199254740993]', ['-9007199254740993']],
      ['1234567890123456.78', '1234567890123456.78'],
      ['12345678901.50', 12345678901.5],
      ['10 / 3.0', 10 / 3],
      ['1e300::float8', 1e300],
      ["'NaN'::float8", 'NaN'],
      ['NULL', null],
    ])('%s', async (expression, v) => expect(await rows(`SELECT ${expression} AS v`)).toEqual([{ v }]));

    test('columns with one name are all kept', async () => {
      expect(await rows('SELECT 1 AS id, 2 AS id, 3 AS id, 4 AS __proto__, 5 AS result, 6, 7')).toEqual([
        { id: 1, id_2: 2, id_3: 3, __proto___2: 4, result: 5, '?column?': 6, '?column?_2': 7 },
      ]);
    });
  });

  describe('results are capped', () => {
    test('at the row cap, in order, without running the query to its end', async () => {
      const { result } = await ask('WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n) TABLE n');
      expect(result).toEqual({ rows: Array.from({ length: 200 }, (_, index) => ({ id: index + 1 })), truncated: true });
      expect(await rows('SELECT generate_series(1, 200)')).toHaveLength(200);
    });

    test('at the configured bytes, and what is past them never leaves the server', async () => {
      let received = 0;
      const counting = {
        async connect(options) {
          const { query, release } = await server.as('shop_reporting').connect(options);
          const count = (result) => {
            received += JSON.stringify(result.rows).length;
            return result;
          };
          return { release, query: (...args) => query(...args).then(count) };
        },
      };
      const { customer } = await startGate({
        tools: [queryTool(counting)],
        settings: { limits: { resultBytes: 1000 } },
      });
      const call = async (sql) => (await customer.call('query', { sql })).body;

      const { result } = await call("SELECT lpad('', 20, 'é') AS a, 1 AS a FROM generate_series(1, 100)");
      expect(result.truncated).toBe(true);
      expect(Buffer.byteLength(JSON.stringify(result))).toSatisfy((bytes) => bytes > 940 && bytes <= 1000);
      expect(await call("SELECT lpad('', n, 'x') AS v FROM unnest(ARRAY[1, 500000, 1]) n")).toMatchObject({
        result: { rows: [{ v: 'x' }], truncated: true },
      });
      expect(await call("SELECT lpad('', 500000)")).toMatchObject({ code: 'too_large', next: 'fix_arguments' });
      expect(received).toBeLessThan(5000);
    });
  });

  describe('an error says what to fix', () => {
    test.each([
      ['SELEC 1', 'syntax error at or near "SELEC"'],
      [
        'SELECT * FROM order_items',
        'You can read orders(id, customer, status, total_cents), statuses(status, "Label")',
      ],
      ['SELECT status, id FROM orders GROUP BY status', 'must appear in the GROUP BY clause'],
      ['SELECT id FROM orders WHERE customer = 7', 'operator does not exist: text = integer'],
      ['SELECT (SELECT id FROM orders)', 'more than one row'],
      ['SELECT id FROM ONLY orders', 'not available (ONLY)'],
      ['SELECT 1 / 0', 'division by zero'],
      ["SELECT 'soon'::date", '"soon"'],
      ['SELECT status::int FROM orders', 'invalid input syntax for type integer: (a value)'],
    ])('%s', async (sql, message) => {
      expect(await ask(sql)).toMatchObject({ code: 'invalid_arguments', message: expect.stringContaining(message) });
    });

    test('a database that is out of reach is a fault to retry, and its words go only to the log', async () => {
      const down = { connect: () => Promise.reject(new Error('db.internal is down')) };
      const { customer, logs } = await startGate({ tools: [queryTool(down)] });
      const { body } = await customer.call('query', { sql: 'SELECT 1' });
      expect(body).toMatchObject({ code: 'upstream_failure', next: 'retry' });
      expect(JSON.stringify(body)).not.toContain('db.internal');
      expect(logs.find(({ error }) => error).error.cause.message).toBe('db.internal is down');
    });
  });
}
