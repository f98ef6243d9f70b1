// Sums and quotients of exact numbers, over ten million rows at scale 1.

import { madeUpTables, random } from './made-up.ts';
import type { BenchQuery, Workload } from './workload.ts';

/** The column for each way to hold the prices. Parquet and DuckDB have no NUMERIC, so there all three are DECIMAL. */
const PRICE_COLUMNS = { decimal: 'price', numeric: 'one_scale', mixed: 'mixed_scales' };

/** Gives Quoin's columns their types. */
export const MAKE_NUMERIC = `
  create table typed as
  select shop, a, b, price, price::numeric as one_scale, trim_scale(price::numeric) as mixed_scales from prices;
  drop table prices;
  alter table typed rename to prices`;

/** DuckDB divides as doubles, and so rounds some halves the other way. */
const QUOTIENT_TOLERANCE = 1e-6;

const QUOTIENTS: Record<string, (seed: number) => string> = {
  'quotient-rounded': () => 'select sum(round(a / b, 2)) from prices',
  'quotient-compared': (seed) => `select count(*) from prices where a / b > ${10 + (seed % 10)}.37`,
  'quotient-summed': () => 'select sum(a / b) from prices',
  'average-grouped': () => 'select shop, avg(price) from prices group by shop order by shop',
};

export function numbersWorkload(scale: number): Workload {
  const prices = `
    select shop, a, b, price, price as one_scale, price as mixed_scales
    from (
      select ${random(1, 1000)} as shop, (${random(2, 100_000)} * 0.01)::decimal(12, 2) as a,
        (1 + ${random(3, 10_000)} * 0.01)::decimal(12, 2) as b,
        (${random(4, 10_000)} * [1, 0.1, 0.01][1 + ${random(5, 3)}])::decimal(12, 2) as price
      from range(${Math.round(10_000_000 * scale)}) as t(i)
    )`;
  const sums = Object.entries(PRICE_COLUMNS).flatMap(([name, column]): BenchQuery[] => [
    { name: `sum-${name}`, sql: () => `select sum(${column}) from prices` },
    { name: `grouped-${name}`, sql: () => `select shop, sum(${column}) from prices group by shop order by shop` },
  ]);
  const quotients = Object.entries(QUOTIENTS).map(([name, sql]) => ({ name, sql, tolerance: QUOTIENT_TOLERANCE }));
  return { ...madeUpTables(`numbers-${scale}`, { prices }), queries: [...sums, ...quotients] };
}
