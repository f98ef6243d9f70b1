import { describe, expect, test } from 'vitest';
import { useTwins } from './twins.ts';

const twins = useTwins();
const { agree, play } = twins;

const STOCK = `
  create table stock (id int, name text, price numeric, code char(3), seen date);
  insert into stock values (1, 'bolt', 1.50, 'a', '2024-01-01'), (2, 'nut', 0.2, 'bb', null), (3, null, null, null, null);
  create table orders (item int, quantity int);
  insert into orders values (1, 5), (3, 0), (4, 7), (null, 1);
`;

test('RETURNING sees the new row, the old row and the other tables', () =>
  play(`${STOCK}
    insert into stock (id, code) values (4, 'x'), (5, 'y') returning *;
    insert into stock as s (id) select item + 10 from orders returning s.id * 2 as twice, old.id, 1;
    update stock set price = price * 2 where id < 3 returning old.price, new.price, code;
    update stock set name = 'q' || quantity from orders where item = id returning *;
    update stock set id = id where false returning id;
    update stock set id = id + 100 returning with (old as before) before.id, (select count(*) from stock s where s.id < stock.id);
    delete from stock using orders where item + 100 = id returning stock.*, quantity, new.id;
    delete from stock returning to_jsonb(stock);
    insert into stock default values returning null::int;
    delete from stock returning count(*);
  `));

test('a row that several others match changes once', () =>
  play(`${STOCK}
    insert into orders values (1, 5), (1, 5);
    update stock set price = price + quantity from orders where item = id returning id;
    delete from stock using orders where item = id returning id;
  `));

describe('writes in WITH', () => {
  test('all see the tables as they were', () =>
    play(`${STOCK}
      with moved as (delete from orders where quantity > 1 returning *) insert into stock (id) select item from moved;
      with raised as (update stock set price = 9 returning id, price)
        select raised.price, stock.price from raised join stock using (id);
      with a as (insert into orders values (8, 8)), b as (delete from orders where item = 3) select * from orders;
      with a as (update stock set name = 'a' where id = 1), b as (delete from stock where id = 2 returning id)
        update stock set name = 'c' where id = 3 returning (select id from b);
      with a (x) as (insert into orders values (9, 9) returning item) select * from a, a as b;
    `));

  test('stand only at the top, and are read only with RETURNING', () =>
    play(`${STOCK}
      with a as (delete from orders) select * from a;
      select * from (with a as (delete from orders returning *) select * from a) as inside;
      create view v as with a as (delete from orders returning *) select * from a;
    `));

  test('share one drawing of a volatile query', async () => {
    await play('create table a (x float8);\ncreate table b (x float8);\n');
    await twins.db.query(`with drawn as (select random() as x from generate_series(1, 5)),
      first as (insert into a select * from drawn) insert into b select * from drawn`);
    expect((await twins.db.query('select count(*) from a join b using (x)')).arrays()).toEqual([[5]]);
  });

  test('are refused by a read-only call', async () => {
    await play(STOCK);
    const sql = 'with a as (delete from orders returning *) select * from a';
    await expect(twins.db.query(sql, [], { readOnly: true })).rejects.toMatchObject({ code: 'READ_ONLY' });
    await agree(sql);
    await expect(twins.db.query(sql, [], { readOnly: true })).rejects.toMatchObject({ code: 'READ_ONLY' });
  });
});

describe('MERGE', () => {
  test('takes the first clause that applies', () =>
    play(`${STOCK}
      merge into stock as s using orders as o on s.id = o.item
        when matched and quantity = 0 then delete
        when matched then update set price = price * quantity, name = default
        when not matched and item is null then do nothing
        when not matched then insert (id, price) values (item, 10 / quantity)
        when not matched by source then update set name = 'unsold'
        returning merge_action(), *, old.price, new.id;
      merge into stock using (values (1), (77)) as v (k) on id = k when not matched then insert default values;
      merge into stock using orders on id = item when not matched by source and id is null then delete;
    `));

  test('refuses to change a row twice, or a clause that no row reaches', () =>
    play(`${STOCK}
      insert into orders values (1, 6);
      merge into stock using orders on id = item when matched then update set price = quantity;
      merge into stock using orders on id = item when matched and quantity = 6 then update set price = quantity;
      merge into stock using orders on id = item when matched then delete when matched then do nothing;
      select merge_action();
    `));
});

test('a repeated text takes its new parameters', async () => {
  await play(STOCK);
  for (const [id, name] of [
    [7, 'a'],
    [8, null],
    [9, 'c'],
    [7, 'd'],
  ]) {
    await agree('insert into stock (id, name) values ($1, $2), ($1 + 10, $2) returning id, name', [id, name]);
    await agree('insert into stock (id, name) values ($1, $2)', [id, name]);
    await agree('update stock set name = $2 where id = $1 returning old.name', [id, name]);
    await agree('delete from stock where id = $1 + 10', [id]);
    await agree('select * from stock');
  }
});

test('a volatile operand that is used twice stays behind its CASE', () =>
  play(`
    create table t as select i, 'x' as s from generate_series(0, 2) as i;
    select case when i > 0 then case random() * 0 + 10 / i when 10 then 'a' when 5 then 'b' end end from t;
    select i from t where coalesce(nullif(i = 0, false), random() + 10 / i between 10 and 11);
    update t set s = case when i = 0 then 'z' else case random() * 0 + 10 / i when 10 then 'a' end end;
  `));

test('deleted rows stay out of scans', () =>
  play(`
    create table big as select i as id, i % 7 as k, 'v' || i % 500 as s from generate_series(1, 3000) as i;
    delete from big where k = 3;
    update big set k = null, s = s || '!' where id % 100 = 0;
    select count(*), count(k), sum(id), min(s) from big where s like '%v12%';
    select k, count(*) from big where id between 10 and 2000 group by k;
    select id from big order by id desc limit 3;
    delete from big where id > 1;
    insert into big values (1, 1, 'v1');
    select count(*) from big as a join big as b using (id);
  `));
