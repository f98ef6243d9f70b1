import { afterAll, beforeAll, expect, test } from 'vitest';
import { Postgres } from '../support/postgres.ts';
import { codeOf, numbers, RUNAWAY, useDatabase } from './support.ts';

const RESET = 'drop table if exists t; create table t (id integer not null)';
const ROWS = 'select id from t order by id';

const it = useDatabase({}, (db) => db.load('numbers', numbers(5000)));
let postgres: Postgres;
beforeAll(async () => {
  postgres = await Postgres.open();
});
afterAll(() => postgres.close());

const stateOf = (call: Promise<unknown>) =>
  call.then(
    () => 'none',
    (error) => error.sqlState ?? error.code,
  );

/** `+1` inserts that row. */
const expand = (text: string) => text.replace(/\+(\w+)/g, 'insert into t values ($1)');

test.each([
  'begin; +1; +2; commit',
  'begin; +1; rollback',
  'start transaction isolation level serializable; +1; end; begin work; +2; abort; +3',
  '+1; begin; +2; rollback',
  '+1; commit; +2; rollback; +3',
  'begin; +1; commit; +2; +null',
  'begin; +1; commit; begin; +2; +null; commit; +3',
  'begin; begin; +1; commit; commit',
  'begin; +1; commit and chain; +2; rollback and chain; +3; commit',
  '+1; commit and chain',
  'rollback',
  'begin; commit',
  'begin; +1; savepoint a; +2; savepoint b; +3; rollback to a; +4; rollback to a; +5; release a; commit',
  'begin; savepoint a; +1; savepoint a; +2; rollback to a; release a; +3; commit',
  'begin; savepoint a; savepoint b; release a; +1; rollback to b; commit',
  'begin; savepoint a; +1; commit; begin; rollback to a; commit',
  'savepoint a; +1',
  'begin; savepoint a; drop table t; rollback to a; +1; commit',
  'begin read only; +1; commit',
  'begin read only; select 1; commit; +1',
  'begin read only; commit and chain; +1; commit',
  'begin isolation level repeatable read, read write; +1; commit',
  'begin; set transaction isolation level read committed; +1; commit',
  'begin; +1; set transaction read only; +2; commit',
  'create temp table s as select 1 as id; commit; begin; insert into s values (2); rollback; ' +
    'insert into s values (3); commit; insert into t select * from s; drop table s',
  'create temp table s (id integer); commit; drop table s; commit; +1; select * from s',
])('%s ends as in PostgreSQL', async (short) => {
  const text = expand(short);
  await Promise.all([postgres.run(RESET), it.db.query(RESET)]);
  const expected = await stateOf(postgres.run(text));
  await postgres.run('rollback');
  expect(await stateOf(it.db.query(text))).toBe(expected);
  expect((await it.db.query(ROWS)).arrays()).toEqual(await postgres.arrays(ROWS));
  expect((await it.db.tables()).map(({ name }) => name).sort()).toEqual(['numbers', 't']);
});

test('a text that leaves a transaction open is refused before anything runs', async () => {
  await it.db.query(RESET);
  for (const text of ['begin', '+1; commit; begin; +2', 'begin; +1; commit and chain']) {
    await expect(it.db.query(expand(text))).rejects.toMatchObject({
      code: 'UNSUPPORTED',
      message: expect.stringMatching(/db\.transaction/),
    });
  }
  expect((await it.db.query(ROWS)).rowCount).toBe(0);
});

test('the result is that of the last statement that does not control the transaction', async () => {
  await it.db.query(RESET);
  expect((await it.db.query('begin; insert into t values (1), (2); commit')).affectedRows).toBe(2);
  expect((await it.db.query(`begin; delete from t where id = 1; ${ROWS}; rollback`)).arrays()).toEqual([[2]]);
  const readOnly = await it.db.query(`begin; savepoint a; ${ROWS}; commit`, [], { readOnly: true });
  expect(readOnly.arrays()).toEqual([[1], [2]]);
  expect(await codeOf(it.db.query('begin; delete from t; rollback', [], { readOnly: true }))).toBe('READ_ONLY');
});

test('a cancel still works after a COMMIT', async () => {
  await it.db.query(RESET);
  const controller = new AbortController();
  const text = expand(`begin; +1; commit; +2; ${RUNAWAY}`);
  const running = codeOf(it.db.query(text, [], { signal: controller.signal }));
  while ((await it.db.query(ROWS)).rowCount === 0);
  controller.abort();
  expect(await running).toBe('CANCELLED');
  await it.db.query(expand('+3'));
  expect((await it.db.query(ROWS)).arrays()).toEqual([[1], [3]]);
});
