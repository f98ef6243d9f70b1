/** Queries that rewrites are known to get wrong in other engines, or once did here, judged by PostgreSQL. */

import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Database } from '../../dist/api/index.js';
import { Postgres, rowDifference } from '../support/postgres.ts';

// `dim1` has rows without a match in `dim2`, and `dim2.c2` has duplicates.
const SETUP = `
  create table f (c1 int); insert into f select case when i % 50 > 0 then i % 9 end from generate_series(1, 400) i;
  create table dim1 (c1 int, c2 int, c3 int);
  insert into dim1 values (1, 1, 5), (1, 2, 6), (1, 9, 99), (2, 1, 4), (2, 2, 6), (2, 3, 5), (3, 9, 1), (4, 3, null),
    (5, 2, 2), (5, 3, 3), (null, 1, 7), (6, null, 8);
  create table dim2 (c2 int); insert into dim2 values (1), (2), (2), (3), (4), (null);
  create table t1 (k1 int, n1 int); insert into t1 values (1, 1), (1, 2), (2, 0), (3, null), (null, 4);
  create table t2 (k1 int, n3 int); insert into t2 values (1, 2), (1, 3), (2, 0), (3, null), (null, 5);
  create table keyed (id int); insert into keyed select * from generate_series(1, 11);
  create table sold as select nullif(i % 40, 7) as item, i % 3 as shop, i % 23 as paid from generate_series(1, 800) i;
  create table raw (s text, k int); insert into raw values ('1', 1), ('22', 2), ('x', 7), ('', 8), (null, 3);
  create view parsed as select k + 0 as key, (select count(*) from t1 where n1 < s::int) as below from raw order by s;
  create view parsed_twice as select * from parsed where key > 0 union all select * from parsed;
  create table spans (i interval, x float8); insert into spans values ('1 month', '0'), ('30 days', '-0');
  create table many_spans as select i from spans, f;`;

let db: Database;
let postgres: Postgres;
beforeAll(async () => {
  [db, postgres] = await Promise.all([Database.open({ workers: 1 }), Postgres.open()]);
  await Promise.all([db.query(SETUP), postgres.run(SETUP)]);
});
afterAll(() => Promise.all([db.close(), postgres.close()]));

async function expectAgreement(sql: string, isOrdered = false): Promise<void> {
  const expected = await postgres.arrays(sql);
  expect(expected).not.toHaveLength(0);
  expect(rowDifference(expected, (await db.query(sql)).arrays(), isOrdered)).toBeUndefined();
}

describe('a subquery over the small side of its outer query', () => {
  const queryFor = (value: string, filter: string): string => `
    select f.c1, dim1.c2, dim1.c3 from f, dim1, dim2
    where f.c1 = dim1.c1 and dim1.c2 = dim2.c2 ${filter}
      and dim1.c3 = (select ${value} from dim1, dim2 where f.c1 = dim1.c1 and dim1.c2 = dim2.c2)`;
  const values = [
    'max(dim1.c3)',
    'min(dim1.c3) + 1',
    'case when avg(dim1.c3) = 5 then min(dim1.c3) else max(dim1.c3) end',
    'max(dim1.c3) - count(*) + count(distinct dim1.c3)',
  ];

  test.each(values.flatMap((value) => [queryFor(value, ''), queryFor(value, 'and dim1.c3 > 2 and dim1.c2 <> 1')]))(
    'is one UMRowAggregation, and scans each table once: %#',
    async (sql) => {
      await expectAgreement(sql);
      const { text } = await db.explain(sql);
      expect(text.match(/^ +UMRowAggregation/gm)).toHaveLength(1);
      expect(text.match(/(?<=Scan )\w+/g)?.sort()).toEqual(['dim1', 'dim2', 'f']);
    },
  );
});

