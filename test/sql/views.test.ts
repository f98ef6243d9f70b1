import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { hooksOf } from '../../dist/api/hooks.js';
import { Database } from '../../dist/api/index.js';
import { codeOf, scalar, useDatabase } from '../api/support.ts';
import { bindSql, madeUpTable } from '../support/planning.ts';
import { Postgres, rowDifference } from '../support/postgres.ts';

const SETUP = `
  create table t (k int, a int, b int); insert into t values (1, 10, 100), (2, 20, 200), (3, null, 300);
  create table u (k int, c int); insert into u values (1, 7), (2, 20), (4, 9);`;

const VIEWS = [
  'select a, b from t',
  'select * from t',
  'select t.*, c from t left join u on u.k = t.k',
  'select * from (select * from (table t) x) y where a > 10',
  'select * from t natural join u',
  'select * from t full join u using (k)',
  'select to_jsonb(t) as doc from t',
  'select count(u.*) as n, jsonb_agg(u order by t.k) as docs from t left join u using (k)',
  'select k from t where exists (select from u where c = a)',
  'select c, (select max(b) from t where a = c) from u',
  'select * from t x (p, q)',
  'with w as (select * from t) select * from w union all select k, c, c from u',
  'with t as (select 5 as a) select t.a, z.b from t, public.t z',
  'select a as c, sum(b) from t group by c',
  'select * from inner_view natural join u',
];

const RENAMES = [
  'alter table t rename a to x; alter table t rename b to a; alter table t rename x to b',
  'alter table t rename k to id; alter table u rename c to a; alter table t rename b to c',
  'alter table t rename to s; alter table s rename a to z; alter table u rename to w',
  'alter table t rename to s; alter table s rename a to z; alter table s rename to t',
  'alter view inner_view rename k to c; alter view inner_view rename to other',
];

const the = useDatabase({ workers: 0 });
let postgres: Postgres;
let db: Database;
beforeAll(async () => {
  postgres = await Postgres.open();
});
afterAll(() => postgres.close());
beforeEach(async () => {
  db = await the.db.scope();
  await postgres.run('begin');
  await runOnBoth(`${SETUP} create view inner_view as select k, b from t`);
});
afterEach(() => Promise.all([db.close(), postgres.run('rollback')]));

const runOnBoth = (sql: string) => Promise.all([db.query(sql), postgres.run(sql)]);
const rowsOf = async (sql: string) => (await db.query(sql)).rows();

async function expectSameAnswer(sql: string) {
  const [actual, expected] = await Promise.all([db.query(sql), postgres.query(sql)]);
  expect(
    actual.columns.map(({ name }) => name),
    sql,
  ).toEqual(expected.columns);
  expect(rowDifference(expected.rows, actual.arrays()), sql).toBeUndefined();
}

