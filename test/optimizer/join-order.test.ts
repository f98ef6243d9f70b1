import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Database } from '../../dist/api/index.js';
import { Duck } from '../support/duckdb.ts';
import { orderCases } from './order-cases.ts';
import { joinsOf, tablesOf } from './plan-nodes.ts';
import { Random } from './random.ts';

let db: Database;

beforeAll(async () => {
  db = await Database.open({ workers: 0 });
});

afterAll(() => db.close());

/** The tables under each join, lowest join first. */
async function joinedTables(query: string): Promise<string[]> {
  return joinsOf((await db.explain(query)).root).map((join) => tablesOf(join).join(' '));
}

describe('the cheaper plan', () => {
  test.each(orderCases(64_000))('$name', async ({ setup, cheaper, tempting, firstJoin }) => {
    await db.query(setup);
    expect((await joinedTables(tempting))[0]).toMatch(firstJoin);
    expect((await joinedTables(cheaper))[0]).toMatch(firstJoin);
  });
});

describe('placement', () => {
  beforeAll(() =>
    db.query(`
      create table shop as select i as id, i % 50 as town from generate_series(0, 499) as series(i);
      create table town as select i as id, i % 10 as zone from generate_series(0, 49) as series(i);
      create table audit as select i * 100 as shop from generate_series(0, 4) as series(i);
      create table sale as select i % 500 as shop, i % 97 as amount from generate_series(0, 49999) as series(i);`),
  );

  test('two tables that are linked only through a third may be joined first, on one key', async () => {
    const query = 'select * from shop, sale, audit where shop.id = sale.shop and sale.shop = audit.shop';
    const joins = joinsOf((await db.explain(query)).root);
    expect(tablesOf(joins[0])).toEqual(['shop', 'audit']);
    expect(joins.map(({ detail }) => detail.split(' = ').length - 1)).toEqual([1, 1]);
  });

  test('a selective semi join goes below a join', async () => {
    const query = 'select * from sale join shop on shop = id where id in (select shop from audit)';
    expect(await joinedTables(query)).toEqual(['shop audit', 'sale shop audit']);
  });

  test('an anti join that drops little waits for a selective join', async () => {
    const query = `select * from sale s join audit a using (shop)
      where not exists (select from town where town.id = s.amount + 90)`;
    expect((await joinedTables(query))[0]).toBe('sale audit');
  });

  test.each([
    ['semi', 'select * from audit where shop in (select shop from sale)'],
    ['anti', 'select * from audit a where not exists (select from sale where shop = a.shop)'],
    ['left', 'select * from audit left join sale using (shop)'],
  ])('a %s join hashes its left side when that is smaller', async (_, query) => {
    expect(await joinedTables(query)).toEqual(['sale audit']);
  });

  test('the joins inside a barrier are ordered in turn', async () => {
    const query = `select * from audit left join (
      select shop, sum(amount) from town join shop on town = town.id join sale on shop = shop.id where zone = 1 group by 1
    ) totals using (shop)`;
    expect((await joinedTables(query)).slice(0, 2)).toEqual(['shop town', 'sale shop town']);
  });
});

test('join filters keep every match when they change places during the scan', async () => {
  const asWritten = await Database.open({ workers: 0, tuning: { disabled: ['join-order'] } });
  // Few values of y are wanted, so its filter goes first. But they are the common ones, so it drops less.
  const result = await asWritten.query(`
    create table cell as
      select i % 100 as x, case when i / 100 % 100 < 70 then 0 else i / 100 % 100 end as y
      from (select i * 7919 % 100000 as i from generate_series(0, 99999) as series(i)) shuffled;
    create table half as select i * 2 as k from generate_series(0, 49) as series(i);
    create table few as select * from (values (0), (99)) as wanted(k);
    select count(*), sum(x) from cell join half on x = half.k join few on y = few.k`);
  await asWritten.close();
  expect(result.arrays()).toEqual([[710 * 50, 710 * 2450]]);
});

/** A join of up to 16 tables, most on nearly unique keys so that the result stays small, with subqueries among them. */
function randomQuery(random: Random, size: number): string {
  const table = (): string => `r${random.below(5)}`;
  const column = (before: number): string => `t${random.below(before)}.${random.pick(['k', 'a', 'b'])}`;
  const conditions: string[] = [];
  for (let next = 1; next < size; next++) {
    const key = random.pick([`${column(next)}`, `${column(next)}`, `(${column(next)} + ${column(next)}) % 12`]);
    conditions.push(`t${next}.k ${random.below(8) === 0 ? 'is not distinct from' : '='} ${key}`);
  }
  const extras = [
    () => `${column(size)} <> ${column(size)}`,
    () => `${column(size)} = ${column(size)}`,
    () => `(${column(size)} < 9 or ${column(size)} > ${column(size)})`,
    () => `exists (select 1 from ${table()} s where s.k = ${column(size)} and s.a <> ${column(size)})`,
    () => `not exists (select 1 from ${table()} s where s.a = ${column(size)} and s.b < ${column(size)})`,
    () => `${column(size)} >= (select count(*) from ${table()} s where s.a = ${column(size)})`,
    () => `${column(size)} = (select min(s.k) from ${table()} s where s.k = ${column(size)})`,
    () => `${column(size)} > (select min(s.a) from ${table()} s)`,
    () => `(${column(size)} > 5 or exists (select 1 from ${table()} s where s.b = ${column(size)}))`,
  ];
  for (let count = random.below(4); count > 0; count--) conditions.push(random.pick(extras)());
  const from = Array.from({ length: size }, (_, index) => `${table()} t${index}`);
  return `select count(*), sum(${column(size)}), sum(${column(size)}) from ${from} where ${conditions.join(' and ')}`;
}

test('reordered joins and subqueries give the rows that DuckDB gives', async () => {
  const random = new Random(3);
  const duck = await Duck.open({ threads: 1 });
  const value = (): number | string => (random.below(25) === 0 ? 'null' : random.below(12));
  for (let table = 0; table < 5; table++) {
    const rows = Array.from(
      { length: 12 + table * 2 },
      (_, row) => `(${row < 12 ? row : value()}, ${value()}, ${value()})`,
    );
    const setup = `create table r${table} (k int, a int, b int); insert into r${table} values ${rows}`;
    await Promise.all([db.query(setup), duck.run(setup)]);
  }
  let withRows = 0;
  for (let round = 0; round < 60; round++) {
    const query = randomQuery(random, round % 20 === 0 ? 16 : 2 + random.below(7));
    const [expected, actual] = await Promise.all([duck.arrays(query), db.query(query)]);
    expect(actual.arrays(), query).toEqual(expected);
    if (expected[0][0] !== 0) withRows++;
  }
  duck.close();
  expect(withRows).toBeGreaterThan(30);
});
