import { type TableFile, tableFilesOf } from '../data.ts';
import { type Engine, openEngine } from '../engines.ts';
import type { Figure, SuiteResult } from '../results.ts';
import { scoresOf } from '../scorecard.ts';
import { enginesOf, type Settings, warmSchedule } from '../settings.ts';
import { workloadOf } from '../workloads/workload.ts';

const TITLES = {
  tpch: 'TPC-H',
  scrambled: 'Scrambled TPC-H',
  operators: 'Operator suite',
  weblog: "ClickBench's queries on a made-up log",
  groupings: 'Groupings and joins',
  everyday: 'Everyday questions',
  arrays: 'Arrays',
};

export function isInterleaved(suite: string): suite is keyof typeof TITLES {
  return suite in TITLES;
}

/** All engines in this process, taking turns. */
export async function interleaved(name: keyof typeof TITLES, settings: Settings): Promise<SuiteResult> {
  const { scale = 1 } = settings;
  const choice = { name, scale, only: settings.query };
  const { engines } = await loadEngines(await tableFilesOf(choice), settings);
  const figures = await memoryFigures(engines);
  const scores = await scoresOf(engines, workloadOf(choice).queries, warmSchedule(settings, scale));
  return { title: `${TITLES[name]}, scale ${scale}`, scores, figures };
}

export async function loadEngines(
  files: readonly TableFile[],
  settings: Settings,
): Promise<{ engines: Record<string, Engine>; loadSeconds: Record<string, number> }> {
  const engines: Record<string, Engine> = {};
  const loadSeconds: Record<string, number> = {};
  for (const engine of enginesOf(settings)) {
    const start = performance.now();
    engines[engine] = await openEngine(engine, files, settings.workers);
    loadSeconds[engine] = (performance.now() - start) / 1000;
    console.error(`Loaded ${engine} in ${loadSeconds[engine].toFixed(1)} s.`);
  }
  return { engines, loadSeconds };
}

export async function memoryFigures(engines: Readonly<Record<string, Engine>>): Promise<Figure[]> {
  const [quoin, duckdb] = [await engines.quoin.tableBytes?.(), await engines['duckdb-compressed']?.tableBytes?.()];
  const figures = quoin === undefined ? [] : [{ name: "Quoin's tables", value: quoin / 1e6, unit: 'MB' }];
  return duckdb ? [...figures, { name: "DuckDB's, compressed", value: duckdb / 1e6, unit: 'MB' }] : figures;
}
