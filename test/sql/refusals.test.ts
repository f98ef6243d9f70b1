import { describe, expect, test } from 'vitest';
import { FUNCTIONS } from '../../engine/execution/function-catalog.ts';
import { bindStatement } from '../../planner/bind/statement.ts';
import { PlanContext } from '../../planner/context.ts';
import { parseSql, parseTypeName } from '../../planner/parse/parse.ts';
import { RelationIndex } from '../../planner/relation-index.ts';
import { bindSql, inputsOf, madeUpTable } from '../support/planning.ts';
import { QUERIES, WRITES } from './queries.ts';

const tables = [
  madeUpTable('emp', 7, {
    id: 'int',
    dept: 'int',
    name: 'text',
    pay: 'decimal(8,2)',
    score: 'float8',
    hired: 'date',
    ok: 'boolean',
  }),
  madeUpTable('dept', 4, { dept: 'bigint', title: 'text', budget: 'decimal(12,3)' }),
  madeUpTable('nothing', 0, { a: 'int', b: 'text' }),
  madeUpTable('edge', 5, { src: 'int', dst: 'int' }),
];
const views = [bindSql('create view paid (who, amount) as select name, pay from emp', tables).statement.view];

function failureOf(step: () => unknown) {
  try {
    step();
  } catch (error) {
    return error;
  }
}

const errorOf = (sql: string, parameters: unknown[] = []) =>
  failureOf(() => bindSql(sql, tables, { parameters, views }));

const REFUSED = {
  SYNTAX: [
    'select from where',
    "select 'open",
    'select 1\0',
    'select *',
    'select name from emp group by dept',
    'select id, count(*) from emp',
    'select (select e.id) from emp e group by dept',
    'select rank() over (order by id) from emp group by dept',
    'select id from emp where count(*) > 1',
    'select 1 from emp e where exists (select 1 from dept having max(e.id) > 1)',
    'select sum(count(*)) from emp',
    'select count(*) from emp group by 1',
    'select sum(rank() over ()) from emp',
    'select 1 from emp where rank() over () = 1',
    'select rank() from emp',
    'select abs(id) over () from emp',
    'select abs(distinct id) from emp',
    'select count() from emp',
    'select grouping(id) from emp group by dept',
    'select distinct id from emp order by dept',
    'select distinct on (dept) id from emp order by id',
    "select id from emp order by 'a'",
    'select (select 1, 2)',
    'select 1 union select 1, 2',
    'values (1), (1, 2)',
    'select * from edge e (a, b, c)',
    'select * from emp e full join lateral (select e.id) x on true',
    'with recursive r as (select * from r) select 1',
    'with recursive r (n) as (select 1 union select a.n from r a, r b) select 1',
    'select sum(id) over (order by id, dept range 1 preceding) from emp',
    'insert into edge values (1, 2, 3)',
    'insert into edge (src, dst) values (1)',
    'update edge set src = 1, src = 2',
  ],
  NAME: [
    'create table t (a text collate "de_DE")',
    'select nope from emp',
    'select "ID" from emp',
    'select dept from emp, dept',
    'select emp.id from emp e',
    'select 1 from emp, emp',
    'select 1 from emp e, (select e.id) x',
    'select 1 from emp e, dept d join edge on e.id = src',
    'select 1 from emp join dept using (id)',
    'select 1 from other.emp',
    'select id as a, dept as a from emp order by a',
    'select id from emp order by 2',
    'select nope(1)',
    "select text_item('\\\\xffffffff', 9)",
    'select 1::nope',
    'select rank() over w from emp',
    'with a as (select * from b), b as (select 1) select 1',
    'with a as (select 1), a as (select 2) select 1',
    'with unused as (select nope) select 1',
    'create table EMP (a int)',
    'create table t (a int, A int)',
    'create table t (a int, primary key (b))',
    'create table t as select 1, 2',
    'create view paid as select 1',
    'create or replace view emp as select 1',
    'create or replace view paid as select * from paid',
    'drop table paid',
    'drop view missing',
    'alter table emp rename to dept',
    'alter table emp rename id to NAME',
    'insert into edge (src, src) values (1, 2)',
  ],
  TYPE: [
    'select id + name from emp',
    'select id = name from emp',
    'select id in (name, name) from emp',
    'select 1 from emp where id',
    'select sum(name) from emp',
    'select lower(id) from emp',
    'select case when ok then id else name end from emp',
    'select id from emp union select hired from emp',
    'select hired::int from emp',
    'select (1, 2) = (1, 2, 3)',
    'select 1 = any(id) from emp',
    'select generate_series(1, 2, true)',
    'insert into edge select name from emp',
  ],
  DATA: [
    "select id = 'x' from emp",
    "select date '2021-02-29'",
    'select 1 limit -1',
    "select 1 = any('{1,')",
    'select sum(id) over (order by id range -1 preceding) from emp',
  ],
  INPUT: ['select $1'],
  UNSUPPORTED: [
    'select count(*) from emp for update',
    'select * from emp tablesample system (10) repeatable (1)',
    'select * from a.b.c',
    'select * from information_schema.routines',
    'select id from emp order by id using <=',
    'select sum(id) over (rows (select 1) preceding) from emp',
    "select b'01'",
    "select '1'::money",
    'select 1::decimal(50,2)',
    'select * from pg_tables',
    'select current_user',
    'select round(v => 1)',
    'select name <-> name from emp',
    'select count(distinct id) over () from emp',
    'with recursive r (n) as (select 1 union all select n from r) cycle n set seen using path select 1',
    'with recursive r (n) as (select 1 union all select n from r) search depth first by n set o select 1',
    'insert into paid values (null)',
    'delete from edge where current of c',
    'create table t (a int generated always as (1) stored)',
    'create table t (a int[][])',
    'create table t (like emp)',
    'create table t (a int) inherits (emp)',
    'create table t (a int) partition by range (a)',
    'create table t (a int) with (fillfactor = 50)',
    'create temp table t (a int) on commit drop',
    'create materialized view m as select 1',
    'create view v as select $1',
    'create view v as select 1 with check option',
    'alter table emp owner to ann',
    'alter table paid add column b int',
    'alter table nothing drop a, drop b',
    'drop schema public',
    'explain (verbose) select 1',
    'explain analyze delete from emp',
    'begin',
    "set timezone = 'UTC'",
    "copy emp to 'emp.csv'",
  ],
};

