import { tableFilesOf } from '../data.ts';
import { openWritableEngine, type WritableEngine } from '../engines.ts';
import type { SuiteResult } from '../results.ts';
import { scoresOf } from '../scorecard.ts';
import { enginesOf, type Settings } from '../settings.ts';
import { arrivalsBefore } from '../workloads/events.ts';
import { type BenchQuery, workloadOf } from '../workloads/workload.ts';

/** A dashboard over a table that grows: no query sees the same rows or the same parameters twice. */
export async function live(settings: Settings): Promise<SuiteResult> {
  const { scale = 1, rounds = 60 } = settings;
  const files = await tableFilesOf({ name: 'events', scale });
  const engines: Record<string, WritableEngine> = {};
  for (const name of enginesOf(settings)) {
    if (name !== 'duckdb-wasm') engines[name] = await openWritableEngine(name, files, settings.workers);
  }
  const { queries } = workloadOf({ name: 'events', scale, only: settings.query });
  const write = async (query: BenchQuery, round: number): Promise<void> => {
    if (query !== queries[0]) return;
    for (const engine of Object.values(engines)) await engine.append('events', arrivalsBefore(round, scale));
  };
  const scores = await scoresOf(engines, queries, { warmUps: Math.ceil(rounds / 3), rounds, firstSeed: 1, write });
  return { title: `Live events, scale ${scale}`, scores, figures: [] };
}
