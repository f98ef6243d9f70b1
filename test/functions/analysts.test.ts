// The functions that come from DuckDB, judged by DuckDB.

import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Database } from '../../dist/api/index.js';
import { Random } from '../fuzz/random.ts';
import { Duck } from '../support/duckdb.ts';
import { rowDifference } from '../support/postgres.ts';
import { randomTable } from '../windows/judge.ts';

const random = new Random('analysts');
const moments = Array.from({ length: 120 }, (_, id) => {
  const moment = () =>
    new Date(random.between(-40_000, 40_000) * 86_400_000 + random.between(0, 86_399_999)).toISOString().slice(0, -1);
  return `(${id}, '${moment()}', '${moment()}')`;
});
const SETUP = `${randomTable(random, 400)};
  create table m (id integer, a timestamp, b timestamp);
  insert into m values ${moments}, (200, null, '2020-01-01'), (201, 'infinity', '2020-01-01'),
    (202, '2021-01-03 00:00:00', '2020-12-31 23:59:59.999999'), (203, '2024-03-31 01:30', '2024-10-27 00:30')`;

let duck: Duck;
let engines: Database[];
beforeAll(async () => {
  duck = await Duck.open();
  engines = await Promise.all([
    Database.open({ workers: 0 }),
    Database.open({ joinMode: 'distributed', workers: 2, tuning: { vectorSize: 8 } }),
  ]);
  await Promise.all([duck.run(`set timezone = 'UTC'; ${SETUP}`), ...engines.map((db) => db.query(SETUP))]);
}, 60_000);
afterAll(() => Promise.all([duck.close(), ...engines.map((db) => db.close())]));

async function agrees(sql: string, reference = sql): Promise<void> {
  const expected = await duck.arrays(reference);
  for (const db of engines) expect(rowDifference(expected, (await db.query(sql)).arrays()), sql).toBeUndefined();
}

const CALLS = [
  ...['n', 'price', 'x', 'word', 'day', 'flag', '3'].map((value) => `median(${value})`),
  ...[0, 0.25, 0.75, 1].flatMap((part) => [`quantile_cont(n, ${part})`, `quantile_cont(price, ${part})`]),
  ...[0, 0.1, 0.5, 0.7, 1].map((part) => `quantile_disc(note, ${part}::float8)`),
  ...['arg_max(word, id)', 'arg_min(price, note || id)', 'arg_max(day, x + id / 1000.0)', 'arg_min(wide, -id)'],
  'count_if(flag)',
];

describe('aggregates', () => {
  const filtered = CALLS.map((call) => `${call} filter (where n > 0)`);
  test.each(['', 'where id < 0', 'group by g', 'group by n, word', 'group by rollup (flag, g)'])('from t %s', (rest) =>
    agrees(`select ${CALLS}, ${filtered} from t ${rest}`),
  );

  test.each(['partition by g', 'order by id', 'partition by g order by id rows between 20 preceding and 3 following'])(
    'over (%s)',
    (window) => {
      const sql = `select id, ${[...CALLS, filtered[0]].map((call) => `${call} over w`)} from t window w as (${window})`;
      return agrees(sql);
    },
  );

  test('medians of times and long numbers', async () => {
    await agrees('select id % 7, median(a), median(b::time)::text, median(b::date) from m where id < 200 group by 1');
    await agrees('select g, median(abs(wide)), median(x::real), median(price / 4.0) from t group by g');
  });

  test('approx_count_distinct is exact for few values', async () => {
    const calls = ['n', 'word', 'odd', 'day', 'wide', 'null::integer'].map(
      (value) => `approx_count_distinct(${value})`,
    );
    for (const sql of [
      `select ${calls} from t group by rollup (g)`,
      `select id, ${calls.map((call) => `${call} filter (where flag) over (order by id rows 70 preceding)`)} from t`,
      `select (select ${calls[0]} from t as other where other.id = t.n) from t`,
    ])
      await agrees(sql, sql.replaceAll('approx_count_distinct(', 'count(distinct '));
  });

  test('approx_count_distinct is near for many, and the same on any threads', async () => {
    const sql = `select size, approx_count_distinct(i % size), approx_count_distinct('user ' || i % size)
      from generate_series(1, 60000) as i, (values (193), (1000), (9000), (60000)) as sizes (size) group by 1 order by 1`;
    const [alone, shared] = await Promise.all(engines.map(async (db) => (await db.query(sql)).arrays() as number[][]));
    expect(shared).toEqual(alone);
    for (const [size, ...counts] of alone)
      for (const count of counts) expect(Math.abs(count / size - 1)).toBeLessThan(0.05);
  });
});