describe.each(Object.entries(REFUSED))('%s', (code, statements) => {
  test.each(statements)('%s', (sql) => {
    expect(errorOf(sql)).toMatchObject({ code, message: expect.stringMatching(/\nLINE 1: .*\n *\^$/) });
  });
});

test.each([
  ['select 1 limit $1', 1.5, 'DATA'],
  ['select 1 from emp where id = $1', 1.5, 'DATA'],
  ['insert into edge values ($1)', 1.5, 'DATA'],
  ['select substring(name, $1, 1) from emp', 1.5, 'DATA'],
  ['select 1 from emp where id in ($1)', [1, 2], 'TYPE'],
  ['select 1 from emp where id = $1', new Date(0), 'TYPE'],
  ['select $1', undefined, 'INPUT'],
  ['select $1', new Date(Number.NaN), 'INPUT'],
  ['select $1', { a: 1 }, 'INPUT'],
])('%s refuses %s', (sql, value, code) => {
  expect(errorOf(sql, [value])).toMatchObject({ code });
});

describe('messages', () => {
  test('show the line, a caret and a near name', () => {
    expect(errorOf("select 'é',\n  id, nmae\nfrom emp").message).toBe(
      'There is no column "nmae". Did you mean "name"?\nLINE 2:   id, nmae\n              ^',
    );
    expect(errorOf('select * from depts').message).toContain('Did you mean "dept"?');
    expect(errorOf('select cuont(*) from emp').message).toContain('Did you mean "count"?');
  });

  test('place the caret by what a terminal shows', () => {
    expect(errorOf("select '😀é' from from").message).toMatch(/\nLINE 1: select '😀é' from from\n {26}\^$/u);
  });

  test('show only the nearby part of a long line', () => {
    const { message } = errorOf(`select ${'1, '.repeat(1000)}nope, ${'1, '.repeat(1000)}1`);
    const [, line, caret] = message.split('\n');
    expect(line.length).toBeLessThan(140);
    expect(line.slice(caret.length - 1)).toMatch(/^nope/);
  });
});

test('a type name is only a type name', () => {
  expect(parseTypeName('Numeric(12, 2)')).toEqual({ kind: 'decimal', precision: 12, scale: 2 });
  expect(parseTypeName('timestamp with time zone')).toEqual({ kind: 'timestamptz' });
  for (const text of ['', 'integr', 'int), (1', 'int from t']) {
    expect(failureOf(() => parseTypeName(text))).toMatchObject({ code: 'INPUT' });
  }
});

/** Every object of a parse tree that has fields of its own, as opposed to a wrapper, a list or a bare value. */
function* nodesOf(tree: object, field = ''): Generator<Record<string, unknown>> {
  if (/^(String|Integer|A_Star|[ifs]val|boolval)$/.test(field)) return;
  const keys = Object.keys(tree);
  const isWrapper =
    Array.isArray(tree) || field === 'List' || (!/^[A-Z]/.test(field) && keys.every((key) => /^[A-Z]/.test(key)));
  if (!isWrapper) yield tree as Record<string, unknown>;
  for (const [key, value] of Object.entries(tree)) if (typeof value === 'object') yield* nodesOf(value, key);
}

test('a field that the binder does not know is refused, in any node of any statement', () => {
  const evaluator = { fold: (exprs) => exprs.map(() => null), trySample: () => undefined };
  const statements = [...Object.values(QUERIES).flat(), ...WRITES.map(([write]) => write), 'explain analyze select 1'];
  // CREATE INDEX passes over its options by design, as does IF NOT EXISTS over a table that is there. The parser repeats
  // the row of a SET for each of its columns.
  const read = statements.filter((sql) => !/^create unique index|if not exists emp \(|set \(/.test(sql));
  const ignored: string[] = [];
  let tried = 0;
  for (const sql of read) {
    const parsed = structuredClone(parseSql(sql)[0]);
    const bind = () =>
      bindStatement(
        structuredClone(parsed),
        inputsOf({ own: RelationIndex.of([...tables, ...views]) }, evaluator),
        new PlanContext(FUNCTIONS, evaluator),
      );
    expect(failureOf(bind), sql).toBeUndefined();
    for (const node of nodesOf(parsed.tree)) {
      node.futureClause = true;
      if (failureOf(bind)?.code !== 'UNSUPPORTED') ignored.push(`${Object.keys(node)} in ${sql}`);
      delete node.futureClause;
      tried++;
    }
  }
  expect(ignored).toEqual([]);
  expect(tried).toBeGreaterThan(2000);
});
