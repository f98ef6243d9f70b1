import { afterAll, beforeAll, expect, test } from 'vitest';
import { Database } from '../../dist/api/index.js';
import { compareStatements } from '../conformance/regress.ts';
import { Postgres } from '../support/postgres.ts';
import { CORRELATED } from './correlated.ts';
import { BY_TYPE, OTHERS } from './statements.ts';

let postgres: Postgres;
let db: Database;
beforeAll(async () => {
  [postgres, db] = await Promise.all([Postgres.open(), Database.open({ workers: 0 })]);
});
afterAll(() => Promise.all([postgres.close(), db.close()]));

async function expectAgreement(statements: readonly string[]): Promise<number> {
  const { refused, differences, failedInBoth } = await compareStatements(db, postgres, [], statements);
  expect([...refused, ...differences].join('\n')).toBe('');
  return failedInBoth;
}

test.each(BY_TYPE)('arrays of %s behave as in PostgreSQL', async (_, statements) => {
  // Only the repeated key fails.
  expect(await expectAgreement(statements)).toBe(1);
});

test('array functions, casts and writes behave as in PostgreSQL', async () => {
  expect(await expectAgreement(OTHERS)).toBe(21);
});

test("a subquery over each row's own items behaves as in PostgreSQL, also with many items", async () => {
  expect(await expectAgreement(CORRELATED)).toBe(0);
});