describe("a subquery over its outer query's large table", () => {
  const queryFor = (from: string, where: string, subquery = 'item = s.item'): string => `
    select s.item, s.paid from sold as s, ${from} where ${where}
      and s.paid < (select sum(paid) / 40.0 + count(*) from sold where ${subquery})`;

  test.each([
    [1, queryFor('keyed', 's.item = id and id % 11 = 3')],
    [1, queryFor('keyed', 's.item = id and id = 3 and s.paid > 5 and s.shop <> id', 'item = id')],
    [1, queryFor('keyed', 's.item = id and id = 3 and s.shop > 0', 'item = id and shop > 0')],
    [1, queryFor('keyed', 's.item = id and id = 3', 'item = id and shop = s.shop')],
    [1, queryFor('keyed', 's.item = id and id = 3', 'item = id and shop > 0')],
    [2, queryFor('keyed', 's.item = id and id = 3', 'item = s.shop')],
    [2, queryFor('keyed', 's.shop = id and id < 3 and s.item = 4')],
    [2, queryFor('dim2', 's.item = c2 and c2 = 2')],
  ])('scans that table %d times: %#', async (scans, sql) => {
    await expectAgreement(sql);
    expect((await db.explain(sql)).text.match(/Scan sold/g)).toHaveLength(scans);
  });
});

test.each([
  'on t1.k1 = t2.k1 where t1.n1 + 1 = t2.n3',
  'on t1.k1 = t2.k1 and t1.n1 + 1 = t2.n3',
  'on t1.k1 = t2.k1 where (t1.n1 + 1 = t2.n3 or t1.n1 + 1 = t2.n3)',
])('a join on an expression: %s', (rest) => expectAgreement(`select t1.k1, n1, n3 from t1 join t2 ${rest}`));

describe('no error that PostgreSQL does not raise', () => {
  test.each([
    'select * from parsed where key < 4',
    'select * from (select distinct * from parsed) d where key < 4',
    'select * from (select key, sum(below) over (partition by key) from parsed) w where key < 4',
    'select * from parsed_twice where key < 4',
    'select * from parsed a join parsed b using (below) where a.key < 4 and b.key = 1',
    'select (select max(below) from parsed where key < 4) from t1',
    'with w (key) as (select k, (select max(n1) + s::int from t1 where k1 = k or n1 < s::int) from raw) select * from w where key < 4',
    'with w as (select k, n from raw, lateral (select count(*) n from t1 where n1 < s::int) l where k > 0) select * from w where k < 4',
  ])('WHERE guards a subquery in %s', (sql) => expectAgreement(sql));

  test.each([
    'select case when n1 <> 0 then (select count(*) from t2 where n3 = 4 / n1) end from t1',
    'select case when n1 <> 0 then 4 / n1 in (select n3 from t2) end from t1',
    'select case when k1 > 1 then (select n3 from t2 where t2.k1 = t1.k1) end from t1',
    'select (select n3 from t2 where t2.k1 = t1.k1) from t1 where k1 > 1',
    'select (select 6 / min(n3) from t2 where t2.k1 = t1.k1) from t1 where k1 = 1',
    'select (select 6 / n3 from t2 where t2.n3 = t1.n1 + 2) from t1',
    'select (select sum(6 / n3) from t2 where t2.k1 = t1.k1) from t1 where n1 > 0',
    'select (select 6 / n3 from t2 where t2.k1 = t1.k1 order by n3 limit 1) from t1 where n1 > 0',
    'select case when n1 > 0 then (select sum(6 / n3) from t2 where t2.k1 = t1.k1) end from t1',
    'select case when n1 > 100 then (select sum(6 / n3) from t2) end from t1',
    'select coalesce(n1, 1, (select 6 / n3 from t2 order by 1 limit 1)) from t1',
    'select (select 6 / count(*) from t2 where n3 = n1 having count(*) > 0) from t1',
    'select k1 from t1 where n1 = 0 or 4 / n1 in (select n3 from t2)',
    'select k1 from t1 where n1 = 0 or exists (select from dim2 where c2 = 4 / n1)',
    'select k1 from t1 where exists (select from t2 where n1 = 0 or 4 / n1 in (select c2 from dim2 where c2 > n3))',
    'select * from t1 left join t2 on n1 = 0 or n3 = 0 or exists (select from dim2 where c2 = 4 / n1 + 6 / n3 - 4)',
    'select k1, n1 <> 0 and (select sum(c2 / n1) from dim2) > 1 from t1',
    'select * from (select 4 / n1 as q from t1 where n1 <> 0) s where q > 1',
    'select * from raw left join lateral generate_series(1, s::int) on true where k < 3',
    'select * from dim2, raw left join lateral (select s::int as n) x on true where k < 3 and c2 = k',
    'select * from raw, dim2, lateral (select id from keyed where id < s::int order by 1 limit 2) x where k < 3',
    'select * from (select k, (select sum(id + s::int) from keyed) from raw) x join dim2 on c2 > k where k < 3',
    `select s from raw where s !~ '^[0-9]+$' or s::int = 22`,
    `select s !~ '^[0-9]+$' or s::int = 22 or k = 3 or s::int in (1, 5) from raw`,
    'select * from (select n1 from t1 except select 0) s where 4 / n1 > 1',
    'select * from (select n1 from t1 except all select 0) s where 4 / n1 > 1 and n1 < 4',
    'select * from (select s from raw join dim2 on c2 = k offset 0) w where s::int > 1',
    'select * from (select s::int as n from raw join dim2 on c2 = k limit all) w where n > 1',
    'with w as materialized (select s from raw join dim2 on c2 = k) select * from w where s::int > 1',
    'with w as materialized (select s::int as n, k from raw join dim2 on c2 = k) select * from w where n > 1 and k < 9',
    'with w as materialized (select s from raw where k in (select c2 from dim2)) select * from w join keyed on id = s::int',
    'with w as (select s::int as n from raw join dim2 on c2 = k) select * from w a, w b where a.n > 1 and b.n > 2',
  ])('%s', (sql) => expectAgreement(sql));

  test('but a second row is one', async () => {
    await expect(db.query('select (select n3 from t2 where t2.k1 = t1.k1) from t1')).rejects.toMatchObject({
      code: 'DATA',
    });
  });
});

