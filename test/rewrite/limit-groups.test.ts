import { afterAll, beforeAll, expect, test } from 'vitest';
import { Twins } from '../engine/twins.ts';

let twins: Twins;

beforeAll(async () => {
  twins = await Twins.open();
  await twins.table(
    'hits',
    300_000,
    `i as id, i * 7919 % 5000 - 2500 as visitor, date '2020-01-01' + floor(i / 500)::integer as day, i % 3 as kind,
     case when i % 11 > 0 then (i * 31 % 2000 - 1000) * 9000000000000 end as token`,
  );
  await twins.table('kinds', 2, "i as id, 'kind ' || i as name");
});
afterAll(() => twins.close());

const filtersFirst = async (sql: string) => (await twins.kernelsOf(sql)).join().includes('topN,aggregate');

test.each([
  'select day, count(*), sum(visitor) from hits group by day order by day desc limit 7',
  'select visitor, kind, count(*) from hits where id % 5 > 0 group by 1, 2 order by visitor, kind limit 10 offset 4',
  'select token, count(*) from hits group by 1 order by token desc nulls first limit 3',
  'select token, count(*) from hits group by 1 order by token nulls last limit 3',
  'select visitor, max(name || day) from hits join kinds on kind = kinds.id group by 1 order by 1 desc limit 5',
  'select distinct visitor from hits order by visitor limit 1',
])('only the first groups are made: %s', async (sql) => expect(await filtersFirst(sql)).toBe(true));

test('without an order, the groups that it gives are whole', async () => {
  const some = 'select visitor, kind, count(*) as n from hits group by 1, 2 limit 10';
  expect(await filtersFirst(`select count(*), min(n), max(n) from (${some}) as groups`)).toBe(true);
});

test.each([
  'select visitor, count(*) from hits group by 1 having sum(id) % 7 = 0 order by 1 limit 5',
  'select visitor, sum(id) as total from hits group by 1 order by total, 1 limit 5',
  'select visitor, row_number() over (order by visitor desc) from hits group by 1 order by 1 limit 5',
  'select kind, count(*) from hits group by 1 order by 1 limit 2',
])('all are made where the others matter, or are few: %s', async (sql) => expect(await filtersFirst(sql)).toBe(false));

test('a group that is not wanted cannot overflow for lack of its later rows', async () => {
  const swings = `select (299999 - id) % 150000 / 100 as slot, (case when id < 150000 then 1 else -1 end)
    * '${'9'.padEnd(38, '0')}'::numeric(38, 0) as swing from hits`;
  await twins.db.query(`create table swings as ${swings}`);
  const first = await twins.db.query('select slot, sum(swing) from swings group by 1 order by 1, 2 limit 2');
  expect(first.arrays().map((row) => row.map(Number))).toEqual([
    [0, 0],
    [1, 0],
  ]);
});
