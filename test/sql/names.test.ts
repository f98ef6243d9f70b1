import { expect, test } from 'vitest';
import { bindSelect, bindSql, madeUpTable } from '../support/planning.ts';

const LONG = `Total${'é'.repeat(70)}`;
const tables = [
  madeUpTable('Users', 1, {
    userId: 'int',
    name: 'text',
    Name: 'int',
    'First "Name"': 'text',
    [`${LONG}A`]: 'int',
    [`${LONG}B`]: 'text',
  }),
  madeUpTable('orders', 1, { USERID: 'int', Year: 'int' }),
];

const columnsOf = (sql: string) =>
  bindSelect(sql, tables).query.outputs.map(({ name, column }) => `${name}:${column.type.kind}`);

test.each([
  ['select userid, USERID, users.UserID from USERS', ['userId:integer', 'userId:integer', 'userId:integer']],
  ['select name, Name, "Name" from users', ['name:text', 'Name:integer', 'Name:integer']],
  ['select "First ""Name""" from "Users"', ['First "Name":text']],
  [
    'select userId as totalRevenue, 1 "A b", userId UserId from users',
    ['totalRevenue:integer', 'A b:integer', 'UserId:integer'],
  ],
  [
    'select COUNT(*) as Count, count(*), max(YEAR) AS year from orders',
    ['Count:bigint', 'count:bigint', 'year:integer'],
  ],
  ["select DATE '2020-01-01' as Date, case when true then 1 end as End", ['Date:date', 'End:integer']],
  [`select ${LONG}B, ${LONG}a, 1 as ${LONG}C from users`, [`${LONG}B:text`, `${LONG}A:integer`, `${LONG}C:integer`]],
  [
    "select 'X', $a$ X $a$, e'\\' X' /* X /* X */ X */ -- X\n as x, 1 as X",
    ['?column?:text', '?column?:text', 'x:text', 'X:integer'],
  ],
  ['select * from (select 1 as a, 2) as T (Aa, AA)', ['Aa:integer', 'AA:integer']],
  ['with Totals (theSum) as (select 1) select TOTALS.THESUM from totals order by thesum', ['theSum:integer']],
  ['select userid, year from users natural join orders', ['userId:integer', 'Year:integer']],
  ['select userid from orders join users using (UserId)', ['USERID:integer']],
  ['select userId, USERID from users, orders', ['userId:integer', 'USERID:integer']],
])('%s', (sql, expected) => {
  expect(columnsOf(sql)).toEqual(expected);
});

test('a name that matches two columns only by ignoring case is ambiguous', () => {
  expect(() => columnsOf('select NAME from users')).toThrow(/ambiguous/);
});

test('statements keep the spelling of what they name', () => {
  const bound = (sql: string) => bindSql(sql, tables).statement;
  expect(bound('CREATE TABLE Text (Text TEXT NOT NULL, "a B" INT, PRIMARY KEY (TEXT))')).toMatchObject({
    name: 'Text',
    columns: [
      { name: 'Text', notNull: true },
      { name: 'a B', notNull: false },
    ],
  });
  expect(bound('create view myView (aB) as select 1')).toMatchObject({ view: { name: 'myView', columnNames: ['aB'] } });
  expect(bound('drop table ORDERS, users')).toMatchObject({ dropped: [{ name: 'orders' }, { name: 'Users' }] });
  expect(bound('alter table orders rename to Orders')).toMatchObject({ relation: { name: 'orders' }, to: 'Orders' });
  expect(bound('alter table orders rename year to YEAR')).toMatchObject({ index: 1, to: 'YEAR' });
  expect(bound('update users set Name = length(name), name = Name').kind).toBe('write');
});
