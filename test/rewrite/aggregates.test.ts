import { describe, expect, test } from 'vitest';
import { shapeOf } from './shapes.ts';

describe('DISTINCT calls', () => {
  test('one set of values takes two levels', () => {
    const sql =
      'select item, count(distinct buyer), sum(distinct buyer), max(distinct units), count(*) from sale group by item';
    expect(shapeOf(sql)).toMatchInlineSnapshot(
      `"group{item, count(buyer), sum(buyer), max(max), sum(count)}(group{item, buyer, max(units), count()}(sale))"`,
    );
  });

  test('several take a branch each', () => {
    const sql = 'select count(distinct buyer), count(distinct item), avg(units) from sale';
    expect(shapeOf(sql)).toMatchInlineSnapshot(
      `"group{count(buyer), count(item), avg(units)}(union(group{buyer}(sale), group{item}(sale), sale))"`,
    );
  });
});

describe('determined keys', () => {
  test('a unique key determines its table, and those that it joins by key', () => {
    const sql = `select pid, name, label, avg(units + age) from sale, person, town
      where buyer = pid and home = tid group by pid, name, label`;
    expect(shapeOf(sql)).toMatchInlineSnapshot(
      `"group{pid, avg(+(units, age)), any_value(name), any_value(label)}(((sale inner person on buyer = pid) inner town on home = tid))"`,
    );
  });

  test('a unique key with NULLs determines nothing', () => {
    const sql = 'select card, name, count(*) from person group by card, name';
    expect(shapeOf(sql)).toMatchInlineSnapshot(`"group{card, name, count()}(person)"`);
  });

  test('a key that is computed from another is computed for each group', () => {
    expect(shapeOf('select units, units - 1, 7, count(*) from sale group by 1, 2, 3')).toBe(
      'group{units, count()}(sale)',
    );
  });

  test('rows that are unique already are not grouped', () => {
    const sql = 'select distinct pid, name from person';
    expect(shapeOf(sql)).toMatchInlineSnapshot(`"person"`);
  });
});

describe('aggregating before a join', () => {
  test('groups that join one to one need no second aggregate', () => {
    const sql = 'select pid, count(item) from person left join sale on buyer = pid group by pid';
    expect(shapeOf(sql)).toMatchInlineSnapshot(`"(person left group{buyer, count(item)}(sale) on pid = buyer)"`);
  });

  test('few partial groups are merged above the join', () => {
    const sql = 'select name, sum(units) from sale, person where buyer = pid group by name';
    expect(shapeOf(sql)).toMatchInlineSnapshot(
      `"group{name, sum(sum)}((group{buyer, sum(units)}(sale) inner person on buyer = pid))"`,
    );
  });

  test('a selective join goes first', () => {
    const sql = 'select pid, sum(units) from sale, person where buyer = pid and age = 1 group by pid';
    expect(shapeOf(sql)).toMatchInlineSnapshot(`"group{pid, sum(units)}((sale inner person[age = 1] on buyer = pid))"`);
  });

  test('a call that can fail sees only joined rows', () => {
    const sql = 'select pid, sum(10 / units) from sale, person where buyer = pid group by pid';
    expect(shapeOf(sql)).toMatchInlineSnapshot(`"group{pid, sum(/(10, units))}((sale inner person on buyer = pid))"`);
  });
});

describe('sharing a join with a subquery', () => {
  test("the small side is computed once, with the outer query's own filter above it", () => {
    const sql = `select units from sale, person, town where buyer = pid and home = tid and name <> label and size > 1
      and age = (select max(age) from person, town where buyer = pid and home = tid)`;
    expect(shapeOf(sql)).toMatchInlineSnapshot(
      `"((sale inner shared((person inner town on home = tid))[name <> label, size > 1] on buyer = pid) lookup perRow{pid, max(age)}(shared((person inner town on home = tid))) on buyer = pid)[age = max]"`,
    );
  });

  test("the subquery's own filter goes above it too", () => {
    const sql = `select units from sale, person, town where buyer = pid and home = tid
      and age = (select max(age) from person, town where buyer = pid and home = tid and size > 1)`;
    expect(shapeOf(sql)).toMatchInlineSnapshot(
      `"((sale inner shared((person inner town on home = tid)) on buyer = pid) lookup perRow{pid, max(age)}(shared((person inner town on home = tid))[size > 1]) on buyer = pid)[age = max]"`,
    );
  });

  test('a small table that cuts down both goes inside', () => {
    const sql = `select units from sale, person, town where buyer = pid and home = tid and size = 1
      and units = (select max(units) from sale, person where buyer = pid and home = tid)`;
    expect(shapeOf(sql)).toMatchInlineSnapshot(
      `"(shared(((sale inner person on buyer = pid) inner town[size = 1] on home = tid)) lookup perRow{home, max(units)}(shared(((sale inner person on buyer = pid) inner town[size = 1] on home = tid))) on tid = home)[units = max]"`,
    );
  });

  test('an uncorrelated subquery shares a selective join', () => {
    const sql = `select item from sale, person where buyer = pid and age = 1 group by item
      having sum(units) > (select sum(units) / 100 from sale, person where buyer = pid and age = 1)`;
    expect(shapeOf(sql)).toMatchInlineSnapshot(
      `"(group{item, sum(units)}(shared((sale inner person[age = 1] on buyer = pid))) lookup perRow{sum(units)}(shared((sale inner person[age = 1] on buyer = pid))))[sum > /(sum, 100)]"`,
    );
  });
});

describe('sharing a subplan anywhere', () => {
  const join = 'from sale, person where buyer = pid';
  const sharedReadings = (sql: string): number => shapeOf(sql).split('shared(').length - 1;

  test.each([
    ['the branches of a UNION', `select units ${join} and age = 1 union all select item ${join} and age = 1`, 2],
    [
      'branches with their own filters',
      [1, 2, 3].map((age) => `select sum(units) ${join} and age = ${age}`).join(' union all '),
      3,
    ],
    ['derived tables', `select * from (select item, sum(units) ${join} group by 1) a, (select max(age) ${join}) b`, 2],
    ['a repeated aggregate', 'select (select max(units) from sale), (select max(units) from sale) + 1', 2],
    ['not aggregates that differ', 'select (select max(units) from sale), (select max(item) from sale)', 0],
    [
      'not joins that are cut in other ways',
      `select units ${join} and age = 1 union all select item ${join} and item = 1`,
      0,
    ],
    ['not a join as large as its table', `select units ${join} union all select item ${join}`, 0],
    [
      'not what is drawn at random',
      `select sum(units) ${join} and random() < 0.1 union all select sum(units) ${join} and random() < 0.1`,
      0,
    ],
  ])('%s', (_, sql, readings) => expect(sharedReadings(sql)).toBe(readings));
});
