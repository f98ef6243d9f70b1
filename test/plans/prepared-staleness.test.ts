/** Changes that PostgreSQL has no match for, so that the fuzzer cannot make them under a prepared query. */

import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Database } from '../../dist/api/index.js';

let db: Database;
beforeAll(async () => {
  db = await Database.open({ workers: 0 });
  await db.query('create view clock as select now() as moment');
});
afterAll(() => db.close());

const rowsOf = async (
  text: string,
  parameters: unknown[] = [],
  reader: Pick<Database, 'query'> = db,
): Promise<unknown[][]> => (await reader.query(text, parameters)).arrays();

it('sees a column that an append has widened', async () => {
  const text = 'select sum(size)::text, count(*) from sizes where size > $1';
  await db.load('sizes', [{ size: 1 }, { size: 2 }]);
  expect(await rowsOf(text, [1])).toEqual([['2', 1]]);
  await db.load('sizes', [{ size: 1.25 }], { mode: 'append' });
  expect(await rowsOf(text, [1])).toEqual([['3.25', 2]]);
});

it("follows a view's table when it is replaced, hidden or renamed", async () => {
  const text = 'select a from shown';
  await db.load('base', [{ a: 1, b: 2 }]);
  await db.query('create view shown as select a from base');
  expect(await rowsOf(text)).toEqual([[1]]);
  await db.load('base', [{ b: 3, a: 4 }]);
  expect(await rowsOf(text)).toEqual([[4]]);

  const scope = await db.scope();
  await scope.load('base', [{ b: 5, a: 6 }]);
  expect(await rowsOf(text, [], scope)).toEqual([[6]]);
  await scope.close();

  await db.query('alter table base rename a to c; alter table base rename b to a');
  expect(await rowsOf(text)).toEqual([[4]]);
  await db.query('alter table base rename to moved');
  expect(await rowsOf(text)).toEqual([[4]]);
  await db.load('moved', [{ a: 7, c: 8 }]);
  expect(await rowsOf(text)).toEqual([[8]]);
});

it("keeps two scopes' tables of one name apart", async () => {
  const scopes = [await db.scope(), await db.scope()];
  await scopes[0].load('wanted', [{ item: 'a' }, { item: 'b' }]);
  await scopes[1].load('wanted', [{ item: 'b' }, { item: 'c' }]);
  const text = "select item from wanted where item <> 'b'";
  expect(await rowsOf(text, [], scopes[0])).toEqual([['a']]);
  expect(await rowsOf(text, [], scopes[1])).toEqual([['c']]);
  await expect(rowsOf(text)).rejects.toMatchObject({ code: 'NAME' });
  await Promise.all(scopes.map((scope) => scope.close()));
});

it('lists the tables of each run in information_schema', async () => {
  const text = 'select count(*) from information_schema.tables where table_name like $1';
  expect(await rowsOf(text, ['later%'])).toEqual([[0]]);
  await db.query('create table later1 (a int); create table later2 (a int)');
  expect(await rowsOf(text, ['later%'])).toEqual([[2]]);
});

it("gives a NUMERIC column's scale in Arrow from the rows of each run", async () => {
  const amounts = async (): Promise<number> =>
    (await (await db.query('select x from amounts')).toArrow()).schema.fields[0].type.scale;
  await db.query('create table amounts (x numeric); insert into amounts values (1.5)');
  expect(await amounts()).toBe(1);
  await db.query('insert into amounts values (0.125)');
  expect(await amounts()).toBe(3);
});

it.each<[string, string[]]>([
  ['now()', []],
  ["now() + interval '1 day'", []],
  ['current_timestamp(3)', []],
  ['localtimestamp', []],
  ["'now'::timestamptz", []],
  ['$1::timestamptz', ['now']],
  ['greatest($1, now() - $2::interval)', ['now', '1 day']],
  ['(select moment from clock)', []],
])('reads the clock in each run of %s', async (expression, parameters) => {
  const read = async (): Promise<number> => Number((await rowsOf(`select ${expression}`, parameters))[0][0]);
  const first = await read();
  await sleep(5);
  expect(await read()).toBeGreaterThan(first);
});
