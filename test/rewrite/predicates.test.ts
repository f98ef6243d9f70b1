import { describe, expect, test } from 'vitest';
import { splitConditions } from '../../planner/logical/join-keys.ts';
import { optimized, shapeOf } from './shapes.ts';

describe('simplifying', () => {
  test('NOT moves inwards and constants to the right', () => {
    const sql = 'select pid from person where not (5 > age or false) and pid is not null';
    expect(shapeOf(sql)).toMatchInlineSnapshot(`"person[age >= 5]"`);
  });

  test.each(['where age + 1 = size', 'and age + 1 = size', 'where (age + 1 = size or age + 1 = size)'])(
    'an expression is a second hash key: %s',
    (rest) => {
      const plan = optimized(`select pid from person join town on home = tid ${rest}`);
      expect(plan.kind === 'join' && splitConditions(plan)).toMatchObject({ keys: { length: 2 }, residual: [] });
    },
  );

  test('equalities under OR become a list', () => {
    const sql = 'select pid from person where age = 1 or 2 = age or age in (2, 3)';
    expect(shapeOf(sql)).toMatchInlineSnapshot(`"person[age in (1, 2, 3)]"`);
  });

  test('a DATE compares as a DATE', () => {
    const sql = "select item from sale where sold >= timestamp '2024-03-01' and sold < timestamp '2024-04-01 12:00'";
    expect(shapeOf(sql)).toMatchInlineSnapshot(`"sale[sold >= 2024-03-01, sold <= 2024-04-01]"`);
  });

  test('a number compares at its own scale', () => {
    const sql = 'select item from sale where units > 2.5 and price <= -1.005';
    expect(shapeOf(sql)).toMatchInlineSnapshot(`"sale[units > 2, price <= -1.01]"`);
  });

  test('an equality that no value meets leaves nothing', () => {
    const sql = 'select item from sale where units = 2.5';
    expect(shapeOf(sql)).toMatchInlineSnapshot(`"empty"`);
  });

  test('a cast that rounds stays', () => {
    const sql = 'select item from sale where price::int = 2';
    expect(shapeOf(sql)).toMatchInlineSnapshot(`"sale[cast(price) = 2]"`);
  });
});

describe('pushing down', () => {
  test('bounds cross equalities', () => {
    const sql = 'select units from sale, person where buyer = pid and pid < 10';
    expect(shapeOf(sql)).toMatchInlineSnapshot(`"(sale[buyer < 10] inner person[pid < 10] on buyer = pid)"`);
  });

  test('an OR across tables gives each a filter', () => {
    const sql = `select units from sale, person
      where (buyer = pid and units = 1 and age = 2) or (pid = buyer and units = 3 and age = 4)`;
    expect(shapeOf(sql)).toMatchInlineSnapshot(
      `"(sale[units in (1, 3)] inner person[age in (2, 4)] on buyer = pid, ((units = 1 and age = 2) or (units = 3 and age = 4)))"`,
    );
  });

  test('nothing that can fail is derived', () => {
    const sql =
      'select units from sale, person where buyer = pid and (10 / units = 1 and age = 2 or units = 3 and age = 4)';
    expect(shapeOf(sql)).toMatchInlineSnapshot(
      `"(sale inner person[age in (2, 4)] on buyer = pid, ((/(10, units) = 1 and age = 2) or (units = 3 and age = 4)))"`,
    );
  });

  test('bounds reach the right of a left join, but ON does not filter its left', () => {
    const sql = 'select label from person left join town on tid = home and age = 1 and size = 2 where home = 3';
    expect(shapeOf(sql)).toMatchInlineSnapshot(
      `"(person[home = 3] left town[size = 2, tid = 3] on home = tid, age = 1)"`,
    );
  });

  test('only keys pass an aggregate', () => {
    const sql = 'select * from (select item, sum(units) as n from sale group by item) s where item = 1 and n > 2';
    expect(shapeOf(sql)).toMatchInlineSnapshot(`"group{item, sum(units)}(sale[item = 1])[sum > 2]"`);
  });

  test('only partition columns pass a window', () => {
    const sql = `select * from (select item, units, rank() over (partition by item order by units) from sale) s
      where item = 1 and units = 2`;
    expect(shapeOf(sql)).toMatchInlineSnapshot(`"window{item}(sale[item = 1])[units = 2]"`);
  });

  test('nothing passes a limit', () => {
    const sql = 'select * from (select item from sale limit 5) s where item = 1';
    expect(shapeOf(sql)).toMatchInlineSnapshot(`"limit(sale)[item = 1]"`);
  });

  test('a volatile predicate stays above the join', () => {
    const sql = 'select units from sale, person where buyer = pid and age < random()';
    expect(shapeOf(sql)).toMatchInlineSnapshot(`"(sale inner person on buyer = pid)[cast(age) < random()]"`);
  });

  test('a WITH query with two readers makes only the rows that either wants', () => {
    const sql = `with w as (select item, count(*) as n from sale group by item)
      select a.n - b.n from w a, w b where a.item = 1 and b.item = 2`;
    expect(shapeOf(sql)).toMatchInlineSnapshot(
      `"(shared(group{item, count()}(sale[item in (1, 2)]))[item = 1] inner shared(group{item, count()}(sale[item in (1, 2)]))[item = 2])"`,
    );
  });

  test('a WITH query with one reader is filtered inside', () => {
    const sql = 'with w as (select item, count(*) from sale group by item) select * from w where item = 1';
    expect(shapeOf(sql)).toMatchInlineSnapshot(`"group{item, count()}(sale[item = 1])"`);
  });
});

describe('outer joins', () => {
  test('a predicate that rejects NULLs makes one inner', () => {
    const sql = 'select label from person left join town on tid = home where size > age';
    expect(shapeOf(sql)).toMatchInlineSnapshot(`"(person inner town on age < size, home = tid)"`);
  });

  test('one that lets NULLs through does not', () => {
    const sql = 'select label from person left join town on tid = home where size > 1 or age > 1';
    expect(shapeOf(sql)).toMatchInlineSnapshot(`"(person left town on home = tid)[(size > 1 or age > 1)]"`);
  });

  test('a full join keeps only the side that is not rejected', () => {
    const sql = 'select name from person full join town on tid = home where size > 1';
    expect(shapeOf(sql)).toMatchInlineSnapshot(`"(town[size > 1] left person on home = tid)"`);
  });

  test('IS NULL on the key makes an anti join', () => {
    const sql = 'select name from person left join town on tid = home where tid is null';
    expect(shapeOf(sql)).toMatchInlineSnapshot(`"(person anti town on home = tid)"`);
  });

  test('IS NULL on a nullable column does not', () => {
    const sql = 'select name from person left join town on tid = home where size is null';
    expect(shapeOf(sql)).toMatchInlineSnapshot(`"(person left town on home = tid)[isNull(size)]"`);
  });

  test('an empty side leaves the other', () => {
    const sql = 'select name, label from person left join town on false';
    expect(shapeOf(sql)).toMatchInlineSnapshot(`"person"`);
  });

  test('an unread join on a unique key goes', () => {
    const sql = 'select name from person left join town on tid = home';
    expect(shapeOf(sql)).toMatchInlineSnapshot(`"person"`);
  });

  test('an unread join that may repeat rows stays', () => {
    const sql = 'select name from person left join town on size = home';
    expect(shapeOf(sql)).toMatchInlineSnapshot(`"(person left town on home = size)"`);
  });
});
