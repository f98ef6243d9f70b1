import { describe, expect, test } from 'vitest';
import { LIMITS } from '../../core/limits.ts';
import { scalar, useDatabase } from '../api/support.ts';

const shared = useDatabase({ workers: 0 }, (db) =>
  db.query('create table t (n int); insert into t values (1), (2), (3)'),
);

const list = (count: number, item: (index: number) => string, separator = ', ') =>
  Array.from({ length: count }, (_, index) => item(index)).join(separator);
const nested = (depth: number, open: string, core: string, close: string) =>
  open.repeat(depth) + core + close.repeat(depth);
const chain = (count: number) =>
  `select count(*) from ${list(count, (i) => `t t${i}`)} where ${list(count - 1, (i) => `t${i}.n = t${i + 1}.n`, ' and ')}`;

describe('within the limits', () => {
  test.each([
    ['10 MB of SQL', () => `select length('${'x'.repeat(10_000_000)}') as Size`, 10_000_000],
    [
      '100,000 values in an IN list',
      () => `select count(*) from t where n in (${list(100_000, (i) => `${i * 2}`)})`,
      1,
    ],
    [
      '100,000 rows of VALUES',
      () => `select sum(a) from (values ${list(100_000, (i) => `(${i}, 'v${i}')`)}) v (a, b)`,
      4_999_950_000,
    ],
    [
      '2,000 columns',
      () => `select c1999 from (select ${list(2000, (i) => `n + ${i} as c${i}`)} from t) w where c0 = 1`,
      2000,
    ],
    ['a sum 1,000 deep', () => `select max(${list(1000, () => 'n', ' + ')}) from t`, 3000],
    ['calls 1,000 deep', () => `select max(${nested(1000, 'abs(', 'n', ')')}) from t`, 3],
    ['CASE 1,000 deep', () => `select max(${nested(1000, 'case when n > 2 then 0 else ', 'n', ' end')}) from t`, 2],
    ['subqueries 100 deep', () => `select max(n) from ${nested(100, '(select n from ', 't', ') s')}`, 3],
    ['500 unions', () => `select count(*) from (${list(500, (i) => `select ${i}`, ' union ')}) u`, 500],
    ['coalesce 1,000 deep', () => `select max(${nested(1000, 'coalesce(nullif(n, 3), ', '9', ')')}) from t`, 9],
    ['128 tables in a join', () => chain(128), 3],
    ['64 tables in a join', () => chain(64), 3],
  ])('%s', async (_name, sql, expected) => {
    expect(await scalar(shared.db, sql())).toBe(expected);
  });

  test('65,535 parameters', async () => {
    const parameters = Array.from({ length: LIMITS.parameters }, (_, index) => index + 2);
    const sql = `select count(*) from t where n in (${list(parameters.length, (i) => `$${i + 1}`)})`;
    expect(await scalar(shared.db, sql, parameters)).toBe(2);
  });
});

describe('past a limit', () => {
  test.each([
    ['the size of the text', () => `select 1 -- ${'x'.repeat(LIMITS.sqlBytes)}`],
    ['list items', () => `select 1 in (${'1,'.repeat(LIMITS.listItems + 1)}1)`],
    ['columns', () => `select ${list(LIMITS.columns + 1, () => '1')}`],
    ['a long sum', () => `select ${list(LIMITS.expressionDepth + 1, () => '1', ' + ')}`],
    ['a sum too long for the parser', () => `SELECT ${list(100_000, () => '1', ' + ')}`],
    ['parentheses', () => `select ${nested(50_000, '(', '1', ')')}`],
    ['subqueries', () => `select ${nested(LIMITS.queryDepth, '(select ', '1', ')')}`],
    ['tables', () => chain(LIMITS.joinedTables + 1)],
    ['grouping sets', () => `select 1 from t group by cube (${list(13, (i) => `n + ${i}`)})`],
    ['operands that double at each level', () => `select ${nested(60, 'nullif(', 'n', ', 1)')} from t`],
    ['subqueries that double at each level', () => `select ${nested(60, 'nullif((select ', '1', '), 2)')}`],
  ])('%s', async (_name, sql) => {
    await expect(shared.db.query(sql())).rejects.toMatchObject({ code: 'LIMIT' });
    expect(await scalar(shared.db, 'select count(*) from t')).toBe(3);
  });
});
