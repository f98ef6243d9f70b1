// One operator at a time, over ten million rows at scale 1. Keys are scattered and rows unordered. Where an operator
// gives many rows, an outer aggregate reads all that it computed, so that no engine can skip the work.

import { COLORS } from '../../dist/tpch/words.js';
import { madeUpTables, random } from './made-up.ts';
import { scattered } from './tpch.ts';
import type { Workload } from './workload.ts';

/** The SQL of each table. */
function tablesOf(rows: number): Record<string, string> {
  const color = (stream: number): string => `colors[1 + ${random(stream, COLORS.length)}]`;
  const label = (number: string): string => `'item-' || hex(${scattered(number)})`;
  const dimension = (size: number): string => `
    select ${scattered('i')} as dim_key, ${scattered(`if(i % 100 = 0, i, i + ${rows})`)} as rare_key,
      ${scattered('i // 4')} as shared_key, ${label('i')} as dim_label, ${random(20, 1000)} as weight
    from range(${size}) as t(i) order by hash(i)`;
  return {
    facts: `
      select i::integer as id, ${random(1, 10_000)} as dial,
        (${random(2, 1_000_000)} * 0.01)::decimal(12, 2) as amount, ${random(3, 2 ** 30)}::double / 1024 as measure,
        n10 as int_10, ${scattered('n10k')} as int_10k, ${scattered('n5m')} as int_5m,
        n10::double / 7 as double_10, n10k::double / 7 as double_10k, n5m::double / 7 as double_5m,
        ${label('n10')} as text_10, ${label('n10k')} as text_10k, ${label('n5m')} as text_5m,
        ${scattered(random(4, 1000))} as key_1k, ${scattered('n100k')} as key_100k, ${label('n100k')} as label_100k,
        ${scattered('skew')} as skewed_key, if(${random(5, 10)} < 3, null, ${scattered('n100k')}) as nullable_key,
        concat_ws(' ', ${[6, 7, 8, 9].map(color).join()}) as note
      from (
        select i, ${random(10, 10)} as n10, ${random(11, 10_000)} as n10k, ${random(12, 100_000)} as n100k,
          row_number() over (order by hash(i)) % ${rows / 2} as n5m,
          floor(pow(100000, ${random(13, 2 ** 30)} / pow(2, 30)))::integer - 1 as skew
        from range(${rows}) as t(i)
      ), (select ${JSON.stringify(COLORS).replaceAll('"', "'")} as colors)
      order by i`,
    dim_1k: dimension(1000),
    dim_100k: dimension(100_000),
    dim_5m: dimension(rows / 2),
  };
}

