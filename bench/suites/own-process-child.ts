import type { TableFile } from '../data.ts';
import { type EngineName, openEngine } from '../engines.ts';
import { runTrials, type Schedule, type Trial } from '../trials.ts';
import { type WorkloadChoice, workloadOf } from '../workloads/workload.ts';

export interface Assignment {
  readonly engine: EngineName;
  readonly choice: WorkloadChoice;
  readonly files: readonly TableFile[];
  readonly schedule: Schedule;
  readonly workers: number;
}

export interface Report {
  readonly trials: readonly Trial[];
  readonly peakBytes: number;
}

const { engine: name, choice, files, schedule, workers }: Assignment = JSON.parse(process.argv[2]);
const engine = await openEngine(name, files, workers);
const trials: Trial[] = [];
for await (const trial of runTrials({ [name]: engine }, workloadOf(choice).queries, schedule)) trials.push(trial);
const report: Report = { trials, peakBytes: 1024 * process.resourceUsage().maxRSS };
await engine.close();
process.send?.(report, () => process.disconnect());
