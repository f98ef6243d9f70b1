import { tableFilesOf } from '../data.ts';
import { loadQuoin, quoinEngine } from '../engines.ts';
import type { SuiteResult } from '../results.ts';
import { Scorecard } from '../scorecard.ts';
import { type Settings, warmSchedule } from '../settings.ts';
import { median } from '../statistics.ts';
import { runTrials } from '../trials.ts';
import { workloadOf } from '../workloads/workload.ts';
import { serialShare, typicalRun } from './breakdown.ts';

/** One PP against all of them, interleaved; and the serial share, which says how far more cores would help. */
export async function scaling(settings: Settings): Promise<SuiteResult> {
  const { scale = 1, workers } = settings;
  const choice = { name: 'tpch', scale, only: settings.query } as const;
  const files = await tableFilesOf(choice);
  const { queries } = workloadOf(choice);
  const schedule = warmSchedule(settings, scale);
  const [one, all] = [await loadQuoin(files, 1), await loadQuoin(files, workers)];

  const scorecard = new Scorecard();
  for await (const trial of runTrials({ one: quoinEngine(one), all: quoinEngine(all) }, queries, schedule))
    scorecard.add(trial);
  const shares: number[] = [];
  for (const query of queries)
    shares.push(100 * serialShare(await typicalRun(all, query, { ...schedule, warmUps: 0 })));
  await Promise.all([one.close(), all.close()]);

  const largest = Math.max(...shares);
  return {
    title: `One PP against ${workers}, TPC-H scale ${scale}`,
    scores: scorecard.scores(),
    figures: [
      { name: 'Serial share, median', value: median(shares), unit: '%' },
      { name: `Serial share, largest (${queries[shares.indexOf(largest)].name})`, value: largest, unit: '%' },
    ],
  };
}