describe('times', () => {
  const CLOCK = ['microsecond', 'millisecond', 'second', 'minute', 'hours'];
  const UNITS = [...CLOCK, 'day', 'week', 'month', 'quarter', 'year', 'isoyear', 'decade', 'century', 'millennium'];
  test.each(['timestamp', 'date', 'timestamptz'])('date_diff of %s', (type) =>
    agrees(`select id, ${UNITS.map((unit) => `date_diff('${unit}', a::${type}, b::${type})`)} from m`),
  );
  test('date_diff of time', () =>
    agrees(`select ${CLOCK.map((unit) => `date_diff('${unit}', a::time, b::time)`)} from m where id < 200`));

  test.each(['15 minutes', '7 hours', '1 day', '1 week', '1 month', '5 months', '2 years'])(
    'time_bucket of %s',
    (width) => {
      const args = ['a', 'a::date', 'a::timestamptz', 'a, b', 'a::date, b::date', "a, interval '3 days 2 hours'"];
      const zoned = ['Europe/Berlin', 'Asia/Kolkata'].map((zone) => `a::timestamptz, '${zone}'`);
      const buckets = (list: string[]) =>
        list.map((rest) => `time_bucket(interval '${width}', ${rest})::timestamp::text`);
      return Promise.all([
        agrees(`select id, ${buckets(args)} from m`),
        agrees(`select id, ${buckets(zoned)} from m where a > '1981-01-01' and a < '2037-01-01'`),
      ]);
    },
  );

  test('strftime', async () => {
    const fields = 'a A w u d -d b h B m -m y -y Y G H -H I -I p M -M S -S f g n z Z j -j U V W c x X T %'.split(' ');
    for (const type of ['timestamp', 'date', 'timestamptz'])
      await agrees(`select id, ${fields.map((field) => `strftime(a::${type}, 'é "DD" %${field}')`)} from m`);
    await agrees(
      "select strftime('%Y-%m', a), strftime(a - interval '2100 years', '%c %y'), ifnull(a, b)::text from m where id <> 201",
    );
  });
});

test.each([
  ['select quantile_cont(x, 1.5) from t', /between 0 and 1/],
  ['select quantile_disc(x, x) from t', /not constant/],
  ["select date_diff('fortnight', a, b) from m", /no unit "fortnight"/],
  ["select time_bucket('1 month 1 day', a) from m", /must not mix/],
  ["select time_bucket('0 days', a) from m", /above zero/],
  ["select strftime(a, '%Q') from m", /no field "%Q"/],
  ['select quantile_cont(x, 0.25 order by x desc) from t', /ORDER BY among/],
  ['select ifnull(1)', /two values/],
])('refuses %s', (sql, message) => expect(engines[0].query(sql)).rejects.toThrow(message));

describe("DuckDB's own syntax gets advice that gives DuckDB's rows", () => {
  const WITH = "with t (k, x, s) as (values (1, 10, 'a'), (1, 20, 'b'), (2, 30, 'a'), (2, 5, '7'))";
  const TOP = 'row_number() over (partition by k order by x desc)';
  test.each([
    `select *, ${TOP} as place from t qualify place = 1`,
    `select *, 1 from t where x > 0 qualify ${TOP} = 1`,
    `select *, 1 from t QUALIFY (${TOP}) = 1`,
    'select try_cast(lower(s) as integer) from t',
    'select k, s, sum(x) from t group by all',
    'select k, s, sum(x) from t group by all order by k',
    'select * exclude (s) from t',
    'select t.* exclude (s) from t',
    "select * from t pivot (sum(x) for s in ('a', 'b'))",
    "pivot t on s in ('a', 'b') using sum(x)",
    'select name, value from t unpivot (value for name in (k, x))',
  ])('%s', async (sql) => {
    const error = await engines[0].query(`${WITH} ${sql}`).catch((thrown) => thrown);
    expect(error.code).toBe('SYNTAX');
    const [, advice] = /There is no .*?: (.*)/.exec(error.message) ?? [];
    await agrees(`${WITH} ${advice.startsWith('select') ? advice : `select ${advice} from t`}`, `${WITH} ${sql}`);
  });
});
