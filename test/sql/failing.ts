/** Statements that fail in PostgreSQL too, over the fixture's tables. */

const select = (expressions: string): string[] =>
  expressions
    .trim()
    .split(/\s*\n\s*/)
    .map((text) => `select ${text}`);

/** Found before anything runs, most of them at a place in the text. */
export const FAILING_TO_BIND: readonly string[] = [
  ...select(`
    from where
    'open
    '😀é' from from
    '😀é', nope from emp
    1 +
    *
    name from emp group by dept
    id, count(*) from emp
    1 + abs(id) from emp group by dept
    1 from emp group by dept having 1 < id
    (select e.id) from emp e group by dept
    id from emp where count(*) > 1
    sum(count(*)) from emp
    count(*) from emp group by 1
    sum(rank() over ()) from emp
    1 from emp where rank() over () = 1
    rank() from emp
    abs(id) over () from emp
    abs(distinct id) from emp
    count() from emp
    mode(id) from emp
    grouping(id) from emp group by dept
    1 from emp where grouping(id) = 0
    distinct id from emp order by dept
    distinct on (dept) id from emp order by id
    string_agg(distinct name, ',' order by id) from emp
    id from emp order by 'a'
    (select 1, 2)
    1 in (select 1, 2)
    1 union select 1, 2
    * from edge e (a, b, c)
    sum(id) over (order by id, dept range 1 preceding) from emp
    sum(id) over (groups 1 preceding) from emp
    sum(id) over (rows unbounded following) from emp
    sum(id) over (w order by id) from emp window w as (order by id)
    1 from emp window w as (), w as ()
    rank() over w from emp
    1 from emp where generate_series(1, 2) = 1
    nope from emp
    e.nope from emp e
    dept from emp, dept
    emp.id from emp e
    x.* from emp
    1 from nope
    1 from emp, emp
    1 from emp e, (select e.id) x
    1 from emp join dept using (id)
    1 from emp join dept using (dept, dept)
    1 from (emp cross join dept) join dept d using (dept)
    1 from other.emp
    id as a, dept as a from emp order by a
    id from emp order by 2
    nope(1)
    1::nope
    1::int4(3)
    1::numeric(0)
    id + name from emp
    id = name from emp
    + name from emp
    id in (name, name) from emp
    1 from emp where id
    ok and id from emp
    sum(name) from emp
    lower(id) from emp
    id from emp union select hired from emp
    hired::int from emp
    (1, 2) = (1, 2, 3)
    1 = any(id) from emp
    1 = any('{1,')
    generate_series(1, 2, true)
    id collate "C" from emp
    1 limit true
    make_interval(nope => 1)
    jsonb_agg(1, 2)
    id = 'x' from emp
    'x'::int
    '3000000000'::int
    'x'::boolean
    'x'::uuid
    '{'::jsonb
    date '2021-02-29'
    date 'x'
    time '25:00'
    interval 'x'
    1 limit -1
    1 offset -1
    1 from emp tablesample bernoulli (200)
    sum(id) over (order by id range -1 preceding) from emp
    sum(id) over (rows null preceding) from emp`),
  'values (1), (1, 2)',
  'with recursive r (n) as (select 1 union select a.n from r a, r b) select 1',
  'with a as (select 1), a as (select 2) select 1',
  'insert into nope values (1)',
  'insert into edge values (1, 2, 3)',
  'insert into edge (src, dst) values (1)',
  'insert into edge (src, src) values (1, 2)',
  'insert into edge (nope) values (1)',
  'insert into edge values (true)',
  "insert into edge values ('x')",
  'update edge set src = 1, src = 2',
  'update edge set nope = 1',
  'update edge set (src, dst) = (1, 2, 3)',
  'create table emp (a int)',
  'create table t (a int, a int)',
  'create table t (a nope)',
  'create table t (a int, primary key (b))',
  'create table other.t (a int)',
  'create temp table public.t (a int)',
  'create view paid as select 1',
  'create view v (a, b) as select 1',
  'drop table paid',
  'drop view nope',
  'alter view emp rename to e',
  'alter table emp rename to dept',
  'alter table emp rename id to name',
  'alter table emp rename nope to x',
  'select 1;\nselect é from emp',
];

/** Quoin points at another part of the same construct. */
export const FAILING_NEARBY: readonly string[] = [
  'select * from emp e full join lateral (select e.id) x on true',
  'select sum(id) over (order by name range 1 preceding) from emp',
  'select case when ok then id else name end from emp',
  'select coalesce(id, hired) from emp',
  'with recursive r as (select * from r) select 1',
];

/** Raised by kernels and by the functions that they call. Every operand comes from a row, so none is folded. */
export const FAILING_TO_RUN: readonly string[] = [
  ...select(`
    1 / (id - id)
    id % (id - id)
    pay / (id - id)
    pay % (id - id)
    score / (id - id)
    id * interval '1 day' / (id - id)
    div(pay, id - id)
    id::bytea::uuid
    unistr(chr(92) || id)
    id + 2147483647
    id * 9223372036854775807
    (id * 100000)::smallint
    (pay * 1000)::decimal(4,2)
    score * 1e308::float8
    (score * 1e30)::int
    exp(score * 1000)
    sqrt(score)
    ln(score)
    log(id - id, 2.0)
    power(score, -1)
    power(score, 0.5)
    asin(score)
    factorial(-id)
    width_bucket(score, 1, 1, 1)
    width_bucket(pay, 1, 2, 0)
    random(id, 0)
    name::int
    name::float8
    name::numeric
    name::boolean
    name::uuid
    name::jsonb
    name::date
    name::timestamp
    name::interval
    (id || '0000000000')::int
    ('2021-02-3' || id)::date
    hired + id * 306000000 + 9000000
    hired + id * interval '100000 years'
    id * interval '100000000 years'
    make_date(2020, 13, id)
    make_time(25, id, 0)
    to_date(name, 'YYYY')
    date_trunc(name, hired)
    hired::timestamp at time zone name
    substr(name, 1, -id)
    split_part(name, ',', id - id)
    chr(id - id)
    repeat(name, 2000000000)
    name like 'a' escape name
    name like 'a\\'
    name ~ (name || '(')
    regexp_replace(name, 'a', 'b', name || 'z')
    regexp_count(name, 'a', -id)
    format(name || '%s')
    decode(name, 'nope')
    decode(name, 'hex')
    get_byte(name::bytea, 9)
    convert_from(decode('f' || id, 'hex'), 'UTF8')
    to_jsonb(name)::int
    jsonb_array_length(to_jsonb(id))
    jsonb_array_elements(to_jsonb(id))
    jsonb_build_object(name, 1)
    to_jsonb(id) - 'a'
    (select src from edge where src > id)
    percentile_cont(2) within group (order by id)
    ntile(id - id) over ()
    nth_value(id, id - id) over ()`).map((query) => `${query} from emp`),
  'insert into emp (id) select dept from emp',
  'update emp set id = null',
  'update emp set pay = pay * 100000',
];
