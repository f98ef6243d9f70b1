import { type Answer, differenceFrom } from '../test/support/answers.ts';
import { DUCKDB_MODES, type Engine } from './engines.ts';
import { median } from './statistics.ts';
import { runTrials, type Schedule, type Trial } from './trials.ts';
import type { BenchQuery } from './workloads/workload.ts';

export interface Score {
  readonly query: string;
  /** The median time of each engine that ran the query. */
  readonly ms: Readonly<Record<string, number>>;
  /** Each engine's time in the first round, when neither it nor its process had met the query. */
  readonly firstMs?: Readonly<Record<string, number>>;
  /** Errors, and answers of Quoin's that differ from DuckDB's. */
  readonly faults: readonly string[];
}

interface Entry {
  readonly times: Record<string, number[]>;
  readonly firstMs: Record<string, number>;
  readonly faults: Map<string, string>;
}

/** Gathers trials into a score for each query, checking answers as they come so that none is kept. */
export class Scorecard {
  private readonly entries = new Map<string, Entry>();

  add({ query, sql, warmUp, tolerance, outcomes }: Trial): void {
    const entry: Entry = this.entries.get(query) ?? { times: {}, firstMs: {}, faults: new Map() };
    this.entries.set(query, entry);
    const { times, firstMs } = entry;
    for (const [engine, outcome] of Object.entries(outcomes)) {
      if ('error' in outcome) entry.faults.set(engine, outcome.error);
      else if (warmUp) firstMs[engine] ??= outcome.ms;
      else times[engine] = [...(times[engine] ?? []), outcome.ms];
    }
    const { quoin, duckdb } = outcomes;
    if (quoin && duckdb && 'answer' in quoin && 'answer' in duckdb) {
      const difference = differenceFrom(
        tolerance ? tolerating(duckdb.answer, quoin.answer, tolerance) : duckdb.answer.rows,
        quoin.answer,
        sql,
      );
      if (difference) entry.faults.set('quoin', `WRONG: ${difference}`);
    }
  }

  scores(): Score[] {
    return [...this.entries].map(([query, { times, firstMs, faults }]) => ({
      query,
      firstMs,
      ms: Object.fromEntries(
        Object.entries(times)
          .filter(([engine]) => !faults.has(engine))
          .map(([engine, samples]) => [engine, median(samples)]),
      ),
      faults: [...faults].map(([engine, fault]) => `${engine}: ${fault}`),
    }));
  }
}

/** The expected rows, with each number that the actual one is close enough to replaced by it. */
function tolerating(expected: Answer, actual: Answer, tolerance: number): Answer['rows'] {
  return expected.rows.map((row, index) =>
    row.map((value, column) => {
      const found = actual.rows[index]?.[column];
      const isClose =
        typeof value === 'number' && typeof found === 'number' && Math.abs(found / value - 1) <= tolerance;
      return isClose ? found : value;
    }),
  );
}

/** DuckDB's time in its better storage mode. */
export function duckdbTime({ ms }: Score): number | undefined {
  const times = DUCKDB_MODES.flatMap((mode) => ms[mode] ?? []);
  return times.length > 0 ? Math.min(...times) : undefined;
}

/** How many times as fast as DuckDB Quoin is. */
export function ratioOf(score: Score): number | undefined {
  const duckdb = duckdbTime(score);
  return duckdb === undefined || score.ms.quoin === undefined ? undefined : duckdb / score.ms.quoin;
}

/** The same for the first round. */
export function firstRatioOf(score: Score): number | undefined {
  return ratioOf(score) === undefined ? undefined : ratioOf({ ...score, ms: score.firstMs ?? {} });
}

/** Runs the trials, and then closes the engines. */
export async function scoresOf(
  engines: Readonly<Record<string, Engine>>,
  queries: readonly BenchQuery[],
  schedule: Schedule,
): Promise<Score[]> {
  const scorecard = new Scorecard();
  for await (const trial of runTrials(engines, queries, schedule)) scorecard.add(trial);
  for (const engine of Object.values(engines)) await engine.close();
  return scorecard.scores();
}
