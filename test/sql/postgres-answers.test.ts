import { afterAll, describe, expect, test } from 'vitest';
import type { Database } from '../../dist/api/index.js';
import { useDatabase } from '../api/support.ts';
import { Postgres, rowDifference } from '../support/postgres.ts';
import { SETUP } from './fixture.ts';
import { QUERIES, WRITES } from './queries.ts';

let postgres: Postgres;
const shared = useDatabase({}, async (db) => {
  postgres = await Postgres.open();
  await Promise.all([postgres.run(SETUP), db.query(SETUP)]);
});
const empty = useDatabase({ workers: 0 });
const inPasses = useDatabase({ workers: 0, tuning: { shares: 4 } });
afterAll(() => postgres?.close());

function endsInOrderBy(sql: string): boolean {
  let outermost = sql;
  while (outermost.includes('(')) outermost = outermost.replace(/\([^()]*\)/g, '');
  return outermost.includes('order by');
}

async function expectSameAnswer(db: Database, sql: string, parameters: unknown[] = [], inPostgres = sql) {
  const expected = await postgres.query(inPostgres);
  const actual = await db.query(sql, parameters);
  expect(rowDifference(expected.rows, actual.arrays(), endsInOrderBy(sql))).toBeUndefined();
  if (inPostgres === sql) expect(actual.columns.map(({ name }) => name)).toEqual(expected.columns);
}

describe.each(Object.entries(QUERIES))('%s', (_topic, queries) => {
  test.each(queries)('%s', (sql) => expectSameAnswer(shared.db, sql));
});

test.each(WRITES)('%s', async (write, check) => {
  const db = await empty.db.scope();
  await postgres.run('begin');
  try {
    await db.query(SETUP);
    const { affectedRows } = await postgres.query(write);
    const result = await db.query(write);
    if (/(insert into|update|delete from) /.test(write)) expect(result.affectedRows).toBe(affectedRows);
    await expectSameAnswer(db, check);
  } finally {
    await Promise.all([postgres.run('rollback'), db.close()]);
  }
});

describe('a parameter takes the type of its place', () => {
  const noon = new Date('2020-02-29T12:00:00Z');
  test.each([
    ['select id from emp where pay = $1', [100.5], 'select id from emp where pay = 100.5'],
    ['select id from emp where pay > $1', ['100.499'], 'select id from emp where pay > 100.499'],
    ['select id * $1, id / $2, pay * $1 from emp', [0.1, 2], 'select id * 0.1, id / 2, pay * 0.1 from emp'],
    ['select id from emp where id > $1 and id < $2', [2.5, 5e9], 'select id from emp where id > 2.5'],
    ['select id from emp where id = $1 or name = $2', ['3', 5], 'select 3'],
    ['select id from emp where hired = $1', [noon], 'select 2'],
    [
      'select hired + $1, $2::timestamp, $2::time from emp',
      [1, noon],
      "select hired + 1, timestamp '2020-02-29 12:00', time '12:00' from emp",
    ],
    ['select id from emp where $1 is null or ok = $2', [1, true], 'select id from emp where ok'],
    ['select id from emp where dept = any($1)', [[10, '30', null]], 'select id from emp where dept in (10, 30)'],
    ['select id from emp where dept <> all($1)', [[]], 'select id from emp'],
    ['select id from emp where name = any($1::text[])', [['cy', "'"]], 'select 3'],
    ['select id from emp order by id limit $1 offset $2', [2n, '1'], 'values (2), (3)'],
    [
      'select $1, $2, $3, $4, $5',
      [null, 'a', 1e300, false, Uint8Array.of(1)],
      "select null, 'a', 1e300::float8, false, '\\x01'::bytea",
    ],
    [
      'select 0.1::real = $1, coalesce(dept, $1), substring(name, $2) from emp',
      [0.1, 2],
      'select true, coalesce(dept, 0.1), substring(name, 2) from emp',
    ],
    ['select dept + $1, count(*) from emp group by dept + $1', [1], 'select dept + 1, count(*) from emp group by 1'],
    ['select * from generate_series($1, $2)', [1, '3'], 'select generate_series(1, 3)'],
  ])('%s', (sql, parameters, inPostgres) => expectSameAnswer(shared.db, sql, parameters, inPostgres));
});

test('the subject of a CASE is computed once', async () => {
  const coin = "case floor(random() * 2) when 0 then 'heads' when 1 then 'tails' end";
  const result = await shared.db.query(
    `select count(side) from (select ${coin} as side from generate_series(1, 500)) t`,
  );
  expect(result.arrays()).toEqual([[500]]);
});

test.each([
  'where random() < 0.5',
  'where n > (select 1000 * random())',
  'from (select n from raffle where random() < 0.5) as drawn where drawn.n = raffle.n',
])('an UPDATE %s counts the rows that it changed', async (choice) => {
  await shared.db.query(`drop table if exists raffle;
    create table raffle as select n, false as won from generate_series(1, 1000) as tickets(n)`);
  const { affectedRows } = await shared.db.query(`update raffle set won = true ${choice}`);
  const counts = await shared.db.query('select count(*), count(*) filter (where won) from raffle');
  expect(counts.arrays()).toEqual([[1000, affectedRows]]);
});

test('a view that draws a number in a subquery draws again for each reading', async () => {
  await shared.db.query('create view draw as select (select random()) as x');
  expect((await shared.db.query('select a.x = b.x from draw a, draw b')).arrays()).toEqual([[false]]);
});

test('a DELETE that chooses at random counts the rows that it removed', async () => {
  await shared.db.query('create table lottery as select * from generate_series(1, 5000)');
  const { affectedRows } = await shared.db.query('delete from lottery where random() < 0.5');
  const left = await shared.db.query('select count(*) from lottery');
  await shared.db.query('drop table lottery');
  expect(left.arrays()).toEqual([[5000 - affectedRows]]);
});

test('a window that runs in passes gives its readers ranges that hold for every pass', async () => {
  const calls = 'row_number() over w as a, ntile(999) over w as b, count(*) over w as c, sum(n) over w as d';
  for (const key of [1, 2, 3]) {
    const ranked = `select ${calls} from generate_series(1, 300) n window w as (partition by greatest(${key}, -n) order by n)`;
    await expectSameAnswer(inPasses.db, `select * from (${ranked}) r order by d desc, c, b, a`);
  }
});
