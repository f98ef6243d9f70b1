import { describe, expect, test } from 'vitest';
import { shapeOf } from './shapes.ts';

describe('scalar subqueries', () => {
  test('an aggregate correlated by equality is a lookup, with its expression above', () => {
    const sql = 'select pid from person where age < (select min(units) + 1 from sale where buyer = pid)';
    expect(shapeOf(sql)).toMatchInlineSnapshot();
  });

  test('a missing key counts as 0', () => {
    const sql = 'select pid from person where (select count(*) from sale where buyer = pid) = 0';
    expect(shapeOf(sql)).toMatchInlineSnapshot();
  });

  test('a unique key needs no aggregate', () => {
    const sql = 'select (select label from town where tid = home) from person';
    expect(shapeOf(sql)).toMatchInlineSnapshot();
  });

  test('any other is checked for a second row', () => {
    const sql = 'select pid from person where name = (select label from town where size = age)';
    expect(shapeOf(sql)).toMatchInlineSnapshot();
  });

  test('LIMIT numbers the rows of each key', () => {
    const sql = 'select (select price from sale where buyer = pid order by sold limit 1) from person';
    expect(shapeOf(sql)).toMatchInlineSnapshot();
  });

  test('an uncorrelated one filters its table below the joins', () => {
    const sql = 'select units from sale, person where buyer = pid and age = (select size from town)';
    expect(shapeOf(sql)).toMatchInlineSnapshot();
  });

  test('an inequality goes through the domain of outer values', () => {
    const sql = 'select (select count(*) from town where size < age) from person';
    expect(shapeOf(sql)).toMatchInlineSnapshot();
  });

  test('a domain over a join reads it once', () => {
    const sql = 'select (select count(*) from town where size < age + units) from person, sale where buyer = pid';
    expect(shapeOf(sql)).toMatchInlineSnapshot();
  });
});

describe('EXISTS, IN and ANY', () => {
  test('EXISTS keeps an inequality as a join condition', () => {
    const sql = 'select pid from person where exists (select from sale where buyer = pid and units <> age)';
    expect(shapeOf(sql)).toMatchInlineSnapshot();
  });

  test('under OR it is a mark join', () => {
    const sql = 'select pid from person where age = 1 or not exists (select from sale where buyer = pid)';
    expect(shapeOf(sql)).toMatchInlineSnapshot();
  });

  test('NOT IN without NULLs is only an anti join', () => {
    const sql = 'select pid from person where pid not in (select buyer from sale)';
    expect(shapeOf(sql)).toMatchInlineSnapshot();
  });

  test('NOT IN with NULLs is still hashed', () => {
    const sql = 'select pid from person where age not in (select coupon from sale)';
    expect(shapeOf(sql)).toMatchInlineSnapshot();
  });

  test('IN as a filter need not tell NULL from false', () => {
    const sql = 'select pid from person where age in (select distinct coupon from sale)';
    expect(shapeOf(sql)).toMatchInlineSnapshot();
  });

  test('ALL with an order compares with one extreme', () => {
    const sql = 'select pid from person where pid > all (select units from sale)';
    expect(shapeOf(sql)).toMatchInlineSnapshot();
  });

  test('correlation two levels up joins the domain into the middle', () => {
    const sql = `select tid from town where not exists (select from person where home = tid
      and not exists (select from sale where buyer = pid and units = size))`;
    expect(shapeOf(sql)).toMatchInlineSnapshot();
  });
});

describe('LATERAL and ON', () => {
  test('a lateral aggregate is a lookup', () => {
    const sql = 'select pid, n from person, lateral (select count(*) as n from sale where buyer = pid) s';
    expect(shapeOf(sql)).toMatchInlineSnapshot();
  });

  test('a one-sided subquery in ON is answered before the join', () => {
    const sql =
      'select pid, label from person left join town on tid = home and exists (select from sale where item = tid)';
    expect(shapeOf(sql)).toMatchInlineSnapshot();
  });
});
