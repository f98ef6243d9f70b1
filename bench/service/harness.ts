import { Database, type DatabaseOptions } from '../../dist/api/index.js';
import { loadTpch, TPCH_QUERIES, tpchQuery } from '../../dist/tpch/index.js';
import { differenceFrom } from '../../test/support/answers.ts';

export interface Settings {
  /** Of the TPC-H data. */
  readonly scale: number;
  /** Multiplies the number of rounds, or the duration. */
  readonly effort: number;
}

/** Figures by name. A benchmark throws if an answer is wrong. */
export type Benchmark = (settings: Settings) => Promise<Record<string, number>>;

export const WORKERS = 2;

/** Gives no row for days. */
export const RUNAWAY = `
  select count(*) from orders a, orders b, orders c where (a.o_custkey + b.o_custkey + c.o_custkey) % 7 = 9`;

export async function openTpch(scale: number, options: DatabaseOptions = {}): Promise<Database> {
  const db = await Database.open({ workers: WORKERS, ...options });
  await loadTpch(db, { scale });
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

export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(share * values.length))];
}

export function residentMegabytes(): number {
  return process.memoryUsage.rss() / 1e6;
}

/** The peak of each quarter of a run's samples. Level memory shows as equal peaks after the first. */
export function peaksByQuarter(samples: readonly number[]): Record<string, number> {
  const quarter = (index: number): number[] =>
    samples.slice((index * samples.length) / 4, ((index + 1) * samples.length) / 4);
  return Object.fromEntries(
    [0, 1, 2, 3].map((index) => [`peak MB in quarter ${index + 1}`, Math.max(...quarter(index))]),
  );
}
