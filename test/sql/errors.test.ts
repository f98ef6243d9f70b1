import { afterAll, beforeAll, expect, test } from 'vitest';
import { useDatabase } from '../api/support.ts';
import { Postgres } from '../support/postgres.ts';
import { FAILING_NEARBY, FAILING_TO_BIND, FAILING_TO_RUN } from './failing.ts';
import { SETUP } from './fixture.ts';

const atUm = useDatabase({ workers: 0 }, (db) => db.query(SETUP));
const onPps = useDatabase({ joinMode: 'distributed' }, (db) => db.query(SETUP));
let postgres: Postgres;
beforeAll(async () => {
  postgres = await Postgres.open();
  await postgres.run(SETUP);
});
afterAll(() => postgres.close());

const failureOf = (call: Promise<unknown>) =>
  call.then(
    () => ({}),
    (error) => error,
  );

/** Quoin may also give a position where PostgreSQL gives none. */
async function differences(db, statements: readonly string[]): Promise<string> {
  const found: string[] = [];
  for (const sql of statements) {
    const [actual, expected] = await Promise.all([failureOf(db.query(sql)), failureOf(postgres.run(sql))]);
    if (!expected.code || actual.sqlState !== expected.code) {
      found.push(`${sql}: ${actual.sqlState}, not ${expected.code} (${actual.message?.split('\n')[0]})`);
    }
    if (expected.position && actual.position !== Number(expected.position)) {
      found.push(`${sql}: at ${actual.position}, not ${expected.position}`);
    }
  }
  return found.join('\n');
}

test("a statement that is wrong has PostgreSQL's state and position", async () => {
  expect(await differences(atUm.db, FAILING_TO_BIND)).toBe('');
});

test.each(FAILING_NEARBY)("PostgreSQL's state, and a position: %s", async (sql) => {
  const { code } = await failureOf(postgres.run(sql));
  await expect(atUm.db.query(sql)).rejects.toMatchObject({ sqlState: code, position: expect.any(Number) });
});

test("a row that fails has PostgreSQL's state, on whichever thread", async () => {
  expect(await differences(atUm.db, FAILING_TO_RUN)).toBe('');
  expect(await differences(onPps.db, FAILING_TO_RUN)).toBe('');
});

test('faults that are not in the SQL have a state too, and no position', async () => {
  const { db } = atUm;
  const failures = await Promise.all(
    [
      db.query('delete from emp', [], { readOnly: true }),
      db.query('select 1', [], { signal: AbortSignal.abort() }),
      db.load('emp', [{ id: 1 }], { mode: 'create' }),
      db.load('emp', [{ name: 'no id' }], { mode: 'append' }),
      db.query('select $1::int'),
    ].map(failureOf),
  );
  expect(failures.map(({ sqlState }) => sqlState)).toEqual(['25006', '57014', '42P07', '23502', '42P02']);
  expect(failures.map(({ position }) => position)).toEqual([undefined, undefined, undefined, undefined, 8]);
});
