import { readdirSync, readFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Database } from '../../dist/api/index.js';
import type { Cluster } from '../../dist/cluster/cluster.js';
import { type Duck, quoteText } from '../support/duckdb.ts';
import { rowDifference } from '../support/postgres.ts';
import { SUITES } from './suites.ts';
import { rowCounts, tpcdsRows } from './tpcds-data.ts';

export function tpcdsQueries(): { name: string; sql: string }[] {
  const folder = `${SUITES}tpcds/queries/`;
  return readdirSync(folder).map((file) => ({
    name: file.replace('.sql', ''),
    sql: readFileSync(folder + file, 'utf8'),
  }));
}

interface Loader {
  load(table: string, path: string): Promise<unknown>;
}

/** Gives both engines the same tables. */
export async function loadTpcds(db: Loader, duck: Duck, storeSales: number): Promise<void> {
  const counts = rowCounts(storeSales);
  const directory = await mkdtemp(join(tmpdir(), 'quoin-tpcds-'));
  try {
    for (const table of Object.keys(counts)) {
      await duck.run(readFileSync(`${SUITES}tpcds/schema/${table}.sql`, 'utf8'));
      const described = (await duck.arrays(`describe ${table}`)) as string[][];
      const columns = described.map(([name, type, nullable]) => ({ name, type, notNull: nullable === 'NO' }));
      const path = join(directory, `${table}.parquet`);
      await duck.run(`insert into ${table} ${tpcdsRows(table, columns, counts)}; copy ${table} to ${quoteText(path)}`);
      await db.load(table, path);
    }
  } finally {
    await rm(directory, { recursive: true });
  }
}

const FINAL_LIMIT = /\blimit\s+\d+\s*;?\s*$/i;

/**
 * Compares a query's rows, in order. Many queries leave ties in their order, which a LIMIT may cut anywhere, so where
 * the rows differ the two engines must instead agree on all the rows that there are without the LIMIT.
 */
export async function checkTpcds(
  db: Pick<Database, 'query'>,
  duck: Duck,
  sql: string,
): Promise<{ rows: number; inOrder: boolean; difference?: string }> {
  const both = async (text: string): Promise<[unknown[][], unknown[][]]> => [
    await duck.arrays(text),
    (await db.query(text)).arrays(),
  ];
  const [expected, actual] = await both(sql);
  const rows = expected.length;
  const inOrder = rowDifference(expected, actual, true);
  if (inOrder === undefined) return { rows, inOrder: true };
  const difference = rows === actual.length ? rowDifference(...(await both(sql.replace(FINAL_LIMIT, '')))) : inOrder;
  return { rows, inOrder: false, difference };
}

/** Loads a cluster with all but the tiniest tables spread, however small they are, and a channel's facts partitioned alike. */
export function spreading(cluster: Cluster): Loader {
  const keys: Record<string, string> = {
    catalog_sales: 'cs_item_sk',
    catalog_returns: 'cr_item_sk',
    item: 'i_item_sk',
  };
  const isTiny = (table: string): boolean => rowCounts(1_000_000)[table] < 50;
  return {
    load: (table, path) =>
      cluster.load(table, path, keys[table] ? { partitionBy: keys[table] } : { replicated: isTiny(table) }),
  };
}