// The fuzzer's tables are too small for the estimates to favour these.
describe('aggregating before a join', () => {
  test.each([
    'select c2, count(*), count(f.c1), sum(f.c1), min(f.c1) from dim1 left join f on f.c1 = dim1.c1 + 4 group by c2',
    'select c2 % 2, count(*) filter (where f.c1 > 1), bool_or(f.c1 > 4) from f, dim1 where f.c1 = dim1.c1 group by 1',
    'select c3, count(*), max(f.c1) from f left join dim1 on f.c1 = dim1.c1 and f.c1 < c3 group by c3',
    'select count(*), sum(a.c1) from f a, f b where a.c1 = b.c1',
    'select id, count(*), count(c1), avg(c1) from keyed left join f on c1 = id group by id',
  ])('%s', async (sql) => {
    await expectAgreement(sql);
    expect((await db.explain(sql)).text).toMatch(/HashJoin.*Aggregate/s);
  });
});

describe('a subquery that the binder puts in two places', () => {
  const padded = `case when exists (select from t2 where k1 = c1 and n3 > c2 group by n3) then 'a'::char(3) end`;
  const drawn = '(select floor(random() * 2) + id * 0)';

  test.each([
    `select ${padded} from dim1 order by 1`,
    `select distinct ${padded} from dim1 order by 1 desc`,
    `select distinct on (1) ${padded}, c3 from dim1 order by 1, 2`,
    'select (select to_jsonb(max(n3) * 4) from t2 where k1 = c1) from dim1 order by 1',
    `select mode() within group (order by ${padded}) from dim1`,
    `select c3, count(*) over (w order by c2), count(*) over (w order by c3) from dim1
      window w as (partition by (select count(*) from t2 where k1 < c1)) order by 1, 2, 3`,
    'select (c2, (select sum(12 / n3) from t2 where k1 = c1 and n3 > 0)) in ((1, 10), (2, 10)) from dim1 order by 1',
    'select (select max(n3) from t2 where k1 <= c1) between c2 and c3 from dim1 order by 1',
  ])('has columns of its own in each: %s', (sql) => expectAgreement(sql, true));

  test.each([
    `select count(v) from (select case ${drawn} when 0 then 'a' when 1 then 'b' end as v from many) s`,
    `select count(case ${drawn} when 0 then 'a' when 1 then 'b' end) from many`,
    `select count(case when id > 1 then case (select floor(random()) + 1 / (id - 1)) when 0 then 1 when 1 then 2 end end) from many`,
    `select sum(v::int) from (select case when id > 1 then (select to_jsonb(floor(random() * 2) + id * 0)) end as v
      from many order by 1 limit 40) s`,
    `select min(v) from (select nullif(${drawn}, 0) as v from many) s`,
    `select sum(v::int) from (select (select to_jsonb(floor(random() * 2)::int + id * 0)) as v from many order by 1 limit 40) s`,
  ])('is drawn once if it is volatile: %s', (sql) => expectAgreement(`with many as (select id from keyed, f) ${sql}`));
});

