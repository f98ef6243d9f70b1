// The SQL that made the folder `format-2`, and what is asked of it. PostgreSQL's answers are in `format-2.json`.

import { fileURLToPath } from 'node:url';

export const FOLDER = fileURLToPath(new URL('format-2', import.meta.url));
export const ANSWERS = `${FOLDER}.json`;

/** For each column, its type and two values. */
const TYPES: Record<string, readonly [type: string, first: string, second: string]> = {
  written: ['json', '{"b": 1e2,  "a": [1.50], "b": null}', '"Zoë"'],
  document: ['jsonb', '{"b": [1, -2.50, null, true, false, {}, []], "a": {"c": "d\\n😀"}}', '1e40'],
  route: ['jsonpath', 'strict $.a[*] ? (@.b > 1.5 && @.c like_regex "^x" flag "i")', '$.size()'],
  flags: ['boolean[]', '{t,NULL,f}', '{}'],
  smalls: ['smallint[]', '{-32768,32767}', '{NULL}'],
  wholes: ['integer[]', '[-1:1]={-2147483648,NULL,2147483647}', '{1,2,3,4,5,6,7,8,NULL}'],
  bigs: ['bigint[]', '{-9223372036854775808,9223372036854775807}', '{0}'],
  prices: ['decimal(12, 2)[]', '{-0.01,1234567890.12}', '{NULL}'],
  wides: ['decimal(38, 10)[]', '{-9999999999999999999999999999.9999999999}', '{0.0000000001}'],
  numbers: ['numeric[]', '{12.5,9.990,NULL}', '{1e30,0.000000000000000000001}'],
  singles: ['real[]', '{1.5,NaN}', '{}'],
  doubles: ['double precision[]', '{-0,Infinity}', '{0.1}'],
  words: ['text[]', '{"",NULL,"NULL","Zoë 😀"}', '[0:0]={a}'],
  bounded: ['varchar(5)[]', '{abcde,a}', '{}'],
  padded: ['char(3)[]', '{a,abc}', '{NULL}'],
  raws: ['bytea[]', '{"\\\\x00ff","\\\\x"}', '{NULL}'],
  ids: ['uuid[]', '{f47ac10b-58cc-4372-a567-0e02b2c3d479,NULL}', '{}'],
  texts: ['json[]', '{"[1,  2]",null}', '{"null"}'],
  documents: ['jsonb[]', '{"{\\"a\\": 1.0}","[]",NULL}', '{"null"}'],
  days: ['date[]', '{"0044-03-15 BC",infinity}', '{2024-02-29}'],
  times: ['time[]', '{00:00:00.000001,24:00}', '{}'],
  moments: ['timestamp[]', '{"2024-02-29 12:34:56.789012",-infinity}', '{NULL}'],
  zoned: ['timestamptz[]', '{"2024-02-29 12:00+05:30"}', '{infinity}'],
  spans: ['interval[]', '{"1 year 2 months -3 days 04:05:06.7",NULL}', '{"-1 microsecond"}'],
};
const NAMES = Object.keys(TYPES);

function insertTypes(first: number): string {
  const values = (place: 1 | 2): string[] => Object.values(TYPES).map((entry) => `'${entry[place]}'`);
  return `insert into types values (${first}, ${values(1)}), (${first + 1}, ${values(2)}), (${first + 2}, ${NAMES.map(() => 'null')})`;
}

export const CHECKPOINTED = [
  `create table types (n int not null, ${NAMES.map((name) => `${name} ${TYPES[name][0]}`)})`,
  insertTypes(1),
  `create table keyed (tags text[] primary key check (cardinality(tags) < 3), props jsonb unique default '{"a": 1}')`,
  `insert into keyed values ('{a,b}', '{"a": 2}')`,
  // Enough rows for shreds of each type and for a rest. Few documents differ, which keeps the folder small.
  `create table events as select n, jsonb_build_object(
      'page', '/p/' || n % 3, 'device', jsonb_build_object('ok', n % 2 = 0), 'big', n % 2 + 5000000000, 'price', n % 3 * 1.25,
      'ms', case when n % 12 = 0 then '"slow"' else to_jsonb(n % 4) end) as props
    from generate_series(1, 8400) n`,
  'delete from events where n % 100 = 0',
  // Enough distinct and repetitive text to be stored as phrases.
  `create table notes as select n, case when n % 50 > 0 then n || repeat(' the quick brown fox jumps over the lazy dog', 4 + n % 3) end as note
    from generate_series(1, 1400) n`,
];

export const LOGGED = [
  insertTypes(4),
  'delete from types where n = 3',
  `update types set wholes[0] = 7, document['a']['e'] = '[1]' where n = 1`,
  `insert into keyed (tags) values ('{}')`,
  `insert into events values (-1, '{"page": 5, "ms": 1.5, "device": []}'), (-2, null)`,
  `update events set props = props - 'page' where n = 7; delete from events where n = 8`,
  `update notes set note = 'short' where n = 2; delete from notes where n = 3`,
];

/** In order. Some write, to show that the rules are in force. */
export const QUESTIONS = [
  ...NAMES.map((name) => `select ${name}::text from types order by n`),
  `select wholes[0], array_lower(words, 1), document #>> '{a,c}', written ->> 'a' from types order by n`,
  `select '{"a": [{"b": 2, "c": "X"}]}'::jsonb @? route from types order by n`,
  `select md5(string_agg(concat(n, props), ',' order by n)) from events`,
  `select props ->> 'page', props ->> 'ms', count(*), sum((props ->> 'big')::bigint)::text, sum((props ->> 'price')::numeric)::text,
    count(*) filter (where props @> '{"device": {"ok": true}}') from events group by 1, 2 order by 1, 2`,
  `select count(note), count(*) filter (where note like '%7 the%'), md5(string_agg(concat(n, note), ',' order by n)) from notes`,
  'select * from notes where n in (2, 3, 700, 701) order by n',
  `insert into keyed values ('{a,b}', null)`,
  `insert into keyed values ('{c}', '{"a": 1.0}')`,
  `insert into keyed values ('{c,d,e}', null)`,
  `insert into types (n, bounded) values (7, '{abcdef}')`,
  'select * from keyed order by tags',
];
