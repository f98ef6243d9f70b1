import { Database } from '../../dist/api/index.js';
import { loadTpch, TPCH_QUERIES, tpchQuery } from '../../dist/tpch/index.js';
import { type Answer, differenceFrom } from '../support/answers.ts';
import { Duck } from '../support/duckdb.ts';
import { differenceFromReference } from './reference.ts';

export interface Setup {
  readonly workers: number;
  readonly joinMode: 'auto' | 'distributed' | 'centralized';
}

/** A query, and the judge of its answer, which says what is wrong if anything is. */
export interface Check {
  readonly name: string;
  readonly sql: string;
  judge(answer: Answer): string | undefined;
}

export const SETUPS: readonly Setup[] = [0, 1, 2, 4].flatMap((workers) =>
  (['distributed', 'centralized'] as const).map((joinMode) => ({ workers, joinMode })),
);

export function referenceChecks(scale: number): Check[] {
  return TPCH_QUERIES.map(({ number }) => {
    const sql = tpchQuery(number, { scale });
    return { name: `Q${number}`, sql, judge: (answer) => differenceFromReference(scale, number, sql, answer) };
  });
}

export async function duckdbChecks(scale: number, seeds: readonly number[]): Promise<Check[]> {
  const duck = await Duck.open();
  await duck.loadTpch(scale);
  const checks: Check[] = [];
  for (const seed of seeds) {
    for (const { number } of TPCH_QUERIES) {
      const sql = tpchQuery(number, { scale, seed });
      const expected = await duck.arrays(sql);
      checks.push({ name: `Q${number}, seed ${seed}`, sql, judge: (answer) => differenceFrom(expected, answer, sql) });
    }
  }
  duck.close();
  return checks;
}

/** Runs the checks on a new database, and returns a line for each that fails. */
export async function failuresOf(checks: readonly Check[], scale: number, setup: Setup): Promise<string[]> {
  const db = await Database.open(setup);
  try {
    await loadTpch(db, { scale });
    return await failuresIn(db, checks);
  } finally {
    await db.close();
  }
}

/** The same on a database or a cluster that has the tables. */
export async function failuresIn(db: Pick<Database, 'query'>, checks: readonly Check[]): Promise<string[]> {
  const failures: string[] = [];
  for (const { name, sql, judge } of checks) {
    const fault = await db.query(sql).then(
      (result) => judge({ columns: result.columns.map((column) => column.name), rows: result.arrays() }),
      (error: Error) => error.message,
    );
    if (fault !== undefined) failures.push(`${name}: ${fault}`);
  }
  return failures;
}
