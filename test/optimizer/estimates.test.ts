import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Database } from '../../dist/api/index.js';

let db: Database;

function table(name: string, rows: number, columns: string): string {
  return `create table ${name} as select ${columns} from generate_series(0, ${rows - 1}) as series(i);`;
}

beforeAll(async () => {
  db = await Database.open({ workers: 0 });
  await db.query(
    table('master', 100, 'i as id, i % 5 as color') +
      table('detail', 10_000, 'i as id, i % 25 as master_id, i / 25 % 4 as size') +
      table('stray', 10_000, 'i % 200 as master_id, case when i % 4 > 0 then i % 97 end as optional_id') +
      table('tag', 500, 'i % 50 as master_id') +
      table('stock', 4000, 'i / 4 as part, (i / 4 + i % 4 * 25) % 100 as supplier') +
      table('sale', 20_000, 'i % 1000 as part, (i % 1000 + i / 1000 % 4 * 25) % 100 as supplier') +
      table(
        'event',
        50_000,
        `i as id, i * 7919 % 1000 as a, i * 7919 % 1000 as same_as_a, i * 31 % 997 as b, i % 5000 as visitor,
         date '2020-01-01' + i % 1461 as day, (i % 1000 / 10.0)::decimal(6, 2) as price,
         case when i * 13 % 101 < 70 then 0 else i end as skewed, 'item ' || i * 7 % 1009 as label`,
      ),
  );
});

afterAll(() => db.close());

async function estimateOf(query: string): Promise<number> {
  return (await db.explain(query)).root.estimatedRows;
}

async function expectWithin(factor: number, query: string, rows: number): Promise<void> {
  const estimate = await estimateOf(query);
  expect(estimate).toBeGreaterThanOrEqual(rows / factor);
  expect(estimate).toBeLessThanOrEqual(rows * factor);
}

const DETAILS = 'select * from detail d join master m on d.master_id = m.id';

describe('joins', () => {
  test.each([
    ['every detail finds its master, though few masters are used', DETAILS, 10_000],
    ['a quarter of the masters have details', 'select * from master where id in (select master_id from detail)', 25],
    [
      'the other masters have none',
      'select * from master m where not exists (select from detail where master_id = m.id)',
      75,
    ],
    ['a match is never more than certain', 'select * from detail where master_id in (select id from master)', 10_000],
    ['twice as many foreign keys as masters', 'select * from stray s join master m on s.master_id = m.id', 5000],
    ['the same as a semi join', 'select * from stray where master_id in (select id from master)', 5000],
    ['a filter on the masters', `${DETAILS} where m.color = 1`, 2000],
    ['a filter on the details', `${DETAILS} where d.size = 1`, 2500],
    ['a filter on each', `${DETAILS} where m.color = 1 and d.size = 1`, 500],
    ['a range of the key counts once', `${DETAILS} where m.id < 10`, 4000],
    ['one value of the key counts once', `${DETAILS} where d.master_id = 3`, 400],
    ['many to many', 'select * from detail d join tag t on d.master_id = t.master_id', 100_000],
    ['NULL keys match nothing', 'select * from stray s join master m on s.optional_id = m.id', 7500],
    ['a compound key', 'select * from sale join stock using (part, supplier)', 20_000],
    [
      'implied equalities count once',
      `${DETAILS} join tag t on t.master_id = m.id and t.master_id = d.master_id`,
      100_000,
    ],
    [
      'a left join keeps rows without a match',
      'select * from master m left join detail d on d.master_id = m.id',
      10_075,
    ],
    ['a left join that only adds columns', 'select * from stray s left join master m on s.master_id = m.id', 10_000],
    ['a full join', 'select * from stray s full join master m on s.master_id = m.id and m.color = 1', 10_080],
    ['a cross product', 'select * from master, tag', 50_000],
  ])('%s', (_, query, rows) => expectWithin(1.02, query, rows));

  test('a semi join on a compound key', () =>
    expectWithin(1.05, 'select * from sale where (part, supplier) in (select part, supplier from stock)', 20_000));

  test('an OR over both sides is not counted again for the filters derived from it', () => {
    const branches = '(color = 1 and a < 100 and b < 500) or (color = 2 and a > 899 and b < 250)';
    return expectWithin(1.5, `select * from event join master m on visitor / 50 = m.id where ${branches}`, 750);
  });
});

describe('filters', () => {
  test.each([
    ['a value', 'a = 5', 50],
    ['a list', 'a in (1, 2, 3, 4)', 200],
    ['two bounds are one range', 'a >= 100 and a < 300', 10_000],
    ['a range of dates', "day between date '2021-01-01' and date '2021-12-31'", 12_410],
    ['a range of decimals', 'price < 25', 12_500],
    ['two columns', 'a < b', 24_900],
    ['either of two', 'a < 100 or b < 100', 9500],
    ['correlated columns', 'a < 300 and same_as_a < 300', 15_000],
    ['a common value', 'skewed = 0', 34_650],
    ['a pattern', "label like '%1%'", 13_900],
  ])('%s', (_, condition, rows) => expectWithin(1.25, `select * from event where ${condition}`, rows));

  test('a value out of range leaves one row, never none', async () => {
    expect(await estimateOf('select * from event where a > 5000')).toBe(1);
  });
});

describe('aggregates', () => {
  test.each([
    ['no key', 'select count(*) from event', 1],
    ['one key', 'select visitor from event group by 1', 5000],
    [
      'a key that determines the others',
      'select m.id, color from stray join master m on master_id = m.id group by 1, 2',
      100,
    ],
    ['a filter leaves fewer groups', 'select visitor from event where b < 50 group by 1', 2000],
    ['a bucket of time', "select date_trunc('month', day) from event group by 1", 48],
    ['a remainder', 'select id % 12 from event group by 1', 12],
    ['HAVING', 'select visitor from event group by 1 having sum(b) > 4980', 2500],
    ['a limit', 'select * from event limit 10 offset 5', 10],
  ])('%s', (_, query, rows) => expectWithin(1.25, query, rows));
});
