/** NUMERIC against PostgreSQL, digit for digit, in each form that kernels hold it in. */

import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Database } from '../../dist/api/index.js';
import { Random } from '../fuzz/random.ts';
import { Postgres } from '../support/postgres.ts';

let db: Database;
let postgres: Postgres;
beforeAll(async () => {
  [db, postgres] = await Promise.all([Database.open({ workers: 2 }), Postgres.open()]);
  // Past 38 digits Quoin rounds the fraction, where PostgreSQL goes on.
  await postgres.run(`create function fit(x numeric) returns numeric language sql as $$
    select round(x, scale(x) - greatest(length(ltrim(replace(abs(x)::text, '.', ''), '0')) - 38, 0)) $$`);
});
afterAll(() => Promise.all([db.close(), postgres.close()]));

const both = (sql: string) => Promise.all([db.query(sql), postgres.run(sql)]);
const textOf = (value) => (value === null ? null : typeof value === 'boolean' ? String(value)[0] : String(value));

/** `fit(…)` is for PostgreSQL alone. */
async function agree(sql: string) {
  const actual = (await db.query(sql.replaceAll('fit(', '('))).arrays({ exact: true }).map((row) => row.map(textOf));
  const { rows } = await postgres.texts(sql);
  const wrong = rows.flatMap((row, at) => (String(row) === String(actual[at]) ? [] : `${actual[at]} is not ${row}`));
  expect([actual.length, ...wrong.slice(0, 3)], sql).toEqual([rows.length]);
}

function numberOf(random: Random, mostWhole: number, scales: readonly number[]): string {
  if (random.chance(0.04)) return 'null';
  const alphabet = random.pick(['0123456789', '0123456789', '09', '05', '0001']);
  const digits = (count: number) => Array.from({ length: count }, () => random.pick([...alphabet])).join('');
  const whole = digits(random.between(0, mostWhole)) || '0';
  const scale = random.pick(scales);
  const significant = Math.min(scale, whole === '0' ? 38 : 38 - whole.length);
  const fraction = whole === '0' ? digits(significant).padStart(scale, '0') : digits(significant);
  return `${random.pick(['', '', '-'])}${whole}${fraction && `.${fraction}`}`;
}

const COLUMNS = {
  'one scale': { type: 'numeric', whole: 5, scales: [2] },
  'a few scales': { type: 'numeric', whole: 4, scales: [0, 1, 2, 3] },
  'nearly 64 bits': { type: 'numeric', whole: 9, scales: [0, 4, 8] },
  'any scale': { type: 'numeric', whole: 9, scales: [0, 1, 2, 7, 16, 20, 27] },
  'long and tiny': { type: 'numeric', whole: 18, scales: [0, 3, 19, 37, 45] },
  DECIMAL: { type: 'decimal(12,2)', whole: 6, scales: [2] },
  'wide DECIMAL': { type: 'decimal(38,18)', whole: 9, scales: [18] },
};

