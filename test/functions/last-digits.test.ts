// DuckDB calls the C library, whose functions nearly always give the nearest double. So must Quoin's own.

import { afterAll, beforeAll, expect, test } from 'vitest';
import { Database } from '../../dist/api/index.js';
import { Duck } from '../support/duckdb.ts';

const ROWS = 20_000;
const SETUP = `create table t as select i, (i * 7919 % 20011 + 1)::float8 / 20011 as x, (i * 104729 % 19997)::float8 / 9998.5 - 1 as y
  from generate_series(1::bigint, ${ROWS}) as s(i)`;

let db: Database;
let duck: Duck;
beforeAll(async () => {
  [db, duck] = await Promise.all([Database.open({ workers: 0 }), Duck.open()]);
  await Promise.all([db.query(SETUP), duck.run(SETUP)]);
});
afterAll(() => Promise.all([db.close(), duck.close()]));

const ANGLES = ['y', 'y / 1000', 'y * 7', 'y * 200000', 'i * pi() / 2', 'i * pi() / 128 + y / 1000000'];

test.each([
  ...['y', 'y / 100000', 'y * 700'].map((argument) => `exp(${argument})`),
  ...['x', '1 + y / 50', '1 + y / 1000000000', 'x * 1e300::float8', 'i::float8'].map((argument) => `ln(${argument})`),
  ...['x, y', 'x * 100, y * 50', '1 + y / 100, x * 50000', 'i::float8 * i, 0.5'].map((pair) => `power(${pair})`),
  ...['sin', 'cos', 'tan'].flatMap((name) => ANGLES.map((angle) => `${name}(${angle})`)),
])('%s', async (call) => {
  const sql = `select ${call} from t order by i`;
  const [expected, actual] = [(await duck.arrays(sql)).flat(), (await db.query(sql)).arrays().flat()] as number[][];
  const errors = expected.map((value, row) => (value === actual[row] ? 0 : Math.abs(actual[row] / value - 1)));
  expect(Math.max(...errors)).toBeLessThanOrEqual(Number.EPSILON);
  // Far-off angles, and those next to a multiple of π, are left to JavaScript.
  expect(errors.filter(Boolean).length / ROWS).toBeLessThan(/200000|\/ 2\)/.test(call) ? 0.05 : 0.005);
});

test('log10 is exact at powers of ten', async () => {
  const sql = "select log10(('1e' || i)::float8) from generate_series(-300, 300) as s(i) order by i";
  expect((await db.query(sql)).arrays()).toEqual(await duck.arrays(sql));
});
