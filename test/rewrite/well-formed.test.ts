import { expect, test } from 'vitest';
import { Estimator } from '../../planner/estimate/estimator.ts';
import { normalize, OPTIONAL_REWRITES, optimize } from '../../planner/optimize.ts';
import { randomQuery } from '../fuzz/queries.ts';
import { Random } from '../fuzz/random.ts';
import { render } from '../fuzz/sql-tree.ts';
import { COLUMNS, SQL_TYPES, TABLE_NAMES } from '../fuzz/tables.ts';
import { bindSelect, madeUpTable } from '../support/planning.ts';
import { flawsOf } from './well-formed.ts';

// Tables this large make the rewrites that consult estimates fire.
const TABLES = TABLE_NAMES.map((name, at) => {
  const columns = COLUMNS.map(({ name: column, type }) => [
    column,
    column === 'id' ? { type: 'int', unique: true } : { type: SQL_TYPES[type], distinct: 10, nullCount: at % 2 },
  ]);
  return madeUpTable(name, 100 * 10 ** at, Object.fromEntries(columns));
});

test.each([
  `select case when exists (select from t2 where t2.k = t1.k group by n) then ch end from t1 order by 1`,
  'select distinct on (1) (select j from t2 where t2.k < t1.k limit 1) from t1',
  'select mode() within group (order by (select j from t2 where t2.k < t1.k limit 1)) from t1',
  `select sum(n) over (w order by k), sum(n) over (w order by n) from t1
    window w as (partition by (select count(*) from t2 where t2.k < t1.k))`,
  'select (select max(n) from t2 where t2.k < t1.k) between k and n from t1',
])('a subquery that is used twice defines no column twice: %s', (sql) => {
  const { query, context } = bindSelect(sql, TABLES);
  expect(flawsOf(normalize(query, context))).toEqual([]);
});

test('random queries give well-formed plans, whichever rewrites are off', () => {
  const random = new Random('well-formed');
  for (let round = 0; round < 400; round++) {
    const { text: sql, parameters } = render(randomQuery(random).sql, 'quoin');
    const disabled = OPTIONAL_REWRITES.filter(() => round % 2 === 1 && random.chance(0.2));
    const { query, context } = bindSelect(sql, TABLES, { disabled, parameters });
    expect(
      flawsOf(optimize(normalize(query, context), context, new Estimator(context))),
      `${sql} without [${disabled}]`,
    ).toEqual([]);
  }
});
