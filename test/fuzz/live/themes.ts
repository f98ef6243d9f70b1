/** For each kind of fact that a prepared query may assume: queries that lean on it, and writes that break it. */

import type { Fact } from '../../../dist/planner/scanned-table.js';
import type { Random } from '../random.ts';

/** The SQL of each column in row `i`. So at first `id` is unique, `g` is sorted, and nothing is NULL. */
const ORDINARY = {
  id: 'i',
  k: 'i % 5',
  g: 'i / 3 * 1000003::bigint',
  w: '36028797018963000 + i % 7',
  m: 'i % 40 * 0.25',
  x: 'i % 9 * 1.5',
  s: "'v' || i % 4",
  d: "date '2024-01-01' + i % 30",
};
type Column = keyof typeof ORDINARY;
const COLUMNS = Object.keys(ORDINARY) as Column[];
const DEFINITION = 'id int, k int, g bigint, w bigint, m numeric(12,2), x numeric, s text, d date';

/** The SQL of each kind of value in the document of row `i`. */
const JSON_VALUES = {
  word: "'v' || i % 4",
  digits: '(i % 5)::text',
  small: 'i % 5',
  large: 'i % 3 * 3000000000',
  price: 'i % 6 * 0.50',
  tiny: 'i % 3 * 0.000000001',
  flag: 'i % 3 = 0',
  sparse: 'case when i % 4 = 0 then i % 5 end',
  list: "jsonb_build_array(i % 2, 'v1')",
  object: "jsonb_build_object('s', 'v' || i % 2)",
};

/** `one` has one row, `dim` a few, and `big` up to more than a batch. */
const TABLES = ['big', 'dim', 'one'] as const;
type Table = (typeof TABLES)[number];

/** Makes statements that both engines take. */
export class Writer {
  /** The `i` of each table's next row. */
  private readonly next = { big: 0, dim: 0, one: 0 };
  private nextDocument = 0;

  constructor(
    readonly random: Random,
    readonly bigRows: number,
  ) {}

  setup(): string {
    const tables = [this.replace('big', this.bigRows), this.replace('dim', 4), this.replace('one', 1)];
    // The view has a table of its own, since PostgreSQL lets none be replaced under it.
    const view = 'create table viewed as select id, k, s from dim; create view seen as select id, k, s from viewed';
    const keyed = `create table keyed (a int, b int, constraint pair primary key (a, b));
      insert into keyed select i % 4, i / 4 from generate_series(0, 15) as rows (i)`;
    const docs = `create table docs (id int, doc jsonb); ${this.documents(40, 0)}`;
    return ['drop view if exists seen; drop table if exists viewed, keyed, docs', ...tables, view, keyed, docs].join(
      ';\n',
    );
  }

  table(): Table {
    return this.random.pick(['big', 'big', 'big', 'dim', 'dim', 'one']);
  }

  /** Adds ordinary rows, but for one of the `odd` choices of a column and its SQL. */
  append(table: Table, count: number, odd: Partial<Record<Column, readonly string[]>> = {}): string {
    const changed = this.random.pick(Object.keys(odd));
    const values = COLUMNS.map((name) => (name === changed ? this.random.pick(odd[name] ?? []) : ORDINARY[name]));
    const first = this.next[table];
    this.next[table] += count;
    return `insert into ${table} (${COLUMNS}) select ${values.join(', ')} from generate_series(${first}, ${first + count - 1}) as rows (i)`;
  }

  /** Adds documents whose keys each have, at this chance, another kind of value or none. */
  documents(count: number, drift: number): string {
    const { random } = this;
    const valueLike = (usual: keyof typeof JSON_VALUES): string =>
      JSON_VALUES[random.chance(drift) ? random.pick(Object.keys(JSON_VALUES) as (typeof usual)[]) : usual];
    const members = (usual: Record<string, keyof typeof JSON_VALUES>): string[] =>
      Object.entries(usual).map(([key, kind]) => `'${random.chance(drift / 3) ? `${key}2` : key}', ${valueLike(kind)}`);
    const inner = `jsonb_build_object(${members({ s: 'word', b: 'flag' })})`;
    const all = [
      ...members({ s: 'word', n: 'small', m: 'price' }),
      `'o', ${random.chance(drift / 2) ? valueLike('list') : inner}`,
    ];
    const first = this.nextDocument;
    this.nextDocument += count;
    return `insert into docs select i, case when i % 11 <> 5 then jsonb_build_object(${all}) end
      from generate_series(${first}, ${first + count - 1}) as rows (i)`;
  }

  replace(table: Table, count: number): string {
    this.next[table] = 0;
    return `drop table if exists ${table}; create table ${table} (${DEFINITION}); ${this.append(table, count)}`;
  }

