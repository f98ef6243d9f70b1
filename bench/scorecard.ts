import { differenceFrom } from '../test/support/answers.ts';
import { DUCKDB_MODES } from './engines.ts';
import { median } from './statistics.ts';
import type { Trial } from './trials.ts';

export interface Score {
  readonly query: string;
  /** The median time of each engine that ran the query. */
  readonly ms: Readonly<Record<string, number>>;
  /** Errors, and answers of Quoin's that differ from DuckDB's. */
  readonly faults: readonly string[];
}

/** Gathers trials into a score for each query, checking answers as they come so that none is kept. */
export class Scorecard {
  private readonly entries = new Map<string, { times: Record<string, number[]>; faults: Map<string, string> }>();

  add({ query, sql, warmUp, outcomes }: Trial): void {
    const entry = this.entries.get(query) ?? { times: {}, faults: new Map() };
    this.entries.set(query, entry);
    const times: Record<string, number[]> = entry.times;
    for (const [engine, outcome] of Object.entries(outcomes)) {
      if ('error' in outcome) entry.faults.set(engine, outcome.error);
      else if (!warmUp) times[engine] = [...(times[engine] ?? []), outcome.ms];
    }
    const { quoin, duckdb } = outcomes;
    if (quoin && duckdb && 'answer' in quoin && 'answer' in duckdb) {
      const difference = differenceFrom(duckdb.answer.rows, quoin.answer, sql);
      if (difference) entry.faults.set('quoin', `WRONG: ${difference}`);
    }
  }

  scores(): Score[] {
    return [...this.entries].map(([query, { times, faults }]) => ({
      query,
      ms: Object.fromEntries(
        Object.entries(times)
          .filter(([engine]) => !faults.has(engine))
          .map(([engine, samples]) => [engine, median(samples)]),
      ),
      faults: [...faults].map(([engine, fault]) => `${engine}: ${fault}`),
    }));
  }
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
