import type { TableRows } from '../../storage/table-version.ts';
import type { Heap } from '../runtime/heap.ts';
import type { Work } from '../runtime/work.ts';
import { Frame } from './frame.ts';
import type { Job, JobRun } from './job.ts';
import { PipelineRun } from './pipeline-run.ts';
import type { Resources } from './resources.ts';
import { TaskRun } from './task-run.ts';

/** What a thread needs at hand to run a job. */
export interface JobInputs {
  readonly heap: Heap;
  readonly module: WebAssembly.Module;
  readonly table?: TableRows;
}

/** Starts this thread's part in a job. */
export function startJob(job: Job, { heap, module, table }: JobInputs): JobRun {
  const work = job.work as Work;
  const frame = new Frame(heap, module, work.frame);
  return work.kind === 'tasks' ? new TaskRun(work, frame) : new PipelineRun(work, job.morselCount, frame, table);
}

/** Runs a job that is known to be short from start to end, on the coordinator's thread. */
export function runHere(job: Job, { heap, modules, version }: Resources): JobRun {
  const { moduleId, versionId } = job;
  const run = startJob(job, {
    heap,
    module: modules.moduleOf(moduleId),
    table: versionId === undefined ? undefined : version(versionId),
  });
  run.advance(() => false);
  return run;
}
