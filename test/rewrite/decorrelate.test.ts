import { describe, expect, test } from 'vitest';
import { shapeOf } from './shapes.ts';

describe('scalar subqueries', () => {
  test('an aggregate correlated by equality is a lookup, with its expression above', () => {
    const sql = 'select pid from person where age < (select min(units) + 1 from sale where buyer = pid)';
    expect(shapeOf(sql)).toMatchInlineSnapshot(
      `"(person lookup perRow{buyer, min(units)}(sale) on pid = buyer)[age < +(min, 1)]"`,
    );
  });

  test('a missing key counts as 0', () => {
    const sql = 'select pid from person where (select count(*) from sale where buyer = pid) = 0';
    expect(shapeOf(sql)).toMatchInlineSnapshot(
      `"(person lookup perRow{buyer, count()}(sale) on pid = buyer)[coalesce(count, 0) = 0]"`,
    );
  });

  test('a unique key needs no aggregate', () => {
    const sql = 'select (select label from town where tid = home) from person';
    expect(shapeOf(sql)).toMatchInlineSnapshot(`"(person left town on home = tid)"`);
  });

  test('any other is checked for a second row', () => {
    const sql = 'select pid from person where name = (select label from town where size = age)';
    expect(shapeOf(sql)).toMatchInlineSnapshot(
      `"(person lookup perRow{size, any_value(label), count()}(town) on age = size)[name = case(count > 1, raise(), label)]"`,
    );
  });

  test('LIMIT numbers the rows of each key', () => {
    const sql = 'select (select price from sale where buyer = pid order by sold limit 1) from person';
    expect(shapeOf(sql)).toMatchInlineSnapshot(
      `"(person lookup perRow{buyer, any_value(price)}(window{buyer}(sale)[row_number <= 1]) on pid = buyer)"`,
    );
  });

  test('an uncorrelated one filters its table below the joins', () => {
    const sql = 'select units from sale, person where buyer = pid and age = (select size from town)';
    expect(shapeOf(sql)).toMatchInlineSnapshot(
      `"(sale inner (person lookup perRow{any_value(size), count()}(town))[age = case(count > 1, raise(), size)] on buyer = pid)"`,
    );
  });

  test('an inequality goes through the domain of outer values', () => {
    const sql = 'select (select count(*) from town where size < age) from person';
    expect(shapeOf(sql)).toMatchInlineSnapshot(
      `"(person lookup perRow{age, count()}((town inner group{age}(person) on size < age)) on age is not distinct from age)"`,
    );
  });

  test('a domain over a join reads it once', () => {
    const sql = 'select (select count(*) from town where size < age + units) from person, sale where buyer = pid';
    expect(shapeOf(sql)).toMatchInlineSnapshot(
      `"(shared((person inner sale on pid = buyer)) lookup perRow{age, units, count()}((town inner group{age, units}(shared((person inner sale on pid = buyer))) on size < +(age, units))) on age is not distinct from age, units = units)"`,
    );
  });
});

describe('EXISTS, IN and ANY', () => {
  test('EXISTS keeps an inequality as a join condition', () => {
    const sql = 'select pid from person where exists (select from sale where buyer = pid and units <> age)';
    expect(shapeOf(sql)).toMatchInlineSnapshot(`"(person semi sale on pid = buyer, age <> units)"`);
  });

  test('an uncorrelated EXISTS needs one row', () => {
    const sql = 'select pid from person where exists (select from sale where units = 1)';
    expect(shapeOf(sql)).toMatchInlineSnapshot(`"(person semi limit(sale[units = 1]))"`);
  });

  test('under OR it is a mark join', () => {
    const sql = 'select pid from person where age = 1 or not exists (select from sale where buyer = pid)';
    expect(shapeOf(sql)).toMatchInlineSnapshot(`"(person mark sale on pid = buyer)[(age = 1 or not(exists))]"`);
  });

  test('NOT IN without NULLs is only an anti join', () => {
    const sql = 'select pid from person where pid not in (select buyer from sale)';
    expect(shapeOf(sql)).toMatchInlineSnapshot(`"(person anti sale on pid = buyer)"`);
  });

  test('NOT IN with NULLs is still hashed', () => {
    const sql = 'select pid from person where age not in (select coupon from sale)';
    expect(shapeOf(sql)).toMatchInlineSnapshot(
      `"((person anti sale on age = coupon) lookup perRow{count(), count(coupon)}(sale))[(rows > 0 and (isNull(age) or rows > values)) is distinct from true]"`,
    );
  });

  test('IN as a filter need not tell NULL from false', () => {
    const sql = 'select pid from person where age in (select distinct coupon from sale)';
    expect(shapeOf(sql)).toMatchInlineSnapshot(`"(person semi sale on age = coupon)"`);
  });

  test('ALL with an order compares with one extreme', () => {
    const sql = 'select pid from person where pid > all (select units from sale)';
    expect(shapeOf(sql)).toMatchInlineSnapshot(
      `"(person lookup perRow{max(units), count(), count(units)}(sale))[not(case(pid <= max, true, (rows > 0 and rows > values), null, false))]"`,
    );
  });

  test('correlation two levels up joins the domain into the middle', () => {
    const sql = `select tid from town where not exists (select from person where home = tid
      and not exists (select from sale where buyer = pid and units = size))`;
    expect(shapeOf(sql)).toMatchInlineSnapshot(
      `"(town anti ((person inner town on home = tid) anti sale on pid = buyer, units = size) on tid = tid, size is not distinct from size)"`,
    );
  });
});

describe('LATERAL and ON', () => {
  test('a lateral aggregate is a lookup', () => {
    const sql = 'select pid, n from person, lateral (select count(*) as n from sale where buyer = pid) s';
    expect(shapeOf(sql)).toMatchInlineSnapshot(`"(person lookup perRow{buyer, count()}(sale) on pid = buyer)"`);
  });

  test('a one-sided subquery in ON is answered before the join', () => {
    const sql =
      'select pid, label from person left join town on tid = home and exists (select from sale where item = tid)';
    expect(shapeOf(sql)).toMatchInlineSnapshot(`"(person left (town mark sale on tid = item)[exists] on home = tid)"`);
  });
});
