import { afterAll, beforeAll, expect, test } from 'vitest';
import { Database } from '../../dist/api/index.js';
import { compareStatements } from '../conformance/regress.ts';
import { Postgres } from '../support/postgres.ts';
import { CORRELATED } from './correlated.ts';
import { BY_TYPE, OTHERS, SAMPLES } from './statements.ts';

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

test("information_schema names the type of an array's items", async () => {
  const columns = Object.keys(SAMPLES).map((type, place) => `one${place} ${type}, many${place} ${type}[]`);
  const statements = [
    `create table described (${columns})`,
    "select column_name::text, data_type::text, udt_name::text from information_schema.columns where table_name = 'described'",
  ];
  expect(await expectAgreement(statements)).toBe(0);
});

test('a row that fails the FILTER of a DISTINCT aggregate gives it no NULL', async () => {
  const rows = 'from (values (1, 1), (1, 2), (1, 2), (2, null), (2, 3), (3, 1)) as t(k, x)';
  const calls = [
    'array_agg(distinct x order by x)',
    'jsonb_agg(distinct x order by x)',
    'json_agg(distinct x order by x)::text',
  ];
  const statements = calls.flatMap((call) => {
    const filtered = (test: string) => call.replace(')', `) filter (where ${test})`);
    return [
      `select k, ${filtered('x > 1')} ${rows} group by k`,
      `select k, ${filtered('k = 2')}, ${filtered('false')}, count(distinct k), avg(x) ${rows} group by k`,
    ];
  });
  expect(await expectAgreement(statements)).toBe(0);
});

test('an unmatched row of a left join gives a collecting aggregate its NULL', async () => {
  const tables = ['create table owners (id int primary key)', 'create table pets (owner int, age int)'];
  const rows = ['insert into owners values (1), (2), (3)', 'insert into pets values (1, 4), (1, 4), (1, 4), (2, 7)'];
  const queries = ['array_agg(age)', 'jsonb_agg(age)', 'json_agg(age)::text'].map(
    (call) => `select id, ${call} from owners left join pets on owner = id group by id`,
  );
  expect(await expectAgreement([...tables, ...rows, ...queries])).toBe(0);
});
