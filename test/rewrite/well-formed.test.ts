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
