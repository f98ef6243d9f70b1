import { test } from 'vitest';
import { useTwins } from './twins.ts';

const { agree } = useTwins();

const DIGESTS = [
  'select count(*), sum(id), sum(id % 97 * n), count(distinct code), sum(length(code)) from parent',
  'select count(*), sum(id), count(parent), sum(id % 89 * parent) from child',
];

test('keys, upserts and actions hold across batches', async () => {
  for (const statement of [
    'create table parent (id int primary key, code text unique, n int check (n >= 0))',
    'create unique index on parent ((id + 1), lower(code)) where n > 5',
    'create table child (id int primary key, parent int references parent on update cascade on delete set null)',
    "insert into parent select i * 7 % 70001, 'c' || i, i % 10 from generate_series(1, 70000) as numbers (i)",
    'insert into child select i, i * 23 from generate_series(1, 3000) as numbers (i)',
    "insert into parent values (0, 'c69999', 1)",
    'update parent set id = id + 100000 where id % 13 = 0',
    'delete from parent where id % 11 = 0',
    "insert into parent select i, 'd' || i, 6 from generate_series(60000, 75000) as numbers (i) on conflict (id) do update set n = parent.n + 1",
    "insert into parent select 200000 + i, 'c' || i * 9, 7 from generate_series(1, 9000) as numbers (i) on conflict do nothing",
    `merge into parent using generate_series(1, 70000, 5) as s (i) on id = i
      when matched and n = 3 then delete when matched then update set n = 9 when not matched then insert values (i, 'm' || i, 0)`,
    'update parent set n = n - 1 where id > 69000',
    'insert into child values (0, 22)',
    'select * from parent join child on child.parent = parent.id where child.id in (13, 22, 2999)',
  ]) {
    await agree(statement);
    if (!statement.startsWith('create')) for (const digest of DIGESTS) await agree(digest);
  }
});
