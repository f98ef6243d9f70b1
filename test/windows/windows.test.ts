import { describe, test } from 'vitest';
import { Random } from '../fuzz/random.ts';
import { randomTable, useJudge } from './judge.ts';

const { agrees, bothRefuse } = useJudge(`
  ${randomTable(new Random('windows'), 330)};
  create table many as select i as id, i / 20000 as part, (i * 7919) % 1000 as n from generate_series(0, 39999) s(i)`);

const DIRECTIONS = ['', ' desc', ' nulls first', ' desc nulls last'];
const PARTITIONS = ['', '', 'partition by g', 'partition by word', 'partition by flag, g', 'partition by odd'];
const KEYS = ['n', 'big', 'price', 'wide', 'odd', 'word', 'note', 'day', 'span', 'flag'];
const COUNTS = ['0', '1', '2', '17', '70', '300', '2000000000'];
const DISTANCES: Record<string, string[]> = {
  n: ['0', '1', '9', '2147483647'],
  big: ['0', '1', '50', '9223372036854775807'],
  price: ['0', '0.005', '1.5', '4'],
  wide: ['1', '2000000000000000000000'],
  x: ['0', '0.125', '20'],
  odd: ['0', '1.5', "'Infinity'::double precision"],
  day: ["interval '0'", "interval '36 hours'", "interval '1 month'"],
  span: ["interval '2 days'", "interval '1 year'"],
};

/** Calls whose results do not depend on the order within the frame. */
const AGGREGATES = [
  ...['count(*)', 'count(n)', 'sum(n)', 'sum(price)', 'sum(x)', 'sum(odd)', 'avg(n)', 'min(note)', 'max(word)'],
  ...['max(wide)', 'min(odd)', 'bool_or(flag)', 'bit_xor(n)', 'sum(span)', 'var_samp(price)', 'covar_pop(x, n)'],
  ...["max(word || 'z')", "min('constant'::text)", 'sum(n * 2 + id)'],
];
const PICKS = ['first_value(note)', 'last_value(word)', 'nth_value(span, 3)', 'nth_value(id, g)', 'last_value(id)'];

function frame(random: Random, unit: string, distances: string[]): string {
  const bound = (place: number): string =>
    ['unbounded', random.pick(distances), 'current', random.pick(distances), 'unbounded'][place] +
    [' preceding', ' preceding', ' row', ' following', ' following'][place];
  const start = random.between(0, 3);
  const exclusion = random.pick(['', '', '', ' exclude current row', ' exclude group', ' exclude ties']);
  return `${unit} between ${bound(start)} and ${bound(random.between(Math.max(start, 1), 4))}${exclusion}`;
}

function aggregates(random: Random): string[] {
  return random.several(3, 3, () => random.pick(AGGREGATES) + random.pick(['', '', ' filter (where n > 5)']));
}

function query(random: Random, calls: string[], window: string): string {
  const condition = random.pick(['true', 'true', 'true', 'true', 'id < 20', 'id = 7', 'id * n = 7919']);
  return `select id, ${calls.map((call) => `${call} over w`)} from t where ${condition}
          window w as (${random.pick(PARTITIONS)} ${window})`;
}

function property(name: string, rounds: number, make: (random: Random) => string): void {
  const scale = Number(process.env.QUOIN_ROUNDS ?? 1);
  test(name, { timeout: 120_000 * scale }, async () => {
    const random = new Random(name);
    for (let round = 0; round < rounds * scale; round++) await agrees(make(random));
  });
}

const key = (random: Random): string => random.pick(KEYS) + random.pick(DIRECTIONS);

