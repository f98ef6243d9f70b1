import { expect, test } from 'vitest';
import { useTwins } from './twins.ts';

const twins = useTwins();
const { play, agree } = twins;

test.each(['no action', 'restrict', 'cascade', 'set null', 'set default'])('%s', (action) =>
  play(`
    create table p (id int primary key, note text);
    create table c (p smallint default 3 references p on delete ${action} on update ${action}, n int);
    insert into p values (1), (2), (3), (4), (5);
    insert into c values (1, 1), (1, 2), (2, 3), (null, 4), (5, 5);
    insert into c values (2, 5), (9, 6);
    update c set p = 9 where n = 1;
    update p set note = 'x', id = id;
    update p set id = 10 where id = 1;
    update p set id = 100000 where id = 5;
    delete from p where id = 4;
    delete from p where id = 2;
    insert into p values (5) on conflict (id) do update set id = 6;
    merge into p using (values (10), (1)) s(id) on p.id = s.id when matched then delete;
    delete from p where id = 3;
    delete from p;
  `),
);

test('actions run along a chain, and a refusal at its end undoes them all', () =>
  play(`
    create table a (id int primary key);
    create table b (id int primary key references a on delete cascade on update cascade);
    create table c (id int primary key, b int not null references b on delete cascade on update cascade check (b < 50));
    create table d (c int references c, b int not null references b on delete set null on update cascade);
    insert into a values (1), (2), (3), (4);
    insert into b select * from a;
    insert into c values (10, 1), (20, 2), (30, 3);
    insert into d values (20, 4);
    update a set id = id + 10;
    update a set id = id + 50;
    delete from a where id = 11;
    delete from a where id = 12;
    delete from a where id = 14;
  `));

test('a table may refer to itself', () =>
  play(`
    create table t (id int primary key, up int references t on delete cascade on update cascade, pal int references t);
    insert into t values (2, 1, null), (1, null, null), (3, 2, 3), (4, 3, null), (5, 6, null), (6, 5, null), (7, null, 4);
    insert into t values (8, 9, null);
    update t set id = 20 where id = 2;
    update t set id = id + 100 where id in (5, 6);
    delete from t where id = 1;
    delete from t where id in (1, 7);
    delete from t where id = 105;
  `));

test('several columns match simply or fully', () =>
  play(`
    create table p (a int, b text, primary key (a, b));
    create table simple (b text, a int, foreign key (b, a) references p (b, a) on delete set null (b) on update cascade);
    create table whole (a int, b text, foreign key (a, b) references p match full on update set null);
    insert into p values (1, 'x'), (2, 'y');
    insert into simple values ('x', 1), (null, 9), ('y', 2);
    insert into simple values ('y', 1);
    insert into whole values (null, null), (2, 'y');
    insert into whole values (1, null);
    update whole set b = null;
    update p set b = 'z' where a = 2;
    delete from p where a = 1;
  `));

test('one statement may write both sides', () =>
  play(`
    create table p (id serial primary key);
    create table c (p int references p);
    with made as (insert into p default values returning id) insert into c select id from made;
    with gone as (delete from p returning id) delete from c using gone where p = id;
  `));

test('a deferred one need hold only at the commit', async () => {
  await play(`
    create table p (id int primary key);
    create table c (p int references p deferrable initially deferred);
    insert into c values (1);
  `);
  const both = async (sql: string): Promise<unknown> => {
    const [actual, expected] = await Promise.allSettled([twins.db.query(sql), twins.postgres.run(sql)]);
    expect(actual.status, sql).toBe(expected.status);
    return agree('select * from p full join c on p = id');
  };
  await both('insert into c values (1); insert into p values (1)');
  await both('delete from p; insert into p values (1), (2)');
  await both('delete from p; insert into p values (2)');
  await both('insert into c values (5); delete from c where p = 5');
});