/** Each query takes a number from 1 to 89, which changes its constants but hardly its work. */
function queriesOf(rows: number): Record<string, (p: number) => string> {
  const filter = (width: number) => (p: number) =>
    `select count(*), sum(amount) from facts where dial >= ${p} and dial < ${p + width}`;
  const group = (keys: string) => (p: number) =>
    `
    select count(*), max(total), min(total), max(members)
    from (select sum(amount + ${p}) as total, count(*) as members from facts group by ${keys}) as grouped`;
  const distinct = (column: string) => (p: number) => `select count(distinct ${column}) from facts where dial <> ${p}`;
  const join = (table: string, condition: string) => (p: number) =>
    `select count(*), sum(amount + weight + ${p}) from facts join ${table} on ${condition}`;
  const window = (call: string) => (p: number) =>
    `select count(w), sum(w), max(w + dial) from (select dial, ${call} as w from facts where dial <> ${p}) as windowed`;
  const setOperation = (operator: string) => (p: number) =>
    `
    select count(*), min(int_5m) from (
      select int_5m from facts where dial < ${5000 + p} ${operator} select int_5m from facts where dial >= ${5000 + p}
    ) as combined`;
  const color = (p: number): string => COLORS[p];

  return {
    'filter-1%': filter(100),
    'filter-50%': filter(5000),
    'filter-99%': filter(9900),
    'group-int-10': group('int_10'),
    'group-int-10k': group('int_10k'),
    'group-int-5m': group('int_5m'),
    'group-double-10': group('double_10'),
    'group-double-10k': group('double_10k'),
    'group-double-5m': group('double_5m'),
    'group-text-10': group('text_10'),
    'group-text-10k': group('text_10k'),
    'group-text-5m': group('text_5m'),
    'group-compound-10': group('int_10, text_10'),
    'group-compound-10k': group('key_1k, text_10'),
    'group-compound-5m': group('int_5m, double_5m'),
    'distinct-10k': distinct('int_10k'),
    'distinct-5m': distinct('int_5m'),
    'distinct-grouped': (p) => `select int_10, count(distinct key_100k) from facts where dial <> ${p} group by int_10`,
    'join-1k-all': join('dim_1k', 'key_1k = dim_key'),
    'join-1k-1%': join('dim_1k', 'key_1k = rare_key'),
    'join-100k-all': join('dim_100k', 'key_100k = dim_key'),
    'join-100k-1%': join('dim_100k', 'key_100k = rare_key'),
    'join-5m-all': join('dim_5m', 'int_5m = dim_key'),
    'join-5m-1%': join('dim_5m', 'int_5m = rare_key'),
    'join-duplicates': join('dim_100k', 'key_100k = shared_key'),
    'join-skewed': join('dim_100k', 'skewed_key = dim_key'),
    'join-text': join('dim_100k', 'label_100k = dim_label'),
    'join-nullable': join('dim_100k', 'nullable_key = dim_key'),
    correlated: (p) => `
      select count(*), sum(amount) from facts as f
      where measure > (select avg(measure) + ${p} from facts as g where g.key_100k = f.key_100k)`,
    'top-n': (p) => `select id, measure, note from facts where dial <> ${p} order by measure desc, id limit 100`,
    'sort-number': (p) => `select id, measure from facts order by measure, id offset ${rows - p}`,
    'sort-text': (p) => `select id, text_5m from facts order by text_5m, id offset ${rows - p}`,
    'like-contains': (p) => `select count(*) from facts where note like '%${color(p)}%'`,
    'like-prefix': (p) => `select count(*) from facts where note like '${color(p)}%'`,
    'like-two-words': (p) => `select count(*) from facts where note not like '%${color(p)}%${color(p + 1)}%'`,
    'string-substring': (p) => `select count(*) from facts where substring(note from 3 for 4) > '${color(p)}'`,
    'string-upper': (p) => `select max(upper(note)), sum(length(note)) from facts where dial <> ${p}`,
    'string-replace': (p) => `select sum(length(replace(note, '${color(p)}', '-') || text_10)) from facts`,
    'result-1m': (p) => `select id, measure, amount, text_10k from facts where dial >= ${p} and dial < ${p + 1000}`,
    'window-rank': window('rank() over (partition by int_10k order by measure)'),
    'window-lag': window('lag(dial) over (partition by key_100k order by id)'),
    'window-moving-sum': window('sum(amount) over (partition by key_1k order by id rows 100 preceding)'),
    'window-whole-partition': window('max(amount) over (partition by int_10k)'),
    'set-union': setOperation('union'),
    'set-intersect': setOperation('intersect'),
    'set-except': setOperation('except'),
    'sets-rollup': group('rollup (text_10, key_1k)'),
    'sets-cube': group('cube (int_10, int_10k)'),
  };
}

export function operatorsWorkload(scale: number): Workload {
  const rows = 2 * Math.round(5_000_000 * scale);
  return {
    ...madeUpTables(`operators-${scale}`, tablesOf(rows)),
    queries: Object.entries(queriesOf(rows)).map(([name, sql]) => ({
      name,
      sql: (seed) => sql(1 + ((seed * 37) % 89)),
    })),
  };
}
