import { expect, test } from 'vitest';
import { useTwins } from './twins.ts';

const twins = useTwins();
const { play } = twins;

test.each([
  ['of one scale', 'i + 0.5'],
  ['of several scales', 'round(i, i % 3)'],
  ['of wide values', 'i * 1e25 + 0.5'],
])('a join looks up a NUMERIC key %s', async (_, value) => {
  await play(`
    create table prices (price numeric primary key, i int);
    insert into prices select ${value}, i from generate_series(1, 3000) as numbers (i);
    create table wanted as select price from prices where i in (4, 5, 600);
    select i from prices join wanted using (price);
    delete from prices using wanted where prices.price = wanted.price returning i;
  `);
});

test.each([
  ['numeric', '1.5', '1.50'],
  ['float8', '0', '-0'],
  ['jsonb', '[1]', '[1.0]'],
  ['interval', '1 day', '24 hours'],
])('a foreign key acts when its %s parent is only spelled anew', async (type, before, after) => {
  await play(`
    create table parent (k ${type} primary key);
    create table follows (k ${type} references parent on update cascade);
    create table leaves (k ${type} references parent on update set null);
    insert into parent values ('${before}');
    insert into follows values ('${before}');
    insert into leaves values ('${before}');
    update parent set k = '${before}';
    update parent set k = '${after}';
    select follows.k::text = parent.k::text from follows, parent;
    create table holds (k ${type} references parent on update restrict);
    insert into holds select k from parent;
    update parent set k = '${before}';
  `);
});

test('an upsert by load acts on a key that it only spells anew', async () => {
  await play(`
    create table parent (k numeric primary key);
    create table child (k numeric references parent on update cascade);
    insert into parent values (1.5);
    insert into child values (1.5);
  `);
  await twins.db.load('parent', [{ k: '2' }, { k: '1.50' }], { mode: 'append', onConflict: 'update' });
  await twins.postgres.run('insert into parent values (2), (1.50) on conflict (k) do update set k = excluded.k');
  await twins.agree('select k::text from child');
});

test('SET takes several columns from one subquery', async () => {
  await play(`
    create table totals (id int primary key, n bigint, amount float8);
    create table lines (id int, amount float8);
    insert into totals values (1, 0, 0), (2, 0, 0), (3, 0, 0);
    insert into lines values (1, 2), (1, 3), (2, 5);
    update totals set (n, amount) = (select count(*), sum(amount) from lines where lines.id = totals.id);
    update totals set (n, amount) = (select id, amount from lines where lines.id = totals.id) where id > 1;
    update totals set (n, amount) = (select id, amount from lines where lines.id = totals.id);
    update totals set (n, amount) = (select 1);
    insert into totals values (1), (4) on conflict (id) do update set (n, amount) = (select excluded.id, totals.amount + 1);
    merge into totals using (values (2)) as s (id) on s.id = totals.id when matched then update set (n, amount) = (select s.id, 9);
  `);
  // Each column would run it anew, and might get another row.
  for (const subquery of ['id, amount from lines limit 1', 'r, r from random() as r']) {
    const update = twins.db.query(`update totals set (n, amount) = (select ${subquery})`);
    await expect(update).rejects.toMatchObject({ code: 'UNSUPPORTED' });
  }
});

test('whole rows compare, so that an upsert can skip those that have not changed', async () => {
  const upsert =
    "insert into items values (1, 'a'), (2, null), (3, 'new') on conflict (id) do update set name = excluded.name";
  const comparisons = ['a = b', 'a.* <> b.*', 'a is distinct from b', '(a.*) is not distinct from (b.*)'];
  await play(`
    create table items (id int unique, name text);
    insert into items values (1, 'a'), (2, null), (3, 'c'), (null, null);
    select a.id, b.id, ${comparisons}, row(a.*) = row(b.*) from items a left join items b on a.id <= b.id;
    ${upsert} where items is distinct from excluded returning id;
    ${upsert} where items.* = excluded.* returning id;
    ${upsert} where row(items.*) is distinct from row(excluded.*) returning id;
  `);
});

test('a conflict target may name a collation and an operator class', async () => {
  await play(`
    create table names (name text, n int);
    create unique index on names (name collate "C" text_pattern_ops);
    insert into names values ('a', 1);
    insert into names values ('a', 2) on conflict (name collate "C" text_pattern_ops) do update set n = excluded.n;
  `);
});

test("a conflict target need not repeat a partial index's condition that NOT NULL implies", async () => {
  await play(`
    create table names (name text not null, code text);
    create unique index on names (name) where name is not null;
    create unique index on names (code) where code is not null;
    insert into names values ('a', 'x'), ('a', 'y') on conflict (name) do nothing;
    insert into names values ('b', 'x') on conflict (code) do nothing;
  `);
});

test('a deferred MATCH FULL need hold only at the commit', async () => {
  const reference = 'foreign key (a, b) references parent match full initially deferred';
  await play(`
    create table parent (a int, b int, primary key (a, b));
    create table child (a int, b int, ${reference});
    create table later (a int, b int);
    insert into parent values (1, 2);
    insert into child values (1, null);
    insert into later values (1, null);
    alter table later add ${reference};
  `);
  const completed = 'begin; insert into child values (1, null); update child set b = 2; commit';
  await Promise.all([twins.db.query(completed), twins.postgres.run(completed)]);
  await twins.agree('select * from child');
});
