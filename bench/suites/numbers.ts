import { tableFilesOf } from '../data.ts';
import { type Engine, openEngine } from '../engines.ts';
import type { Figure, SuiteResult } from '../results.ts';
import { type Score, scoresOf } from '../scorecard.ts';
import { enginesOf, type Settings } from '../settings.ts';
import { MAKE_NUMERIC } from '../workloads/numbers.ts';
import { workloadOf } from '../workloads/workload.ts';

const SUMS = { sum: 'A sum', grouped: 'A sum by 1,000 keys' };
const NUMERICS = { numeric: 'one scale', mixed: 'mixed scales' };

function timesOverDecimal(scores: readonly Score[]): Figure[] {
  const timeOf = (name: string): number | undefined => scores.find(({ query }) => query === name)?.ms.quoin;
  return Object.entries(SUMS).flatMap(([sum, title]) =>
    Object.entries(NUMERICS).flatMap(([kind, scales]) => {
      const [numeric, decimal] = [timeOf(`${sum}-${kind}`), timeOf(`${sum}-decimal`)];
      const name = `${title} of NUMERIC with ${scales}`;
      return numeric && decimal ? [{ name, value: numeric / decimal, unit: "times DECIMAL's time" }] : [];
    }),
  );
}

export async function numbers(settings: Settings): Promise<SuiteResult> {
  const { scale = 1, rounds = 9 } = settings;
  const files = await tableFilesOf({ name: 'numbers', scale });
  const engines: Record<string, Engine> = {};
  for (const name of enginesOf(settings)) engines[name] = await openEngine(name, files, settings.workers);
  await engines.quoin.run(MAKE_NUMERIC);
  const { queries } = workloadOf({ name: 'numbers', scale, only: settings.query });
  const scores = await scoresOf(engines, queries, { warmUps: Math.ceil(rounds / 3), rounds, firstSeed: 1 });
  return { title: `Exact numbers, scale ${scale}`, scores, figures: timesOverDecimal(scores) };
}