describe('rare shapes', () => {
  test.each([
    'select k1, n1, (k1, n1) not in (select k1, n3 from t2 where k1 is not null) from t1',
    'select n1, n3 from t1 full join t2 on t1.k1 = t2.k1 and exists (select from dim1 where c2 = n1 and c3 > n3)',
    'select n1, n3 from t1 left join t2 on n3 = (select max(c2) from dim1 where c1 = n1 and c2 <= n3)',
    'select (with w as (select c3 from dim1 where c1 = n1) select count(*) from w a, w b where a.c3 < b.c3) from t1',
    `select (with recursive r(n) as (select n1 union all select n + k1 from r where n < 6) select sum(n) from r) from t1`,
    `select (select count(*) from dim2 where date '2024-01-01' + i > date '2024-01-29' + c2) from spans`,
    'select (select min(x::text || c2) from dim2) from spans',
    'select (select count(*) from dim2 where atan2(x, -1) > c2) from spans',
    `select c1, count(*) from many_spans join dim1 on date '2024-01-01' + i = date '2024-01-30' + c1 group by c1`,
  ])('%s', (sql) => expectAgreement(sql));

  test('a subquery keeps the order of the rows that it is evaluated for', () =>
    expectAgreement(
      'select c3, c3 in (select n3 from t2 where k1 < c1) from (select c1, c3 from dim1 order by c3 desc, c1 limit 9) s',
      true,
    ));

  test.each([
    `select k1, (select string_agg(c3::text, ',') from (select c3 from dim1 where c1 = k1 order by c3 desc) s) from t1`,
    `select * from t1, lateral (select c3, row_number() over () from (select c3 from dim1 where c1 = k1 order by 1 desc) a) b`,
    `with w as (select c3 from dim1 order by c3 desc) select string_agg(c3::text, ','), (select count(*) from w) from w`,
    'with w as (select c1 from dim1 order by c3 desc) select (select c1 from w limit 1), (select c1 from w offset 2 limit 1)',
  ])('the order of a sorted subquery reaches its reader: %s', (sql) => expectAgreement(sql));

  test.each([
    'select count(distinct r) from f, lateral (select random() + c1 as r) s',
    'select count(distinct (select random() + id from keyed where id = c1)) from f',
    'select count(distinct (select c2 + random() from dim2 where c2 = c1 order by random() limit 1)) from f',
  ])('a volatile subquery is drawn for each outer row: %s', (sql) => expectAgreement(sql));

  test('a volatile operand is drawn once for each row', async () => {
    const sql =
      'select count(*) from f where floor(random() * 3)::int + 1 + 0 * coalesce(c1, 0) in (select c2 from dim2)';
    expect((await db.query(sql)).arrays()).toEqual([[400]]);
  });
});
