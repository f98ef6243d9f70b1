import type { Database, Explanation } from '../../dist/api/index.js';
import { tableFilesOf } from '../data.ts';
import { loadQuoin } from '../engines.ts';
import { formatNumber, markdownTable } from '../report/tables.ts';
import { type Settings, warmSchedule } from '../settings.ts';
import type { Schedule } from '../trials.ts';
import { type BenchQuery, type WorkloadChoice, workloadOf } from '../workloads/workload.ts';

function elapsedMs({ timeline = [] }: Explanation): number {
  return timeline.reduce((end, span) => Math.max(end, span.endMs), 0);
}

/** The share of a query's time in which fewer than two threads were at work: planning, in transit, or waiting for one. */
export function serialShare(explanation: Explanation): number {
  const changes = (explanation.timeline ?? [])
    .flatMap((span) => [
      { at: span.startMs, by: 1 },
      { at: span.endMs, by: -1 },
    ])
    .sort((a, b) => a.at - b.at);
  let busy = 0;
  let parallelMs = 0;
  changes.forEach(({ at, by }, index) => {
    if (busy >= 2) parallelMs += at - changes[index - 1].at;
    busy += by;
  });
  return 1 - parallelMs / elapsedMs(explanation);
}

/** Of several warm, analyzed runs, the one of median length. */
export async function typicalRun(db: Database, query: BenchQuery, schedule: Schedule): Promise<Explanation> {
  const runs: Explanation[] = [];
  for (let round = 0; round < schedule.warmUps + schedule.rounds; round++) {
    const run = await db.explain(query.sql(schedule.firstSeed + round), [], { analyze: true });
    if (round >= schedule.warmUps) runs.push(run);
  }
  return runs.sort((a, b) => elapsedMs(a) - elapsedMs(b))[runs.length >> 1];
}

function overview(runs: ReadonlyMap<string, Explanation>): string {
  const phases = [...new Set([...runs.values()].flatMap((run) => Object.keys(run.timings ?? {})))];
  const rows = [...runs].map(([name, run]) => {
    const profiles = run.fragments.flatMap((fragment) => fragment.profile ?? []);
    const copyMs = profiles.reduce((sum, profile) => sum + profile.copyMs, 0);
    const kernelMs = profiles.flatMap((profile) => profile.kernels).reduce((sum, kernel) => sum + kernel.ms, 0);
    const values = [
      elapsedMs(run),
      ...phases.map((phase) => run.timings?.[phase]),
      copyMs,
      kernelMs,
      100 * serialShare(run),
    ];
    return [name, ...values.map(formatNumber)];
  });
  return markdownTable(['query', 'elapsed', ...phases, 'copy, all threads', 'kernels, all threads', 'serial %'], rows);
}

function fragmentLines({ fragments }: Explanation): string[] {
  return fragments.flatMap(({ id, runsOn, builds, profile }) => {
    if (!profile) return [];
    const parts = [
      { name: 'compile', ms: profile.compileMs },
      { name: 'copy', ms: profile.copyMs },
      ...profile.kernels,
    ];
    const times = parts.map(({ name, ms }) => `${name} ${formatNumber(ms)}`).join(', ');
    const heap = `${formatNumber(profile.bytes / 1e6)} MB`;
    return `Fragment ${id} (${[runsOn, ...builds].join(', ')}): ${formatNumber(profile.elapsedMs)} ms, ${heap}; ${times}`;
  });
}

/** Where each query's milliseconds go. Chosen queries also get their plan, and the time of every kernel. */
export async function breakdown(name: WorkloadChoice['name'], settings: Settings): Promise<string> {
  const { scale = 1 } = settings;
  const choice = { name, scale, only: settings.query };
  const db = await loadQuoin(await tableFilesOf(choice), settings.workers);
  const runs = new Map<string, Explanation>();
  const sections: string[] = [];
  for (const query of workloadOf(choice).queries) {
    try {
      const run = await typicalRun(db, query, warmSchedule(settings, scale));
      runs.set(query.name, run);
      if (choice.only) sections.push([query.name, run.text, ...fragmentLines(run)].join('\n'));
    } catch (error) {
      sections.push(`${query.name}: ${(error as Error).message}`);
    }
  }
  await db.close();
  return [...sections, overview(runs)].join('\n\n');
}