describe('random windows agree with PostgreSQL', () => {
  property('ranks', 20, (random) => {
    const calls = ['rank()', 'dense_rank()', 'percent_rank()', 'cume_dist()'];
    return query(random, calls, random.chance(0.9) ? `order by ${random.several(1, 2, () => key(random))}` : '');
  });

  property('numbers and neighbours', 15, (random) => {
    const calls = [
      ...['row_number()', `ntile(${random.pick([1, 4, 7, 1000, 'null'])})`, 'lag(word)', 'lead(span, 2)'],
      ...['lag(note, n, word)', 'lead(n, -1, 0)', 'lag(id, null)', 'lead(price, g, 1)', 'lead(id, 2147483647 - 400)'],
    ];
    return query(random, calls, `order by ${key(random)}, id`);
  });

  property('ROWS frames', 50, (random) => {
    const calls = [...aggregates(random), random.pick(PICKS), "string_agg(word, ',')"];
    return query(random, calls, `order by ${key(random)}, id ${frame(random, 'rows', COUNTS)}`);
  });

  property('GROUPS frames', 40, (random) =>
    query(random, aggregates(random), `order by ${key(random)} ${frame(random, 'groups', COUNTS)}`),
  );

  property('RANGE frames', 60, (random) => {
    const [column, distances] = random.pick(Object.entries(DISTANCES));
    const shown = column === 'big' ? 'big::text' : column;
    const calls = [...aggregates(random), `first_value(${shown})`, `last_value(${shown})`, `nth_value(${shown}, 4)`];
    return query(random, calls, `order by ${column}${random.pick(DIRECTIONS)} ${frame(random, 'range', distances)}`);
  });

  property('default frames', 15, (random) =>
    query(random, aggregates(random), random.chance(0.5) ? `order by ${key(random)}` : ''),
  );
});

test.each([
  `select sum(r), sum(d * n), sum(s % 1000), sum(m) from (
     select n, rank() over w as r, dense_rank() over w as d, sum(id) over w as s, max(id) over (partition by part) as m
     from many window w as (partition by part order by n)) ranked`,
  'select count(*), count(distinct r), max(r), min(c) from (select row_number() over () r, count(*) over () c from many) s',
  `select k, count(*), min(s), max(s), min(c) from (
     select nullif(n % 5, 0) as k, sum(id) over w as s, count(*) filter (where n > 990) over w as c
     from many where id % 3 > 0 window w as (partition by nullif(n % 5, 0))) whole group by k`,
  `select count(*) from (select m.id, avg(m.id) over (partition by t.word, t.odd) as mean from many m join t on t.id = m.n) s
   where id > mean`,
  'select count(*), sum(c) from (select count(*) over () as c, max(n) over (partition by part) as top, n from many) s where n = top',
  'select count(*) from (select distinct n, sum(sqrt(id)) over (order by n) from many) sums',
  'select g, sum(sum(n)) over (order by g), rank() over (order by count(*), g) from t group by g',
  'select id from (select id, row_number() over (partition by word order by id) as r from t) s where r <= 2',
  'select a.id, b.s from t a join (select id, sum(n) over (order by id) as s from t) b on a.n = b.id',
  'select v, rank() over (partition by v order by v), lag(v) over (order by v) from (select word from t union all select note from t) u(v)',
  'select row_number() over (), count(*) over (), lag(1) over (), max(null::integer) over ()',
  'select id, (select max(r) from (select rank() over (order by n) as r from t b where b.g = a.g) s) from t a where id < 9',
  `with recursive r(step, total) as (select 1, 1::bigint union all
     select step + 1, (sum(total + v) over (order by v))::bigint from r, (values (1), (2)) x(v) where step < 4) select * from r`,
  "select sum(v) over (partition by i) from (select i, '1e308'::double precision as v from generate_series(1, 99) s(i)) huge",
  'select id, row_number() over (), lag(id) over () from (select id from t order by note desc, id) sorted',
  'with s as (select id, g from t order by note, id) select id, sum(id) over w, last_value(id) over w from s window w as ()',
])('%s', agrees);

test('queries that differ only in their constants keep their own answers', async () => {
  for (const c of [4, 5, 7, 4]) {
    await agrees(`select id, ntile(${c}) over w, lag(n, ${c}, ${c}) over w, nth_value(id, ${c}) over w,
                    sum(n + ${c}) over (w rows ${c} preceding), string_agg(word, '${c}') over (w rows 2 preceding),
                    count(*) over (order by n range ${c} preceding)
                  from t where id < ${c}0 window w as (order by id)`);
    await agrees(
      `select percentile_disc(0.${c}) within group (order by n), string_agg(word, '${c}' order by id) from t`,
    );
  }
});

test.each([
  'select ntile(0) over () from t',
  'select nth_value(id, 0) over () from t',
  'select sum(id) over (order by id rows -1 preceding) from t',
  "select sum('1e308'::double precision) over (order by id rows 40 preceding) from t",
])('refuses %s', bothRefuse);
