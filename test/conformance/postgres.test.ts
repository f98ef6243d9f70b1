/**
 * PostgreSQL's own regression tests: Quoin may refuse a statement, but may not answer it differently.
 *
 * `QUOIN_REGRESS=numeric npx vitest run test/conformance/postgres` runs one file, listed here or not, and also prints
 * what was refused.
 */

import { existsSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Database } from '../../dist/api/index.js';
import { Postgres } from '../support/postgres.ts';
import { compareStatements, isQuery, statementsOf } from './regress.ts';
import { POSTGRES_SUITE } from './suites.ts';

const FILES: readonly string[] = [
  // One name a line.
  'arrays',
  'char',
  'insert_conflict',
  'json',
  'jsonb_jsonpath',
  'timestamptz',
  'merge',
  'numeric',
  'regex',
  'varchar',
];

/** Stands in for the tables that PostgreSQL's suite makes before it runs these files. */
const SETUP: readonly string[] = [
  'create table char_tbl (f1 char(4))',
  "insert into char_tbl values ('x'), ('xy'), ('wxyz')",
  'create table varchar_tbl (f1 varchar(4))',
  "insert into varchar_tbl values ('x'), ('xy'), ('wxyz')",
  'create table int4_tbl (f1 integer)',
  'insert into int4_tbl values (0), (70001), (-70001), (2147483647), (-2147483647)',
  'create table int8_tbl (q1 bigint, q2 bigint)',
  'insert into int8_tbl values (17, 905), (17, 8123456789012345), (8123456789012345, -8123456789012345)',
];

/** The two engines run a statement a moment apart, so they cannot agree on these. */
const READS_CLOCK = /'(?:now|today|tomorrow|yesterday)\b/;

/** Of a file's queries that PostgreSQL answers, the share that must agree. Arrays of several dimensions are left aside. */
const LEAST_SHARES: Readonly<Record<string, number>> = { arrays: 0.85 };

const chosen = process.env.QUOIN_REGRESS;

describe.runIf(existsSync(POSTGRES_SUITE))("PostgreSQL's regression tests", () => {
  let postgres: Postgres;
  beforeAll(async () => {
    postgres = await Postgres.open();
  });
  afterAll(() => postgres.close());

  test.each(chosen ? chosen.split(',') : FILES)('%s', async (name) => {
    const statements = (await statementsOf(readFileSync(`${POSTGRES_SUITE}${name}.sql`, 'utf8'))).filter(
      (sql) => !READS_CLOCK.test(sql),
    );
    const db = await Database.open({ workers: 0 });
    const tally = await compareStatements(db, postgres, SETUP, statements).finally(() => db.close());
    const { agreed, failedInBoth, refused, differences } = tally;
    if (chosen) console.log(refused.map((refusal) => `refused: ${refusal}`).join('\n'));
    console.log(
      `${name}: ${agreed} agreed, ${failedInBoth} failed in both, ${refused.length} refused, ${differences.length} differ`,
    );
    const missed = refused.filter((refusal) => isQuery(refusal) && !refusal.includes('several dimensions')).length;
    console.log(`${name}: ${tally.agreedQueries} of ${tally.agreedQueries + missed} queries agreed`);
    expect(differences.join('\n')).toBe('');
    expect(tally.agreedQueries).toBeGreaterThanOrEqual((LEAST_SHARES[name] ?? 0) * (tally.agreedQueries + missed));
    expect(agreed + failedInBoth).toBeGreaterThan(SETUP.length);
  });
});
