import { describe, test } from 'vitest';
import { useTwins } from './twins.ts';

const { play, agree } = useTwins();

describe('a key', () => {
  /** A type, a value, an equal one that is written otherwise, and an unequal one. */
  test.each([
    ['smallint', '1', "'01'", '-1'],
    ['bigint', '4294967297', '4294967297.0', '1'],
    ['numeric', '1.5', '1.50', '15'],
    ['numeric', '0', '0.000', '1e-20'],
    ['numeric(30,2)', '1.5', '1.504', '1.51'],
    ['float8', '0', "'-0'", '1e-300'],
    ['real', "'NaN'", "'nan'", "'Infinity'"],
    ['boolean', 'true', "'yes'", 'false'],
    ['text', "''", "'' || ''", "' '"],
    ['text collate "C"', "'é'", "'é'", "'É'"],
    ['char(3)', "'a'", "'a  '", "' a'"],
    ['bpchar', "'a'", "'a  '", "' a'"],
    ['bytea', "'\\x00ff'", "'\\x00FF'", "'\\x00'"],
    [
      'uuid',
      "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'",
      "'A0EEBC999C0B4EF8BB6D6BB9BD380A11'",
      "'00000000-9c0b-4ef8-bb6d-6bb9bd380a11'",
    ],
    ['jsonb', `'{"a": 1.0, "b": []}'`, `'{"b": [], "a": 1.00}'`, `'{"a": "1"}'`],
    ['interval', "'1 month'", "'720 hours'", "'31 days'"],
    ['date', "'infinity'", "'infinity'", "'2020-01-01'"],
    ['time', "'10:00'", "'10:00:00.0'", "'10:00:00.000001'"],
    ['timestamptz', "'2020-01-01 01:00+01'", "'2020-01-01 00:00Z'", "'2020-01-01 01:00Z'"],
  ])('of type %s knows %s and %s to be equal', async (type, value, equal, other) => {
    await play('');
    for (const sql of [
      `create table t (k ${type} primary key, n int)`,
      `create table c (k ${type} references t on delete cascade, n int, unique (n, k))`,
      `insert into t values (${value}, 1), (${equal}, 2)`,
      `insert into t values (${value}, 1)`,
      `insert into c values (${other}, 1)`,
      `insert into c values (${equal}, 1)`,
      `insert into c values (${value}, 1)`,
      `insert into t values (${equal}, 2)`,
      `insert into t values (${other}, 3)`,
      `update t set k = ${equal} where n = 3`,
      `insert into t values (${equal}, 4) on conflict (k) do update set n = t.n + excluded.n returning n`,
      `select n from t where k = ${equal}`,
      `delete from t where k = ${equal} returning n`,
      'select count(*) from c',
      `insert into t values (${equal}, 6), (${value}, 7), (${other}, 8) on conflict do nothing returning n`,
    ])
      await agree(sql);
  });

  test('lets NULLs repeat, unless told not to', () =>
    play(`
      create table t (a int, b text, c int, unique (a, b), unique nulls not distinct (b, c));
      insert into t values (1, null, 1), (1, null, 2), (null, 'x', null);
      insert into t values (2, null, 1);
      insert into t values (2, 'x', null);
      insert into t values (2, null, null), (3, '', 0);
      insert into t values (4, null, null) on conflict (b, c) do update set a = 40;
      update t set b = 'y' where a = 1;
    `));

  test('is free again once its row has gone or changed', () =>
    play(`
      create table t (id int primary key, code text unique);
      insert into t values (1, 'a'), (2, 'b'), (3, 'c');
      delete from t where id = 2;
      insert into t values (2, 'b');
      update t set id = 10, code = 'z' where id = 1;
      insert into t values (1, 'a');
      insert into t values (11, 'z');
      update t set code = 'same';
      update t set id = null where id = 3;
      merge into t using (values (3), (4)) s(id) on t.id = s.id when not matched then insert values (s.id, 'c');
    `));

  test.each(['i / 8.0', 'round(i / 8.0, 3)', 'round(i / 8.0, 3 + i % 3)'])(
    'of the NUMERIC %s is looked up for the few rows of a join',
    async (value) => {
      await play('');
      await agree('create table t (k numeric primary key, i int)');
      await agree(`insert into t select ${value}, i from generate_series(1, 20000) i`);
      await agree('create table c (k numeric references t)');
      await agree('insert into c values (1), (1.3750), (2000.125)');
      await agree('select i, k from t join c using (k)');
      await agree('drop table c, t');
    },
  );

  test('frees the other columns in GROUP BY, if it is primary', () =>
    play(`
      create table t (id int primary key, code int not null unique, name text);
      create table s (t int, n int, note text, primary key (t, n));
      insert into t values (1, 1, 'a'), (2, 2, 'a');
      insert into s values (1, 1, 'x'), (1, 2, 'y');
      select t.*, count(n) from t left join s on s.t = t.id group by t.id;
      select name from t group by code;
      select note from s group by t;
      select note, name from s join t on true group by s.t, n, id;
      select name from t group by rollup (id);
      alter table t drop constraint t_pkey;
      select t.*, count(n) from t left join s on s.t = t.id group by t.id;
    `));
});

