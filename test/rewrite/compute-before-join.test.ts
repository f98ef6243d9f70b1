import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { Database } from '../../dist/api/index.js';
import { Twins } from '../engine/twins.ts';

let twins: Twins;

beforeAll(async () => {
  twins = await Twins.open();
  await twins.table('sales', 40_000, 'i as id, i % 900 as shop, i % 7 as amount');
  await twins.table(
    'shops',
    1000,
    `i + 5 as id, i % 10 as town, case when i % 9 > 0 then ' Shop ' || i || '@Mall' || i % 4 end as name,
     (case when i < 950 then i + 1 else -1 end)::double precision as area`,
  );
  await twins.table('towns', 10, "i as id, 'Town ' || i as name");
});
afterAll(() => twins.close());

const computesAhead = async (sql: string) => (await twins.db.explain(sql)).text.includes('computed');

test.each([
  "select lower(split_part(trim(name), '@', 2)), sum(amount * town) from sales join shops on shop = shops.id group by 1",
  'select round(sum(amount * ln(area))), round(sum(ln(area))) from sales join shops on shop = shops.id',
  'select upper(name), sum(amount * town) from sales left join shops on shop = shops.id group by 1',
  `select lower(towns.name), max(md5(shops.name))
   from sales join shops on shop = shops.id join towns on town = towns.id group by 1`,
  'select sales.id, reverse(name) from sales full join shops on shop = shops.id',
])('a small side computes what only it is needed for: %s', async (sql) => {
  await twins.expectSame(sql);
  expect(await computesAhead(sql)).toBe(true);
});

test('an error arises only from a row that is joined, and that reaches the call', async () => {
  const joined = 'from sales join shops on shop + 100 = shops.id';
  await expect(twins.db.query(`select sum(ln(area)) ${joined}`)).rejects.toMatchObject({ code: 'DATA' });
  const guarded = `select round(sum(case when area > 0 then ln(area) end)) ${joined}`;
  await twins.expectSame(guarded);
  expect(await computesAhead(guarded)).toBe(true);
});

test('a value too long to work on does no harm where nothing joins it', async () => {
  const db = await Database.open({ workers: 1, memoryLimit: '128MB' });
  onTestFinished(() => db.close());
  await db.query('create table facts as select i % 40 as k, i % 7 as x from generate_series(1, 40000) as i');
  await db.query(`create table names as select i as id, 'abc' || i as name from generate_series(0, 39) as i
                  union all select 100, repeat('é', 2000000)`);
  const joinedAt = (shift) => `select max(initcap(name) || x) from facts join names on k + ${shift} = id`;
  expect((await db.explain(joinedAt(0))).text).toContain('computed');
  expect((await db.query(joinedAt(0))).arrays()).toEqual([['Abc96']]);
  await expect(db.query(joinedAt(100))).rejects.toMatchObject({ code: 'LIMIT' });
});

test.each([
  'select max(substring(name from name)) from sales join shops on shop = shops.id',
  'select sum(ln(area + amount)) from sales join shops on shop = shops.id',
  'select sum(ln(area + random())) from sales join shops on shop = shops.id',
  'select max(lower(repeat(name, town::integer))) from sales join shops on shop = shops.id',
  'select max(lower(name)) from sales join shops on sales.id = shops.id',
])('nothing moves that is not sure to be cheap, or to pay: %s', async (sql) =>
  expect(await computesAhead(sql)).toBe(false),
);
