/**
 * The functions and operators that the fuzzer applies, by result type. `{int}` stands for an operand of that type,
 * and a pair gives Quoin's spelling and then PostgreSQL's, where `$0` is the first operand.
 */

import type { Type } from './tables.ts';

export type Operation = string | readonly [quoin: string, postgres: string];
type ByType = Readonly<Record<Type, readonly Operation[]>>;

/** None of these can fail, so they may go anywhere, whatever order an engine evaluates things in. */
export const SCALARS: ByType = {
  int: [
    '({int} + {int})',
    '({int} - {int})',
    '({int} + 1)',
    '(- {int})',
    '(({int} % 9) * ({int} % 9))',
    '({int} / 2)',
    '({int} / nullif({int}, 0))',
    '({int} % 3)',
    '({int} & {int})',
    'abs({int})',
    '({bigint} % 5)::int',
    '{decimal}::int',
    '{boolean}::int',
    'length({text})',
    'octet_length({text})',
    'strpos({text}, {text})',
    '(({date} - {date}) % 100)',
    'extract(month from {date})::int',
    'extract(dow from {date})::int',
    'extract(week from {timestamp})::int',
    'extract(hour from {timestamp})::int',
  ],
  bigint: ['{int}::bigint', '({bigint} / 3)', '({bigint} % 4294967296)', '({int} * 3000000000)', '({bigint} >> 3)'],
  decimal: [
    '({decimal} + {decimal})',
    '({decimal} - {int})',
    '({decimal} * ({int} % 5))',
    'round({decimal} * 0.37, 2)',
    '({decimal} % 1.5)',
    '{int}::numeric(12,2)',
    'round({decimal}, 1)',
    'trunc({decimal})',
    'ceil({decimal})',
    'abs({decimal})',
  ],
  double: [
    '({double} + {double})',
    '({double} - {int})',
    '({double} * 2)',
    '(- {double})',
    '{int}::float8',
    'floor({double})',
    'abs({double})',
  ],
  text: [
    '({text} || {text})',
    'concat({text}, {int})',
    "concat_ws('-', {text}, {text})",
    '{int}::text',
    '{bigint}::text',
    '{date}::text',
    '{timestamp}::text',
    'substring({text} from {int} for 2)',
    'left({text}, {int})',
    'right({text}, {int})',
    'trim({text})',
    'rtrim({text}, {text})',
    "replace({text}, 'a', {text})",
    "split_part({text}, ' ', 2)",
    'reverse({text})',
    "lpad({text}, {int} % 20, 'xé')",
    'md5({text})',
    "to_char({timestamp}, 'YYYY-MM-DD HH24')",
    "regexp_replace({text}, '[aeiou]+', '_', 'g')",
    '(to_jsonb({text}) ->> 0)',
  ],
  boolean: [
    "({text} like 'a%')",
    "({text} like '%a%l%')",
    "({text} not like '_')",
    "({text} ilike '%B')",
    "({text} ~ '^a.*e$')",
    'starts_with({text}, {text})',
    '({boolean} is true)',
    '({boolean} is not false)',
    '({int} < {decimal})',
    '({int} = {decimal})',
    '({int} = {bigint})',
    '({int} >= {double})',
    '({bigint} > {decimal})',
    '({decimal} <= 1.505)',
    '({int} > 1.5)',
    '({int} in (1, 2.0, 2.5))',
    '({date} < {timestamp})',
    '({date} = {timestamp})',
    '(({int}, {text}) < ({int}, {text}))',
    '(({int}, {int}) = ({int}, {int}))',
    '({int} = any (array[1, 2, 5]))',
  ],
  date: ['({date} + {int} % 400)', '{timestamp}::date', "date_trunc('month', {timestamp})::date"],
  timestamp: [
    '{date}::timestamp',
    "({date} + interval '1 month')",
    "({timestamp} - interval '1 year 36 hours')",
    "({timestamp} + ({int} % 50) * interval '90 minutes')",
    "date_trunc('week', {timestamp})",
    "date_bin('15 minutes', {timestamp}, timestamp '2001-01-01')",
  ],
};

/** These may fail or round, so they go only in the outermost select list, which both engines evaluate alike. */
export const FINAL_SCALARS: readonly Operation[] = [
  '({int} / {int})',
  '({int} % {int})',
  '({bigint} + {bigint})',
  '({bigint} * {int})',
  '({bigint} * {decimal})',
  '{bigint}::int',
  '{double}::int',
  '({double} * {double})',
  '({double} / {double})',
  'sqrt(abs({double}))',
  '({timestamp} - {timestamp})',
  ['({decimal} / {decimal})', '($0::float8 / $1::float8)'],
];

/** `@` is where DISTINCT may go, and `#` where FILTER and OVER do. */
export const AGGREGATES: ByType = {
  int: [
    'count(*)#::int',
    'count(*)#::int',
    'count(@{int})#::int',
    'count(@{text})#::int',
    'count(@{double})#::int',
    'sum(@{int})#::int',
    'min(@{int})#',
    'max({int})#',
  ],
  bigint: [
    'count(*)#',
    'count(@{date})#',
    'sum(@{int})#',
    'min({bigint})#',
    'max({bigint})#',
    '(sum(@{bigint})# % 1000)::bigint',
  ],
  decimal: ['sum(@{decimal})#', 'min({decimal})#', 'max({decimal})#'],
  double: [
    'sum(@{double})#',
    'min({double})#',
    'max({double})#',
    ['(floor(avg(@{int})# * 4) / 4)', '(floor(avg(@$0::float8)# * 4) / 4)'],
  ],
  text: ['min({text})#', 'max({text})#'],
  boolean: ['bool_and({boolean})#', 'bool_or({boolean})#'],
  date: ['min({date})#', 'max({date})#'],
  timestamp: ['min({timestamp})#', 'max({timestamp})#'],
};

/** Aggregates that take no OVER. */
export const ORDERED_AGGREGATES: Partial<ByType> = {
  int: ['percentile_disc(0.5) within group (order by {int})#', 'mode() within group (order by {int})#'],
  double: ['percentile_cont(0.5) within group (order by {int})#'],
  text: ["string_agg(@{text}, ',' order by $0)#", 'percentile_disc(0.3) within group (order by {text} desc)#'],
};

export const FINAL_AGGREGATES: readonly Operation[] = [
  'sum(@{bigint})#',
  ['avg(@{decimal})#', 'avg(@$0)#::float8'],
  ['stddev_samp({int})#', 'stddev_samp($0)#::float8'],
  ['var_pop({decimal})#', 'var_pop($0)#::float8'],
  'covar_pop({int}, {int})#',
];