test('CHECK passes NULL, and is tried on every kind of write', () =>
  play(`
    create table t (id int primary key, lo int check (lo >= 0), hi int, constraint a_range check (lo <= hi));
    insert into t values (1, null, 1), (2, 1, 2);
    insert into t values (3, 1, 2), (4, -1, -2);
    update t set hi = 0;
    insert into t values (2, -1, 5) on conflict do nothing;
    insert into t values (2, 5, 5) on conflict (id) do update set lo = excluded.lo;
    merge into t using (values (1)) s(id) on t.id = s.id when matched then update set lo = -1;
  `));

describe('ON CONFLICT', () => {
  const table = `
    create table t (id int primary key, code text constraint coded unique, n int default 0);
    insert into t values (1, 'a', 1), (2, 'b', 2);
  `;

  test('does nothing', () =>
    play(`${table}
      insert into t values (1, 'x'), (3, 'a'), (4, 'd'), (4, 'e'), (5, 'd'), (5, 'e') on conflict do nothing returning *;
      insert into t values (1, 'x'), (6, 'f') on conflict (id) do nothing;
      insert into t values (7, 'a') on conflict (id) do nothing;
      insert into t values (7, 'a') on conflict on constraint coded do nothing;
      insert into t values (null, 'a') on conflict do nothing;
      insert into t select id + 1, code || '!' from t order by id on conflict do nothing;
      insert into t values (1) on conflict (n) do nothing;
      insert into t values (1) on conflict on constraint nothing do nothing;
    `));

  test('updates', () =>
    play(`${table}
      insert into t values (1, 'x', 5), (3, 'c', 6) on conflict (id) do update set n = t.n + excluded.n returning *;
      insert into t as mine values (9, 'a', 1), (8, 'b', 9) on conflict (code) do update
        set (id, n) = (excluded.id, default) where mine.n < excluded.n returning old.id, new.id;
      insert into t values (1, 'p'), (1, 'q') on conflict (id) do update set n = 1;
      insert into t values (20, 'p'), (20, 'q') on conflict (id) do update set n = 1;
      insert into t values (1, 'c') on conflict (id) do update set code = excluded.code;
      insert into t values (1, 'c') on conflict (id) do update set id = null;
      insert into t values (1) on conflict (id) do update set n = (select max(id) from t);
      insert into t values (1) on conflict do update set n = 1;
      with put as (insert into t values (1), (30) on conflict (id) do update set n = -1 returning n) select sum(n) from put;
    `));

  test('finds an expression or a partial index', () =>
    play(`
      create table t (id serial, mail text, live boolean default true);
      create unique index on t (lower(mail)) where live;
      insert into t (mail) values ('a'), ('b');
      insert into t (mail) values ('A') on conflict (lower(mail)) do nothing;
      insert into t (mail) values ('A'), ('c') on conflict (lower(mail)) where live do update set mail = excluded.mail;
      insert into t (mail, live) values ('B', false) on conflict (lower(mail)) where live do nothing;
      insert into t (mail) values ('B'), ('d') on conflict do nothing;
    `));
});