  /** The same rows, with a column of another type, or with the columns in another order. */
  redefine(table: Table): string {
    const retyped = this.random.pick([
      'k::bigint',
      'k::numeric(12,2)',
      'k::numeric',
      'm::numeric(14,3)',
      'm::numeric(13,1)',
      'd::timestamp',
      's::varchar(30)',
    ]);
    const columns = COLUMNS.map((name) => (retyped.startsWith(`${name}:`) ? `${retyped} as ${name}` : name));
    const listed = this.random.chance(0.25) ? this.random.shuffled(columns) : columns;
    return `create table spare as select ${listed.join(', ')} from ${table}; drop table ${table}; alter table spare rename to ${table}`;
  }

  /** The statement by which a scope gets a table of its own under a shared one's name. */
  hide(): string {
    const columns = this.random.pick([COLUMNS, COLUMNS.toReversed()]);
    return `table ${this.random.pick(['dim', 'one'])} as select ${columns} from big where id between 2 and ${this.random.between(2, 9)}`;
  }
}

function swap(rename: (from: string, to: string) => string, a: string, b: string): string {
  return [rename(a, 'spare'), rename(b, a), rename('spare', b)].join('; ');
}

export interface Theme {
  /** Each has one right answer, of few rows however large `big` is. */
  readonly templates: readonly string[];
  readonly writes: readonly ((writer: Writer) => string)[];
}

/** A declared key is part of a table's definition. */
export type Topic = Fact | 'declared-key';

