import { tableFilesOf } from '../data.ts';
import type { Engine } from '../engines.ts';
import type { Figure, SuiteResult } from '../results.ts';
import { scoresOf } from '../scorecard.ts';
import { type Settings, warmSchedule } from '../settings.ts';
import { COLUMN_TWINS } from '../workloads/json.ts';
import { workloadOf } from '../workloads/workload.ts';
import { loadEngines, memoryFigures } from './interleaved.ts';

const TWIN_ROUNDS = { warmUps: 20, rounds: 41, firstSeed: 1 };

/** Quoin alone runs each query on shredded paths and on real columns in turn. */
async function timesOverColumns(quoin: Engine, scale: number): Promise<Figure[]> {
  const names = COLUMN_TWINS.map(({ name }) => name.replace('-columns', ''));
  const onPaths = workloadOf({ name: 'json', scale }).queries.filter(({ name }) => names.includes(name));
  const scores = await scoresOf({ quoin: { ...quoin, close: () => {} } }, [...onPaths, ...COLUMN_TWINS], TWIN_ROUNDS);
  const timeOf = (name: string): number => scores.find(({ query }) => query === name)?.ms.quoin ?? Number.NaN;
  return names.map((name) => ({
    name: `The query ${name} on shredded paths`,
    value: timeOf(name) / timeOf(`${name}-columns`),
    unit: "times real columns' time",
    target: 'at most 1.5',
  }));
}

export async function json(settings: Settings): Promise<SuiteResult> {
  const { scale = 1 } = settings;
  const { engines, loadSeconds } = await loadEngines(await tableFilesOf({ name: 'json', scale }), settings);
  const figures = [
    ...(await memoryFigures(engines)),
    ...Object.entries(loadSeconds).map(([name, value]) => ({ name: `Loading Parquet, ${name}`, value, unit: 's' })),
    ...(await timesOverColumns(engines.quoin, scale)),
  ];
  const { queries } = workloadOf({ name: 'json', scale, only: settings.query });
  return {
    title: `JSON events, scale ${scale}`,
    scores: await scoresOf(engines, queries, warmSchedule(settings, scale)),
    figures,
  };
}
