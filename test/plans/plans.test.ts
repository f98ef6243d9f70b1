import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { Database } from '../../dist/api/index.js';
import { loadTpch, TPCH_QUERIES, tpchQuery } from '../../dist/tpch/index.js';

// A change to the optimizer shows up as a diff of the files beside this one. `npx vitest run test/plans --update` rewrites them.

const SCALE = 0.1;

describe('the plans of the TPC-H queries', () => {
  let db: Database;
  beforeAll(async () => {
    db = await Database.open({ workers: 0 });
    await loadTpch(db, { scale: SCALE });
  });
  afterAll(() => db.close());

  it.each(TPCH_QUERIES.map(({ number }) => number))('are as checked in: Q%d', async (number) => {
    const { text } = await db.explain(tpchQuery(number, { scale: SCALE }));
    await expect(`${text}\n`).toMatchFileSnapshot(`q${String(number).padStart(2, '0')}.txt`);
  });
});