export const THEMES: Readonly<Record<Topic, Theme>> = {
  definition: {
    templates: [
      'select k::text, m::text, d::text from dim',
      'select count(distinct m::text), min(d::text), max(k::text) from big',
      'select * from dim where k >= {small}',
      'select count(*), sum(big.m) from big join dim on big.k = dim.k where dim.d >= {day}',
    ],
    writes: [
      (writer) => writer.redefine(writer.table()),
      (writer) => writer.redefine('dim'),
      (writer) => {
        const table = writer.table();
        return swap((from, to) => `alter table ${table} rename ${from} to ${to}`, 'g', 'w');
      },
    ],
  },
  'declared-key': {
    templates: [
      'select count(*) from (select distinct a, b from keyed) as pairs',
      'select a, b, count(*) from keyed group by a, b',
      'select count(*), sum(dim.k) from dim left join keyed on keyed.a = dim.k and keyed.b = dim.id',
      'select count(*) from dim where (k, id) in (select a, b from keyed)',
    ],
    writes: [
      () => 'alter table keyed drop constraint if exists pair; insert into keyed values (1, 1)',
      () => 'alter table keyed drop constraint if exists pair; update keyed set b = 2 where b = 3',
    ],
  },
  deleted: {
    templates: [
      'select count(*), sum(m), max(s) from big where k <> {integer}',
      'select k, count(*) from big group by k',
      'select count(*), sum(dim.m) from big join dim on big.k = dim.k',
      'select id from big where id < 250 order by id limit {count} offset 50',
    ],
    writes: [
      ({ random }) => `delete from big where id % 17 = ${random.between(1, 9)}`,
      () => 'delete from dim where id = 2',
    ],
  },
  'one-row': {
    templates: [
      'select distinct k from one',
      'select count(*) from dim left join one on true',
      'select k, count(*), sum(m) from one group by k',
      'select id from one order by id desc limit 1',
      'select dim.id from dim where exists (select from one where one.k <= dim.k + {small})',
    ],
    writes: [
      (writer) => writer.append('one', 1, { k: ['0'] }),
      () => 'delete from one',
      (writer) => writer.replace('one', 1),
    ],
  },
  'row-bound': {
    templates: [
      'select sum(w), avg(k) from big',
      'select k, sum(w), sum(w * 4::numeric(1)) from big group by k',
      'select n, count(*) from (select count(*) as n from big group by k / 9) as counts group by n',
      'select count(*), max(n) from (select n from (select row_number() over () as n from big) as numbered group by n) as groups',
      'select max(total) from (select sum(w) over (order by k) as total from big) as running',
    ],
    writes: [(writer) => writer.append('big', Math.ceil(writer.bigRows * 0.6)), (writer) => writer.append('dim', 30)],
  },
  unique: {
    templates: [
      'select count(*) from (select distinct id from big) as ids',
      'select count(*), sum(big.m) from big left join dim on big.k = dim.id',
      'select count(*) from big where k in (select id from dim where id <> {integer})',
      'select s, count(*) from dim group by s',
      'select id, sum(m) from big where id <= {small} group by id',
      'select count(distinct id), count(distinct s) from dim',
    ],
    writes: [
      (writer) => writer.append(writer.table(), 1, { id: ['0', '1', 'i - 1'] }),
      (writer) => writer.append('dim', 1, { s: ["'v1'"] }),
      () => 'update dim set id = 1 where id = 2',
    ],
  },
  'no-nulls': {
    templates: [
      'select count(k), count(s), count(x), count(d), count(m), min(g) from big',
      'select count(*) from big where k not in (select k from dim)',
      'select k, s, count(*) from big where id >= {small} and k < 5 is not false group by k, s order by 1, 2 limit 30',
      'select id, coalesce(k, {small}), m is null, x is null from dim',
      'select count(*) from big join dim on big.k is not distinct from dim.k',
    ],
    writes: [
      (writer) => writer.append(writer.table(), 1, { [writer.random.pick(COLUMNS)]: ['null'] }),
      (writer) => writer.append(writer.table(), 1, { k: ['null'] }),
      (writer) => `update ${writer.table()} set ${writer.random.pick(COLUMNS)} = null where id = 1`,
    ],
  },
  sorted: {
    templates: [
      'select count(*), max(n) from (select count(*) as n from big group by g) as groups',
      'select g, sum(m) from big where id <> {integer} group by g order by g limit 5',
      'select count(distinct g) from big',
      'select count(*), sum(big.k) from big join dim on big.id = dim.id',
      'select id from big where id < 250 order by id desc limit {count}',
    ],
    writes: [
      (writer) => writer.append('big', 1, { g: ['0', '1000003'] }),
      (writer) => writer.append('big', 20, { id: ['i % 3 * 2', 'i % 2 * 150'] }),
      () => 'update big set g = 0 where id = 50',
    ],
  },
  range: {
    templates: [
      'select k, count(*) from big group by k',
      'select sum(k::bigint * k), max(m * m), min(d), max(d), sum(g) from big',
      'select count(*) from big where k > {number} or m < {number}',
      'select count(*), sum(dim.m) from big join dim on big.k = dim.k',
      'select k, d from big order by k desc, d limit 3',
      'select d, count(*) from big where d >= {day} group by d',
      // An infinite date has no year that `extract` could give as a DECIMAL.
      "select date_part('year', d), extract(month from d), count(*) from big group by 1, 2",
    ],
    writes: [
      (writer) => writer.append(writer.table(), 1, { k: ['-1', '8', '9', '100', '-100'] }),
      (writer) =>
        writer.append(writer.table(), 1, {
          m: ['-0.01', '300', '9999999999.99'],
          d: ["date '2024-06-01'", "date '1900-01-01'", "date 'infinity'"],
          g: ['-1', '9223372036854775807'],
        }),
    ],
  },
  scales: {
    templates: [
      'select sum(x)::text, avg(x), max(x) from big',
      'select x::text, count(*) from big group by 1',
      'select x, count(*) from big where x >= {number} group by x',
      'select (x * {factor})::text, (x + m)::text from dim',
      'select count(*) from big join dim on big.x = dim.x',
    ],
    writes: [
      (writer) => writer.append(writer.table(), 1, { x: ['3', '1.50', '0.125', '1e-20', '1e25', '7.5'] }),
      (writer) => `update ${writer.table()} set x = ${writer.random.pick(['x * 0.1', 'round(x)', 'trim_scale(x)'])}`,
    ],
  },
  encoding: {
    templates: [
      'select sum(id), max(id) from big',
      'select count(*) from big where id < {integer}',
      'select sum(m), min(k), max(s) from big where k <> {integer}',
    ],
    writes: [
      (writer) => writer.replace('big', writer.random.pick([100, 120, 200])),
      (writer) => writer.append(writer.table(), 1, { k: ['128', '40000', '-2147483648'], m: ['400', '30000000'] }),
      () => 'delete from big where id > 100 or k > 5',
    ],
  },
  dictionary: {
    templates: [
      'select s, count(*) from big group by s order by s limit 12',
      'select count(*) from big where s = {text} or s like {pattern}',
      'select count(*), min(s), max(s) from big where s in ({text}, {text}) or s > {text}',
      'select upper(s), sum(k) from big where s <> {text} group by 1 order by 1 limit 12',
      'select s from big order by s desc limit 3',
      'select count(*), count(distinct big.s) from big join dim on big.s = dim.s',
      'select count(*) from dim a join dim b on a.s = b.s where a.id <= b.id',
    ],
    writes: [
      (writer) => writer.append(writer.table(), 1, { s: ["'new'", "''", "'é'", "'v7'", "'a rather long value'"] }),
      (writer) => writer.append('big', writer.random.pick([5, 130, 280]), { s: ["'w' || i"] }),
      (writer) => `update ${writer.table()} set s = 'new' where s = 'v0'`,
    ],
  },
  shreds: {
    templates: [
      "select doc ->> 's', doc -> 'o' ->> 'b', count(*) from docs group by 1, 2",
      "select doc ->> 'n', doc ->> 'm', doc ->> 'n2', count(doc #>> '{o,s}') from docs group by 1, 2, 3",
      "select count(*) from docs where doc ->> 's' = {text} or doc -> 'o' ->> 's' is null",
      "select sum((doc ->> 'n')::numeric)::text, max((doc -> 'n')::float8) from docs where jsonb_typeof(doc -> 'n') = 'number'",
      "select sum((doc -> 'm')::bigint)::text from docs where jsonb_typeof(doc -> 'm') = 'number' and id > {small}",
      `select count(*) from docs where doc @> '{"s": "v1", "o": {"b": true} }' or doc @> '{"n": 2}'`,
      `select count(*) filter (where doc @> '{"m": 1}'), count(*) filter (where doc -> 'o' @> '{"s": "v1"}') from docs`,
      "select dim.id, count(doc ->> 'n') from dim left join docs on doc ->> 's' = dim.s group by 1",
    ],
    writes: [
      (writer) => writer.documents(writer.random.pick([1, 2, 10, 30]), 0.5),
      (writer) => `delete from docs where id % 8 <> 0; ${writer.documents(30, 0.7)}`,
      (writer) =>
        `update docs set doc = doc || jsonb_build_object('n', doc -> 's') where id % 9 = ${writer.random.between(0, 8)}`,
    ],
  },
  names: {
    templates: [
      'select * from seen where id >= {small}',
      'select count(*), sum(seen.k) from dim join seen using (id)',
      'select id, k, s from dim',
      'select id, s from one union all select id, s from public.one',
    ],
    writes: [
      ({ random }) =>
        `create or replace view seen as select id, k + ${random.between(1, 9)} as k, s from viewed where id <> ${random.between(0, 3)}`,
      ({ random }) => `insert into viewed values (${random.between(0, 9)}, null, 'new')`,
      () => swap((from, to) => `alter table ${from} rename to ${to}`, 'dim', 'one'),
      () => 'drop table one',
    ],
  },
  parameters: {
    templates: [
      'select id from big where id < 250 order by id limit {count} offset {count}',
      'select count(*) from big where k in ({integer}, {integer}, 3) and id not in ({integer}, {same})',
      'select count(*) from big where k = any({integers}) or s <> all({texts})',
      'select count(*) from big where s like {pattern} or s ilike {pattern} or s ~ {regex}',
      'select count(*) from big where id between {small} + 1 and {small} * 2 + 10',
      'select count(*) from big where k::numeric(12,1) >= {number} and id::bigint < {number}',
      'select count(*) from big where k::numeric = {number} or m <= {number} or x > {number}',
      'select count(*) from big where d::timestamp < {moment} or d::timestamp = {moment}',
      'select count(*) from big where d >= {day}::date - {span}::interval',
      'select date_trunc({unit}, d::timestamp), count(*) from big group by 1',
      'select sum(m * {factor})::text, sum(k * {factor})::text from big',
      'select k + {small}, count(*) from big group by k + {same}',
      'select id, case when {flag} then k else {small} end, s || {text} from dim where {flag} or k > {number}',
      'select round(m, {small}::int % 4)::text, substr(s, {small}), lag(k, {small}) over (order by id, k) from dim where id = k',
      'select count(*) from big where (k = {integer} and s = {text}) or (k = {integer} and s = {text})',
      'select id, sum(k) over (order by id rows between {count} preceding and {count} following) from dim where id = k',
      'select id, count(*) over (order by id range between {count}::int preceding and current row) from dim',
      'select id, ntile({small}::int + 2) over w, lead(k, 1, {small}::int) over w from dim where id = k window w as (order by id)',
      'select percentile_disc({share}::float8) within group (order by k), count({small}::int), max({text}::text) from big',
      'select to_char(d, {format}), d::timestamp at time zone {zone}, split_part(s, {text}, 1) from dim',
      "select regexp_replace(s, {regex}, {text}), replace(s, {text}, '-'), s between {text} and {text} from dim",
      'select jsonb_build_object(s, k) ->> {text}::text, lpad(s, {count}::int, {text}), nullif(k, {small}) from dim',
      'select id, (select count(*) + {small} from big where big.k = dim.k and m > {number}) from dim',
      'select k from dim where k < {small} union select {small}::int union all select k from one where k <> {small}',
      'with recursive up (n) as (select {small}::int union all select n + 40 from up where n < {small}) select n from up',
      'select k / {small}::int, m % {factor}, k::float8 * {factor} from dim where 10 / {small}::int > 0',
      'select count(*), sum(i) from generate_series({small}::int, {small}::int) as series (i)',
      'select string_agg(s, {text} order by s), count(*) filter (where k < {number}) from dim',
      // The last row keeps `s` a TEXT when both its parameters are NULL.
      "select * from (values ({small}::int, {text}), (1, {text}), (2, 'v1')) as pairs (k, s) where k <> {integer}",
    ],
    writes: [(writer) => writer.append(writer.table(), 1)],
  },
};
