import { describe, test } from 'vitest';
import { Random } from '../fuzz/random.ts';
import { randomTable, useJudge } from './judge.ts';

const { agrees, bothRefuse } = useJudge(`
  ${randomTable(new Random('aggregates'), 700)};
  create table many as select i as id, (i * 7919) % 10007 as n from generate_series(0, 39999) s(i)`);

const SPREADS = ['var_pop', 'var_samp', 'variance', 'stddev_pop', 'stddev_samp', 'stddev'];
const OF_PAIRS = ['covar_pop', 'covar_samp', 'corr', 'regr_count', 'regr_avgx', 'regr_avgy', 'regr_sxx'].concat([
  ...['regr_syy', 'regr_sxy', 'regr_slope', 'regr_intercept', 'regr_r2'],
]);
const within = (call: string, keys: string[]): string[] => keys.map((key) => `${call} within group (order by ${key})`);

const FAMILIES: Record<string, string[]> = {
  spreads: [...SPREADS.map((name) => `${name}(price)`), 'stddev(x)', 'var_pop(odd)', 'stddev(wide)', 'stddev(big)'],
  pairs: OF_PAIRS.map((name) => `${name}(x, n)`),
  'pairs with infinities': OF_PAIRS.flatMap((name) => [`${name}(odd, n)`, `${name}(g, odd)`]),
  bits: ['bit_and(n)', 'bit_or(n::smallint)', 'bit_xor(id::bigint)', 'bit_xor(distinct n)'],
  intervals: ['sum(span)', 'avg(span)', ...within('percentile_cont(0.37)', ['span', 'span desc'])],
  strings: [
    "string_agg(word, ', ' order by id)",
    'string_agg(note, word order by n desc, odd nulls first, id)',
    'string_agg(word, null order by word desc)',
    "string_agg(distinct word, '-' order by word)",
    "string_agg(upper(note), '' order by span, id) filter (where flag)",
    "string_agg(word::bytea, 'x' order by id)",
    "length(string_agg(note, ','))",
    'any_value(note order by id desc)',
  ],
  percentiles: [0, 0.25, 0.5, 0.9, 1, 'null::double precision'].flatMap((fraction) => [
    ...within(`percentile_cont(${fraction})`, ['x', 'n desc']),
    ...within(`percentile_disc(${fraction})`, ['note', 'odd desc', 'day']),
  ]),
  'hypothetical ranks': ['rank', 'dense_rank', 'percent_rank', 'cume_dist'].flatMap((name) => [
    ...within(`${name}(7)`, ['n', 'odd desc', 'price nulls first']),
    ...within(`${name}(null, 'b')`, ['g, word', 'n desc, word collate "unicode" desc nulls last']),
    `${name}('2024-02-15') within group (order by day) filter (where flag)`,
  ]),
  modes: [
    ...within('mode()', ['n', 'n desc', 'word', 'odd', 'flag', 'price', 'span', 'wide', 'note desc']),
    'mode() within group (order by n) filter (where flag)',
    'count(distinct g)',
    'percentile_cont(1 - 0.2) within group (order by x)',
  ],
};

const GROUPINGS = [
  'from t',
  'from t where id * n = 7919',
  'from t group by g',
  'from t group by n, word',
  'from t where id < 40 group by id',
  'from t group by rollup (flag, g)',
];

describe.each(Object.entries(FAMILIES))('%s', (_, calls) => {
  test.each(GROUPINGS)('%s', (grouping) => agrees(`select ${calls} ${grouping}`));
});

test.each([
  'select var_samp(id + 9000000000000000000), stddev(price + 1e9), var_pop(id + 1e25) from t',
  'select var_samp(x + 1e12) between 0.999999 * var_samp(x) and 1.000001 * var_samp(x) from t',
  'select percentile_cont(0.5) within group (order by n), percentile_disc(0.99) within group (order by id % 2) from many',
  "select n % 3, md5(string_agg(id::text, ',' order by n, id)), mode() within group (order by n) from many group by 1",
  "select mode() within group (order by n desc), mode() within group (order by id / 2 || ' of many') from many",
  `select mode() within group (order by n % 50), mode() within group (order by (n * n % 3001)::text desc),
    mode() within group (order by sqrt(id % 13000)), mode() within group (order by n % 7 * interval '1 day')
    from many group by rollup (id % 3)`,
  `select md5(string_agg(i::text, ',' order by 'a long shared start ' || i % 11 desc, i % 1000, i))
    from generate_series(1, 140000) s(i)`,
  "select sum(length(s)) from (select string_agg(id::text, ',') as s from many group by n) lists",
  'select id from t a where x > (select percentile_cont(0.9) within group (order by x) from t b where b.g = a.g)',
  "select id, (select string_agg(word, ',' order by id) from t b where b.n = a.id) from t a where id < 50",
  "select g, string_agg(word, ',' order by id) from t group by g having string_agg(word, ',' order by id) like 'a%'",
  "select g, string_agg(note, ',') from (select g, note from t order by n desc, id) sorted where g < 3 group by g",
  "select string_agg(note, ',') from (select note from t order by id desc limit 90) sorted",
  'select g, rank(g + 1) within group (order by n) from t group by g',
  'select id, (select rank(a.n) within group (order by b.n) from t b where b.g = a.g) from t a where id < 50',
  "select sum(v) from (values ('1e308'::double precision), ('Infinity')) s(v)",
])('%s', agrees);

test.each([
  "select sum('1e308'::double precision) from t",
  "select g, avg('-1e308'::double precision) from t group by g",
  "select sum('3e38'::real) from t",
  "select variance(x * '1e200'::double precision) from t",
  "select sum(interval '100000000 years') from t",
  'select percentile_cont(1.5) within group (order by x) from t where false',
  'select percentile_disc(0.5 - 1) within group (order by x) from t',
])('refuses %s', bothRefuse);
