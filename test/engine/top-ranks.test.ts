import { afterAll, beforeAll, expect, test } from 'vitest';
import { Twins } from './twins.ts';

let twins: Twins;

beforeAll(async () => {
  twins = await Twins.open();
  await twins.table(
    'sales',
    200_000,
    `i as id, i * 7919 % 3000 - 1500 as shop, 'kind ' || i % 7 as kind, i * 31 % 40 as score,
     case when i % 11 > 0 then i * 104729 % 9973 end as amount,
     case when i % 13 > 0 then (i * 17 % 20000) * 400000000009 end as token,
     'the same long beginning ' || i * 613 % 50021 as note, cast(i * 37 % 1001 - 500 as double precision) / 8 as weight`,
  );
});
afterAll(() => twins.close());

const filtersFirst = async (sql: string) => (await twins.kernelsOf(sql)).join().includes('topRanks');
const ranked = (calls: string, window: string, condition: string, sums = 'sum(id), sum(n)') =>
  `select count(*), ${sums} from (select *, ${calls} from sales window w as (${window})) as t where ${condition}`;
const [ROW_NUMBER, RANK, DENSE_RANK] = ['row_number', 'rank', 'dense_rank'].map((name) => `${name}() over w as n`);

test.each([
  ranked(ROW_NUMBER, 'partition by shop order by id desc', 'n = 1'),
  ranked(ROW_NUMBER, 'partition by shop order by amount desc nulls first, id', 'n <= 3'),
  ranked(ROW_NUMBER, 'partition by token order by amount nulls last, id', '2 > n'),
  ranked(ROW_NUMBER, 'partition by kind, score order by note, id', 'n = 5'),
  ranked(ROW_NUMBER, 'partition by shop order by score', 'n <= 2', 'sum(score)'),
  ranked(ROW_NUMBER, 'partition by shop', 'n <= 2', 'sum(shop)'),
  ranked(ROW_NUMBER, 'order by weight desc, id', 'n <= 100 and score > 20'),
  ranked(RANK, 'partition by kind order by score desc', 'n <= 3'),
  ranked(RANK, 'partition by shop order by weight', 'n < 4'),
  ranked(DENSE_RANK, 'partition by kind order by score', 'n <= 3'),
  ranked(DENSE_RANK, 'partition by kind order by note desc', 'n = 2'),
  ranked(`${RANK}, row_number() over w as r`, 'partition by kind order by score', 'r <= 9', 'sum(n), sum(r)'),
  ranked(`${DENSE_RANK}, rank() over w as r`, 'partition by shop order by kind', 'n <= 2', 'sum(id), sum(r)'),
  'select distinct on (shop) shop, id from sales order by shop, amount desc nulls last, id',
])('beaten rows are dropped before the sort: %s', async (sql) => expect(await filtersFirst(sql)).toBe(true));

test.each([
  ranked(ROW_NUMBER, 'partition by shop order by id', 'n >= 3'),
  ranked(ROW_NUMBER, 'partition by shop order by id', 'n = 1 or score = 1'),
  ranked(ROW_NUMBER, 'partition by note || id % 2 order by id', 'n = 1'),
  ranked(ROW_NUMBER, 'partition by kind order by id', 'n <= 5000'),
  ranked(`${ROW_NUMBER}, lead(id) over w as next`, 'partition by shop order by id', 'n = 1', 'sum(next)'),
  ranked('ntile(4) over w as n', 'partition by shop order by id', 'n = 1'),
])('all are sorted where the others matter, or few would go: %s', async (sql) =>
  expect(await filtersFirst(sql)).toBe(false),
);

test('a kept plan follows its bound', async () => {
  for (const last of [1, 4, 2, 300, 0, 3]) {
    await twins.kernelsOf(ranked(ROW_NUMBER, 'partition by kind order by amount nulls last, id', `n <= ${last}`));
  }
  expect(await filtersFirst(ranked(RANK, 'partition by kind order by amount nulls last', 'n <= 6'))).toBe(true);
});
