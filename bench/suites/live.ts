import { tableFilesOf } from '../data.ts';
import { openWritableEngine, type WritableEngine } from '../engines.ts';
import type { SuiteResult } from '../results.ts';
import { type Score, scoresOf } from '../scorecard.ts';
import { enginesOf, type Settings } from '../settings.ts';
import { arrivalsBefore, eventWrites } from '../workloads/events.ts';
import { type BenchQuery, workloadOf } from '../workloads/workload.ts';

/** A dashboard over a table that changes: no query sees the same rows or the same parameters twice. */
export async function live(settings: Settings): Promise<SuiteResult[]> {
  const { scale = 1, rounds = 60 } = settings;
  const { queries } = workloadOf({ name: 'events', scale, only: settings.query });
  const schedule = { warmUps: Math.ceil(rounds / 3), rounds, firstSeed: 1 };

  const growing = await openEngines(settings);
  const write = async (query: BenchQuery, round: number): Promise<void> => {
    if (query !== queries[0]) return;
    for (const engine of Object.values(growing)) await engine.append('events', arrivalsBefore(round, scale));
  };
  const afterAppends = await scoresOf(growing, queries, { ...schedule, write });

  const keyed = await openEngines(settings);
  for (const engine of Object.values(keyed)) await engine.run('alter table events add primary key (id)');
  const writes = eventWrites(scale);
  const after = (turn: number): BenchQuery[] =>
    queries.map((query) => ({ ...query, parameters: (seed) => query.parameters?.(writes.length * seed + turn) ?? [] }));
  const mixed = await scoresOf(
    keyed,
    writes.flatMap((each, turn) => [each, ...after(turn)]),
    schedule,
  );
  const isWrite = ({ query }: Score): boolean => writes.some(({ name }) => name === query);

  return [
    { title: `Live events, scale ${scale}`, scores: afterAppends, figures: [] },
    {
      title: `Live events between writes, scale ${scale}`,
      scores: mixed.filter((score) => !isWrite(score)),
      figures: [],
    },
    { title: `Writes to live events, scale ${scale}`, scores: mixed.filter(isWrite), figures: [] },
  ];
}

async function openEngines(settings: Settings): Promise<Record<string, WritableEngine>> {
  const files = await tableFilesOf({ name: 'events', scale: settings.scale ?? 1 });
  const engines: Record<string, WritableEngine> = {};
  for (const name of enginesOf(settings)) {
    if (name !== 'duckdb-wasm') engines[name] = await openWritableEngine(name, files, settings.workers);
  }
  return engines;
}
