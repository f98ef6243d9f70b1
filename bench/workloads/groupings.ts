// Groupings and joins in the style of the H2O db-benchmark, on ten million rows at scale 1. Where a result is large, an
// outer aggregate reads all of it, so that no engine can skip work and the time is not that of making JS values.

import { madeUpTables, random } from './made-up.ts';
import type { Workload } from './workload.ts';

function tablesOf(rows: number): Record<string, string> {
  const [few, many] = [100, Math.ceil(rows / 100)];
  const fraction = (stream: number): string => `${random(stream, 100_000_000)} / 1e6::double`;
  /** Nine in ten of its keys have a match. */
  const lookup = (size: number): string =>
    `select (i + ${Math.ceil(size / 10)})::integer as code, 'id' || code as label, ${fraction(20)} as weight
     from range(${size}) as t(i) order by hash(i)`;
  return {
    measures: `
      select 'id' || ${random(1, few)} as area, 'id' || ${random(2, few)} as team, 'id' || ${random(3, many)} as person,
        ${random(4, few)} as shelf, ${random(5, few)} as slot, ${random(6, many)} as item,
        (row_number() over (order by hash(i)))::integer as serial_no,
        1 + ${random(7, 5)} as grade, 1 + ${random(8, 15)} as score, ${fraction(9)} as size
      from range(${rows}) as t(i) order by i`,
    small: lookup(few),
    medium: lookup(many),
    large: lookup(rows),
  };
}

const summed = (columns: string, query: string): string =>
  `select count(*), ${columns.split(' ').map((column) => `sum(${column})`)} from (${query}) as result`;

const joined = (join: string): string => `select count(*), sum(size), sum(weight) from measures ${join}`;

const QUERIES: Record<string, string> = {
  'sum-by-text': 'select area, sum(grade) from measures group by area order by area',
  'sum-by-two-texts': summed('a', 'select area, team, sum(grade) as a from measures group by area, team'),
  'sum-by-many-texts': summed('a b', 'select person, sum(grade) as a, avg(size) as b from measures group by person'),
  'means-by-integer': 'select shelf, avg(grade), avg(score), avg(size) from measures group by shelf order by shelf',
  'sums-by-many-integers': summed(
    'a b c',
    'select item, sum(grade) as a, sum(score) as b, sum(size) as c from measures group by item',
  ),
  'median-and-deviation': summed(
    'a b',
    'select shelf, slot, percentile_cont(0.5) within group (order by size) as a, stddev(size) as b from measures group by shelf, slot',
  ),
  'range-by-many-texts': summed('a', 'select person, max(grade) - min(score) as a from measures group by person'),
  'two-largest': summed(
    'size',
    'select item, size from (select item, size, row_number() over (partition by item order by size desc) as place from measures) as ranked where place <= 2',
  ),
  regression: summed('a', 'select team, shelf, power(corr(grade, score), 2) as a from measures group by team, shelf'),
  'sum-by-six-keys': summed(
    'a b',
    'select sum(size) as a, count(*) as b from measures group by area, team, person, shelf, slot, item',
  ),
  'join-small': joined('join small on shelf = code'),
  'join-medium': joined('join medium on item = code'),
  'join-medium-outer': joined('left join medium on item = code'),
  'join-medium-text': joined('join medium on person = label'),
  'join-large': joined('join large on serial_no = code'),
};

export function groupingsWorkload(scale: number): Workload {
  return {
    ...madeUpTables(`groupings-${scale}`, tablesOf(Math.round(10_000_000 * scale))),
    queries: Object.entries(QUERIES).map(([name, text]) => ({ name, sql: () => text, tolerance: 1e-9 })),
  };
}
