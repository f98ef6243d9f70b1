import { afterAll, beforeAll, expect, test } from 'vitest';
import { Database } from '../../dist/api/index.js';
import { Duck } from '../support/duckdb.ts';

const rowsOf = (name: string) => `create table ${name} as select i::integer as id, (i * 7919 % 1009)::integer as n,
  case when i % 5 > 0 then '${name} product ' || i * 31 % 3000 end as product, 'c' || i % 7 as country, 'note ' || i as note
  from generate_series(1, 70000) as g(i)`;
const CHECK = `select count(*), sum(id::bigint * n), count(product), count(distinct product), min(product), max(note),
  sum(id::bigint * length(product)), count(*) filter (where product like '%77' and country = 'c3') from made`;

let db: Database;
let duck: Duck;
beforeAll(async () => {
  [db, duck] = await Promise.all([Database.open({ workers: 2, joinMode: 'distributed' }), Duck.open()]);
  await onBoth(`${rowsOf('a')}; ${rowsOf('b')}`);
});
afterAll(async () => {
  duck.close();
  await db.close();
});

async function onBoth(sql: string): Promise<void> {
  await Promise.all([db.query(sql), duck.run(sql)]);
}

async function expectSame(sql: string): Promise<void> {
  expect((await db.query(sql)).arrays()).toEqual(await duck.arrays(sql));
}

test.each([
  'create table made as select * from a where n > 3',
  'create table made as select * from a where n = 3',
  'create table made as select * from a union all select * from b union all select * from a where n < 9',
  'create table made as select * from a order by n, id',
  'create table made as select a.id, a.n, b.product, a.country, a.product as note from a left join b on a.id = 2 * b.id',
  'create table made as select * from a where id < 50; insert into made select * from b',
  'create table made as select id, n, note as product, country, note from a; insert into made select * from b',
  "create table made as select note, country as c, n, id, product, country from a; insert into made (product) values ('new')",
])('the rows are right after: %s', async (sql) => {
  await onBoth(`drop table if exists made; ${sql}`);
  await expectSame(CHECK);
});

test('a large result is stored in whole batches, long text and all', async () => {
  await onBoth(`create table large as select i::integer as id, case when i % 9 > 0 then i * 79 % 1009 end::integer as n,
    case when i % 5 > 0 then 'product ' || i % 40000 end as product, 'c' || i % 7 as country,
    repeat('note ', case when i between 70000 and 140000 then 40 else 3 end) || i as note
    from generate_series(1, 530000) as g(i)`);
  await onBoth('drop table if exists made');
  const { tableBytes } = await db.stats();
  await onBoth('create table made as select * from large where id % 11 > 0');
  await expectSame(CHECK);
  await expectSame('select * from made limit 3 offset 200000');
  await onBoth('insert into made select * from large where n > 9 returning note');
  await expectSame(`select count(n), count(distinct note), sum(id * length(note)::bigint) from made`);
  await expectSame(CHECK);
  await onBoth('drop table made');
  expect((await db.stats()).tableBytes).toBe(tableBytes);
  await onBoth('drop table large');
});

test('a query gives text as before once a table has taken its codes', async () => {
  const query = 'select product from a where id between 9000 and 18000';
  await onBoth(`drop table if exists made; create table made as ${query}`);
  await expectSame(query);
});

test('a plain copy shares memory with its source, and each goes its own way', async () => {
  const bytes = async () => (await db.stats()).tableBytes;
  await onBoth('drop table if exists made');
  const without = await bytes();
  await onBoth(`${rowsOf('source')}; insert into source (product) values ('first')`);
  const withSource = await bytes();
  await onBoth('create table made as select * from source');
  expect(await bytes()).toBe(withSource);
  await onBoth("insert into source (product) values ('a'); insert into made (product) values ('b')");
  await expectSame(CHECK.replace('made', 'source'));
  await onBoth('create table ids as select id from source; drop table source');
  await expectSame(CHECK);
  await onBoth('drop table made');
  await expectSame('select count(*), sum(id) from ids');
  expect((await bytes()) - without).toBeLessThan((withSource - without) / 4);
});
