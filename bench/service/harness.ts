import { Database } from '../../dist/api/index.js';
import { TPCH_QUERIES, tpchQuery } from '../../dist/tpch/index.js';
import { differenceFrom } from '../../test/support/answers.ts';
import { tableFilesOf } from '../data.ts';
import type { WorkloadChoice } from '../workloads/workload.ts';
import type { Figure } from './figures.ts';

export interface Settings {
  /** Of the TPC-H data. */
  readonly scale: number;
  /** Multiplies the number of rounds, or the duration. */
  readonly effort: number;
}

/** A benchmark throws if an answer is wrong. */
export type Benchmark = (settings: Settings) => Promise<Figure[]>;

/** One that leaves the TPC-H tables as it found them, so that the next need not load them again. */
export type TpchBenchmark = (db: Database, settings: Settings) => Promise<Figure[]>;

export const WORKERS = 2;

/** Gives no row for days. */
export const RUNAWAY = `
  select count(*) from orders a, orders b, orders c where (a.o_custkey + b.o_custkey + c.o_custkey) % 7 = 9`;

export async function openWorkload(choice: WorkloadChoice): Promise<Database> {
  const db = await Database.open({ workers: WORKERS });
  for (const { table, path } of await tableFilesOf(choice)) await db.load(table, path);
  return db;
}

/** Runs the 22 queries once each, alone, and returns functions that run them again and check the answer against that. */
export async function checkedQueries(
  db: Database,
  scale: number,
): Promise<((signal?: AbortSignal) => Promise<void>)[]> {
  const runners = [];
  for (const { number } of TPCH_QUERIES) {
    const text = tpchQuery(number, { scale });
    const expected = (await db.query(text)).arrays();
    runners.push(async (signal?: AbortSignal): Promise<void> => {
      const result = await db.query(text, [], { signal });
      const columns = result.columns.map((column) => column.name);
      const difference = differenceFrom(expected, { columns, rows: result.arrays() }, text);
      if (difference) throw new Error(`Q${number} gave ${difference}.`);
    });
  }
  return runners;
}

export async function millisecondsOf(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export function residentMegabytes(): number {
  return process.memoryUsage.rss() / 1e6;
}