describe.each(Object.entries(COLUMNS))('%s', (name, { type, whole, scales }) => {
  beforeAll(async () => {
    const random = new Random(name);
    const number = () => numberOf(random, whole, scales);
    const rows = Array.from(
      { length: 400 },
      (_, id) => `(${[id, number(), number(), numberOf(random, 2, [0, 1, 2])]})`,
    );
    await both(`drop table if exists t; create table t (id int, a ${type}, b ${type}, c numeric)`);
    // In two writes, the second of which may bring new scales.
    await both(`insert into t values ${rows.slice(0, 2)}`);
    await both(`insert into t values ${rows.slice(2)}`);
  });

  test('arithmetic', async () => {
    const sizeable = 'abs(b) > 0.00000001';
    await agree(
      'select a, b, fit(a + b), fit(a - b), fit(a * b), fit(a * c), fit(c - a), -a, abs(a) from t order by id',
    );
    await agree(
      `select a, b, fit(a % b), div(a, b), fit(a / 7), fit(c / b), fit(a / 1.25) from t where ${sizeable} order by id`,
    );
    await agree(`select a, b, fit(a / b) from t where ${sizeable} and scale(a) < 30 and scale(b) < 30 order by id`);
  });

  test('rounding', async () => {
    await agree(`select a, round(a), round(a, 1), round(a, -2), trunc(a, 5), floor(a), ceil(a), sign(a), round(a, id % 7 - 2),
      fit(round(a, 15)), scale(a), min_scale(a), trim_scale(a), a::bigint, a::decimal(30,3) from t order by id`);
    await agree(`select a, b, round(a / b, 2), round(a / b), trunc(a / b, 4), floor(a / b), ceil(a / b), (a / b)::decimal(38,1),
      a / b > 0.5, a / b = 1, a / b <= 0 from t where abs(b) > 0.001 order by id`);
    await agree('select c, round(c / 8, 2), floor(c / 0.3), c / 3 >= 0.33333333333333333333 from t order by id');
  });

  test('casts', async () => {
    await agree(`select a::text, a::text::numeric, a::float8::text, a::float8::numeric, to_jsonb(a)::text, to_jsonb(a)::numeric,
      to_char(a, 'FM999999999999999999990.000'), width_bucket(a, -10, 1000.5, 7) from t order by id`);
    const nearest = (await postgres.arrays('select a::float8, (a / 3)::float8 from t order by id')).flat();
    expect((await db.query('select a, a / 3 from t order by id')).arrays().flat()).toEqual(nearest);
  });

  test('comparisons, keys and order', async () => {
    await agree(`select a < b, a = c, a >= c, greatest(a, c), least(a, b, 1), coalesce(a, c, 0), case when id % 2 = 0 then a else 0.5 end,
      a in (0, 1, 5, 0.5, 0.05, 9, 0.9, 50, 55, 99.0) from t order by id`);
    for (const test of [
      'a > 0.555',
      'a <= 5',
      'a = 0',
      'a = 0.001',
      'a between -0.5 and 1e30',
      'a < 1e50',
      'a > 100.0 / 3',
    ]) {
      await agree(`select id from t where ${test} order by id`);
    }
    await agree('select id from t order by a desc, id');
    await agree('select id from t order by a / 3, id limit 50');
    await agree('select min(id), count(*) from t group by a order by 1');
    await agree('select count(distinct a), count(distinct c / 4) from t');
    await agree('select count(*), sum(x.id * y.id) from t x join t y on x.a = y.c');
    await agree('select count(*), sum(x.id * y.id) from t x join t y on x.a = y.c / 1');
    await agree('select count(*) from t x join t y on x.a between y.c and y.c + 1');
  });

  test('aggregates and windows', async () => {
    await agree(
      'select id % 50, fit(sum(a)), trim_scale(min(a)), trim_scale(max(b)), round(avg(a), 10), avg(c), avg(id) from t group by 1 order by 1',
    );
    await agree('select fit(sum(a)), sum(c / 3), sum(a) filter (where id < 0), avg(c / 7) from t');
    await agree('select id % 3, avg(c), sum(c) from t group by rollup (1) order by 1');
    await agree(`select fit(sum(a) over (order by id rows 3 preceding)), avg(c) over (order by id), lag(a, 1, 0.5) over (order by id),
      count(*) over (order by c range between 0.25 preceding and 1 following) from t order by id`);
  });
});

test.each([
  'select round(avg(x)), avg(x) from (values (2), (3)) v(x)',
  'select round(100.25 * 100 / 2), round(40000000000000.06 / 2, 2), 98765432109876543210 / 7',
  'select coalesce(1, 0.5), nullif(5, 2.5), 1e-50, 1e20, 0x1F::numeric, 1e100::float8::text, (1e300 * 2::float8)::text',
  'select fit(0.12345678901234567890123456789012345678951), 99999999999999999999999999999999999999 > 0.5::decimal(38,37)',
  'select avg(x) from (values (99999999999999999999999999999999999999), (99999999999999999999999999999999999997)) v(x)',
  'select fit(sum(x)) from (values (1e30), (1e-90), (0.5), (-1e-60)) v(x)',
  "select to_number('12.50', '999.999'), gcd(1.5, 10), lcm(1.5, 0.2)",
  'select x from generate_series(1, 2, 0.25) x order by 1',
  'select x from (select 1 union all select 2.50) v(x) order by 1',
  'select x, (select x::text || count(*) from generate_series(1, 3) g where g > x) from (values (1.5), (1.50)) v(x) order by 2',
  'with recursive r(n, x) as (select 0, 500.00 union all select n + 1, x * 1.035 from r where n < 10) select x from r order by n',
])('%s', agree);

test.each(['1e38', '1e37::numeric * 10', "'NaN'::numeric", '1.0 / 0', '5 % 0::numeric', 'round(1.5 / 0, 2)'])(
  '%s is DATA',
  (sql) => expect(db.query(`select ${sql}`)).rejects.toMatchObject({ code: 'DATA' }),
);

test('a parameter keeps its digits', async () => {
  const result = await db.query('select $1::numeric, $2 / 3.0, $3::numeric', [4.2e-10, 1, '1.50']);
  expect(result.arrays({ exact: true })).toEqual([['0.00000000042', '0.33333333333333333333', '1.50']]);
});

test('in Arrow it is a Decimal128 where its scale has a bound', async () => {
  await db.load('prices', [{ price: 12.5 }, { price: 9.99 }, { price: 3 }], { schema: { price: 'numeric' } });
  const table = await (
    await db.query(`with recursive r(n, x) as (select 0, 0::numeric union all select n + 1, x + 0.5 from r where n < 2)
      select price, price * 1.1 as raised, price / 3 as third, (select max(x) from r) as most from prices`)
  ).toArrow();
  expect(table.schema.fields.map(({ type }) => String(type))).toEqual([
    'Decimal[38e+2]',
    'Decimal[38e+3]',
    'Float64',
    'Decimal[38e+1]',
  ]);
  expect([...table.getChild('price')].map(String)).toEqual(['1250', '999', '300']);
  expect(table.getChild('third').get(0)).toBe(12.5 / 3);
});
