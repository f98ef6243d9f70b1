import { afterAll, describe, expect, test } from 'vitest';
import { useDatabase } from '../api/support.ts';
import { Duck } from '../support/duckdb.ts';
import { HAS_SUITES } from './suites.ts';
import { checkTpcds, loadTpcds, tpcdsQueries } from './tpcds.ts';

describe.runIf(HAS_SUITES)('TPC-DS agrees with DuckDB', () => {
  let duck: Duck;
  let withRows = 0;
  const shared = useDatabase({}, async (db) => {
    duck = await Duck.open();
    await loadTpcds(db, duck, 20_000);
  });
  afterAll(() => duck?.close());

  test.each(HAS_SUITES ? tpcdsQueries() : [])('query $name', async ({ sql }) => {
    const { rows, difference } = await checkTpcds(shared.db, duck, sql);
    expect(difference).toBeUndefined();
    if (rows > 0) withRows++;
  });

  test('most queries return rows', () => {
    expect(withRows).toBeGreaterThanOrEqual(80);
  });
});