describe('a view', () => {
  const createViews = () => runOnBoth(VIEWS.map((query, index) => `create view v${index} as ${query}`).join(';'));

  test.each(RENAMES)('follows %s', async (renames) => {
    await createViews();
    await runOnBoth(renames);
    // PostgreSQL fixes no columns of a whole row, which would leak those added later.
    const documents = [...VIEWS.keys()].filter((index) => VIEWS[index].includes('jsonb'));
    for (const index of VIEWS.keys()) if (!documents.includes(index)) await expectSameAnswer(`table v${index}`);
    expect(await rowsOf('select doc from v6 limit 1')).toEqual([{ doc: { k: 1, a: 10, b: 100 } }]);
  });

  test('is blind to new columns and their order', async () => {
    await createViews();
    await db.query(`
      create table t2 as select 'secret' as c, b, 0 as extra, a, k from t; drop table t; alter table t2 rename to t;
      create table u2 as select -1 as a, c, k, 0 as extra from u; drop table u; alter table u2 rename to u`);
    for (const index of VIEWS.keys()) await expectSameAnswer(`table v${index}`);
  });

  test('shows a replacement that lacks only unused columns, or has other types', async () => {
    await db.load('t', [{ B: 0.5, k: 'one' }]);
    expect(await rowsOf('table inner_view')).toEqual([{ k: 'one', b: 0.5 }]);
  });

  test.each([
    'select a from t',
    'select * from t',
    'select 1 as one from t join t x using (a)',
    'select to_jsonb(t) from t',
  ])('names the column that a replacement lacks: %s', async (query) => {
    await db.query(`create view v as ${query}`);
    await db.load('t', [{ k: 1, b: 2 }]);
    const message = expect.stringContaining('In the view "v": "t" no longer has the column "a".');
    await expect(db.query('select * from v')).rejects.toMatchObject({ code: 'NAME', position: 15, message });
  });

  test('does not take an outer column for a lost one', async () => {
    await db.query('create view v as select (select max(k) from t) from u');
    await db.load('t', [{ a: 1 }]);
    expect(await codeOf(db.query('table v'))).toBe('NAME');
  });

  test('follows a renamed table only while its name is free', async () => {
    await db.query('alter table t rename to old; alter table old rename b to z');
    expect(await scalar(db, 'select sum(b) from inner_view')).toBe(600);
    await db.load('t', [{ k: 1, b: 2 }]);
    expect(await rowsOf('table inner_view')).toEqual([{ k: 1, b: 2 }]);
    await db.query('drop table t');
    expect(await codeOf(db.query('table inner_view'))).toBe('NAME');
  });

  test("may take its table's old name", async () => {
    await runOnBoth('alter table t rename to old; alter view inner_view rename to t');
    await expectSameAnswer('table t');
  });

  test('fails while its table is dropped, and works once that is back', async () => {
    await db.query('create view top as table inner_view; drop table t');
    const message = expect.stringContaining('In the view "inner_view": There is no table "t".');
    await expect(db.query('table top')).rejects.toMatchObject({ code: 'NAME', message });
    await db.load('t', [{ b: 2, k: 1, secret: 3 }]);
    expect(await rowsOf('table top')).toEqual([{ k: 1, b: 2 }]);
  });

  test.each(['drop table s', 'alter table s rename to other'])(
    'of a scope reads a shared table rightly after a private one has hidden it: %s',
    async (uncover) => {
      await the.db.query('create table s as select 1 as a, 2 as b');
      const scope = await the.db.scope();
      await the.db.query('drop table s');
      await scope.query('create view v as table s');
      await scope.load('s', [{ a: 3, b: 4 }]);
      await scope.query('alter table s rename a to x; alter table s rename b to a; alter table s rename x to b');
      expect((await scope.query('table v')).rows()).toEqual([{ a: 3, b: 4 }]);
      await scope.query(uncover);
      expect((await scope.query('table v')).rows()).toEqual([{ a: 1, b: 2 }]);
      await scope.close();
    },
  );

  test('is dropped with its table by CASCADE', async () => {
    await db.query('create view top as table inner_view');
    await db.query('alter table t rename to s; drop table s cascade');
    expect((await db.schema()).map(({ name }) => name)).toEqual(['u']);
  });

  test('is plain data', () => {
    const { view } = bindSql('create view v as table t', [madeUpTable('t', 0, { a: 'int' })]).statement;
    expect(JSON.parse(JSON.stringify(view))).toEqual(view);
  });
});

describe('a temporary table', () => {
  test('hides a lasting one, but not from its views or its schema', async () => {
    await runOnBoth(`
      create temp table if not exists t as select k from t where k > 1;
      insert into t values (8); insert into public.t values (9, 9, 9); alter table t rename k to id;
      create view both_tables as select x.id, y.a from t x, public.t y`);
    const kinds = "select table_name, table_type from information_schema.tables where table_name = 't'";
    for (const sql of [
      'table t',
      'table pg_temp.t',
      'table public.t',
      'table inner_view',
      'table both_tables',
      kinds,
    ]) {
      await expectSameAnswer(sql);
    }
    await runOnBoth('drop table t cascade');
    await expectSameAnswer('table t');
  });

  test('is private to its scope', async () => {
    await db.query('create temp table mine as select 1');
    expect([await scalar(db, 'table mine'), await codeOf(the.db.query('table mine'))]).toEqual([1, 'NAME']);
  });

  test('ends with a plain call, as do the views that read it', async () => {
    const text = 'create temp table x as select 1; create view y as table x; create table kept as table y; table y';
    expect(await scalar(the.db, text)).toBe(1);
    expect((await the.db.schema()).map(({ name }) => name)).toEqual(['kept']);
    await the.db.query('drop table kept');
  });

  test("lasts in the shell's session", async () => {
    const shell = await Database.open({ workers: 0 });
    await hooksOf(shell).claimSession();
    await shell.query('create temp table x (n int)');
    await shell.load('x', [{ n: 4 }], { mode: 'append' });
    await shell.query('create table kept as table x');
    expect(await scalar(shell, 'select n from public.kept natural join pg_temp.x')).toBe(4);
    await shell.close();
  });
});

test.each(['(a int primary key, b int)', '(a int, b int, primary key (b, a))'])(
  'a key is NOT NULL: %s',
  async (columns) => {
    await db.query(`create table keyed ${columns}`);
    expect(await codeOf(db.query('insert into keyed values (null, 1)'))).toBe('DATA');
  },
);
