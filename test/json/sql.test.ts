// JSON, row values and the rest of JSONB's functions: each statement gives PostgreSQL's text, names or sqlState.

import { afterAll, beforeAll, expect, test } from 'vitest';
import { Database } from '../../dist/api/index.js';
import { compare, compareStatements } from '../conformance/regress.ts';
import { Postgres } from '../support/postgres.ts';
import { ANSWERED, CHANGES, FAILING, PARAMETERIZED, SETUP } from './statements.ts';

let [db, postgres] = [];
beforeAll(async () => {
  [db, postgres] = await Promise.all([Database.open({ workers: 0 }), Postgres.open()]);
  expect(await compareStatements(db, postgres, SETUP, [])).toMatchObject({ agreed: SETUP.length });
});
afterAll(() => Promise.all([db.close(), postgres.close()]));

const expectAgreement = async (statements: readonly string[]) => {
  const tally = { agreed: 0, failedInBoth: 0, refused: [], differences: [] };
  for (const statement of statements) await compare(db, postgres, statement, tally);
  const { agreed, refused, differences } = tally;
  expect([...refused, ...differences].join('\n')).toBe('');
  expect(agreed, 'statements that both ran').toBe(statements.length);
};

test.each(ANSWERED)('%s', async (statement) => {
  await expectAgreement([statement]);
  const { columns } = await db.query(statement);
  expect(columns.map(({ name }) => name)).toEqual((await postgres.query(statement)).columns);
});

test.each(FAILING)('%s fails', async (statement) => {
  const state = await postgres.run(statement).then(
    () => 'no error',
    (error) => error.code,
  );
  await expect(db.query(statement)).rejects.toMatchObject({ sqlState: state });
});

test.each(PARAMETERIZED)('%s takes JS values as JSON', async (statement, ...values) => {
  for (const value of values) {
    const expected = await postgres.arrays(statement, [value]);
    expect((await db.query(statement, [value])).arrays()).toEqual(expected);
  }
});

test('writes', () => expectAgreement(CHANGES));

test('a malformed document is shown with its place', async () => {
  await expect(db.query(`select '{"é😀": [1,]}'::json`)).rejects.toThrow('at character 11');
  await expect(db.query(`select '(1,a'::pet`)).rejects.toThrow('at character 5');
});

test('depth and size have limits', async () => {
  const nested = (depth: number) => db.query("select json_typeof((repeat('[', $1) || repeat(']', $1))::json)", [depth]);
  expect((await nested(1000)).arrays()).toEqual([['array']]);
  await expect(nested(1001)).rejects.toMatchObject({ code: 'LIMIT' });
  await expect(db.query("update person set props['list'][2000000000] = '1'")).rejects.toMatchObject({ code: 'LIMIT' });
});

test('padding cannot grow rows without bound', async () => {
  const padded = db.query('select cardinality(a) from json_to_recordset($1) as x (a char(10000000)[])', [
    [{ a: Array(1000).fill('') }],
  ]);
  await expect(padded).rejects.toMatchObject({ code: 'LIMIT' });
});

test('a parameter that JSON cannot hold is refused', async () => {
  const circle = { self: {} };
  circle.self = circle;
  for (const value of [circle, [new WeakMap()], Promise.resolve(), { nul: '\0' }])
    await expect(db.query('select $1::jsonb', [value])).rejects.toMatchObject({ code: 'INPUT' });
  await expect(db.query('select from person where name = $1', [{ a: 1 }])).rejects.toMatchObject({ code: 'INPUT' });
});

test('a row is not stored', async () => {
  await expect(db.query('create table copy as select pet from pet')).rejects.toThrow('to_jsonb');
});
