import { afterAll, beforeAll, expect, test } from 'vitest';
import { outlineOfText, TextFamily } from '../../planner/prepare/text-families.ts';
import { Twins } from '../engine/twins.ts';

// Texts that differ only in their literals share a binding. Each must still get its own answer, which is DuckDB's.

let twins: Twins;
beforeAll(async () => {
  twins = await Twins.open({ workers: 0 });
  await twins.table(
    't',
    200,
    `i::integer as id, (i % 7)::smallint as k, (i * 0.25)::decimal(8, 2) as price, 'it''s ' || i % 5 as name, date '2024-01-01' + i::integer as day`,
  );
});
afterAll(() => twins.close());

const NUMBERS = ['1', '2', '3', '2', '1', '0', '7', '40000', '3000000000', '1.5', '2.25', '02'];

test.each<[string, (a: string, b: string) => string]>([
  ['comparisons', (a, b) => `select count(*), sum(id + ${b}) from t where k > ${a} and price <> ${b}`],
  ['lists', (a, b) => `select id from t where k in (${a}, ${b}, 5) and id not in (${b}, ${a})`],
  ['lists through a cast', (a, b) => `select id from t where k::bigint in (${a}, ${b}) or k in (${b}, 6)`],
  ['constant lists', (a, b) => `select 2 in (${a}, ${b}), ${a} in (1, ${b}), ${a} + ${b}`],
  ['negative numbers', (a, b) => `select -${a}, - ${b}, id -${a} from t where id < 3`],
  ['repeated keys', (a) => `select k + ${a}, count(*) from t group by k + ${a}`],
  [
    'lists in aggregates',
    (a, b) => `select count(*) filter (where k in (${a}, ${b})), bool_and(k in (${b}, 9)) from t`,
  ],
  ['branches', (a, b) => `select id from t where (k = ${a} and id < 50) or (k = ${b} and id > 150)`],
  ['patterns', (a, b) => `select count(*), 'é${b}' from t where name like '%''s ${a}%' or name = 'it''s ${b}'`],
])('%s', async (_, sql) => {
  for (const [place, a] of NUMBERS.entries()) {
    for (const b of [a, NUMBERS[(place * 5 + 1) % NUMBERS.length]]) await twins.expectSame(sql(a, b));
  }
});

test.each<[string, (n: number) => string]>([
  ['places and limits', (n) => `select k, id, price from t order by ${n}, 2 limit ${n} offset ${4 - n}`],
  ['types', (n) => `select (price + 0.001)::decimal(9, ${n})::text from t where id = ${n} * 4`],
  ['dates', (n) => `select count(*) from t where day < date '2024-0${n}-01' + interval '${n}' month`],
  [
    'frames',
    (n) => `select id, sum(id) over (order by id rows ${n} preceding), lag(id, ${n}) over (order by id) from t`,
  ],
  ['grouping sets', (n) => `select k + ${4 - n}, count(*) from t group by rollup (k, k + 1)`],
  ['names', (n) => `select id as "a ${n}" from t where id = ${n} order by "a ${n}"`],
])('%s', async (_, sql) => {
  for (const n of [1, 2, 3, 1, 3, 2]) await twins.expectSame(sql(n));
});

test('lists of truth values', async () => {
  for (const list of ["'t', 'f'", "'f', 'false'", "'true', 'f'", "'t', 'true'"])
    await twins.expectSame(`select count(*) from t where (k = 1) in (${list})`);
});

test('an ORDER BY still finds its volatile item when only one of the two has varied', async () => {
  for (const n of [2, 3, 1]) {
    const rows = (await twins.db.query(`select random() + ${n} from t order by random() + 1`))
      .arrays()
      .flat() as number[];
    if (n === 1) expect(rows).toEqual(rows.toSorted((a, b) => a - b));
  }
});

test('writes take their own values', async () => {
  await twins.table('w', 1, "i::integer as id, 'x' as name");
  for (const n of [5, 6, 7, 7, 8]) {
    await twins.run(`insert into w values (${n}, 'n${n}'), (7, 'n7')`);
    await twins.run(`update w set name = name || '${n}' where id = ${n - 1}`);
  }
  await twins.expectSame('select * from w');
});

test("an error shows the failing text's own place", async () => {
  const sql = (id: number, day: string) => `select count(*) from t where id > ${id} and day = '${day}'`;
  for (const id of [1, 2, 3]) await twins.expectSame(sql(id, `2024-01-0${id}`));
  const text = sql(1000, 'never');
  await expect(twins.db.query(text)).rejects.toMatchObject({ code: 'DATA', position: text.indexOf("'never'") + 1 });
});

test('only plain numbers and strings are literals', () => {
  const tokensOf = (text: string) => outlineOfText(text)?.literals.map(({ token }) => token);
  expect(tokensOf(`select a1, "b 2", $3, 4, 5.5, 6e1, .7, 8., 1_0, x'09', u&'1', 'it''s', t.c`)).toEqual([
    '4',
    '5.5',
    "'it''s'",
  ]);
  for (const text of ['select 1 -- 2', 'select $$1$$, 2', "select e'\\'', 1", "select 'a'\n'b'"])
    expect(tokensOf(text)).toBeUndefined();
});

test('texts share a key once their literals have varied', () => {
  const [first, ...later] = ['1, 9', '2, 9', '3, 9'].flatMap((list) => outlineOfText(`select ${list}`) ?? []);
  const family = new TextFamily(first);
  expect(family.memberFor(first)).toBeUndefined();
  const [second, third] = later.map((outline) => family.memberFor(outline));
  expect([third?.key, third?.tokens]).toEqual([second?.key, ['3']]);
});
