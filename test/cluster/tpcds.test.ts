import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { HAS_SUITES } from '../conformance/suites.ts';
import { checkTpcds, loadTpcds, spreading, tpcdsQueries } from '../conformance/tpcds.ts';
import { Duck } from '../support/duckdb.ts';
import { useCluster } from './support.ts';

describe.runIf(HAS_SUITES)('TPC-DS on three nodes agrees with DuckDB', () => {
  const shared = useCluster({ workers: 0 });
  let duck: Duck;
  beforeAll(async () => {
    duck = await Duck.open();
    await loadTpcds(spreading(shared.cluster), duck, 20_000);
  });
  afterAll(() => duck?.close());

  test.each(HAS_SUITES ? tpcdsQueries() : [])('query $name', async ({ sql }) => {
    expect((await checkTpcds(shared.cluster, duck, sql)).difference).toBeUndefined();
  });
});
