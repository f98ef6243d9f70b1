import type { Job } from '../../../engine/execution/job.ts';
import { startJob } from '../../../engine/execution/start-job.ts';
import type { TableVersion } from '../../../storage/table-version.ts';
import type { CancelFlags } from '../../cancel-flags.ts';
import { Processor, type RunReport } from '../../processor.ts';
import type { PooledHeap } from '../memory/heap-pool.ts';

// A runner is a thread as the UM's scheduler sees it: a PP, or the UM itself.

/** A job, with all that a thread needs to take part in it. */
export interface JobAssignment {
  readonly job: Job;
  /** The cancel flag of the job's query. */
  readonly slot: number;
  readonly heap: PooledHeap;
  readonly module: WebAssembly.Module;
  readonly table: TableVersion | undefined;
}

/** A thread that the UM can give runs to. Every run gets a report with an `end`, even if the thread dies. */
export interface Runner {
  /** `UM`, `PP 1`, `PP 2`… */
  readonly name: string;
  start(runId: number, assignment: JobAssignment, onReport: (report: RunReport) => void): void;
  credit(runId: number, bytes: number): void;
  stop(runId: number): void;
  /** Handles the reports that have arrived, ahead of the event loop. */
  poll(): void;
}

const never = (): boolean => false;

/** The UM's own share of the work: one slice for each turn of its event loop, so that it stays responsive. */
export class UmRunner implements Runner {
  readonly name = 'UM';
  private readonly processor: Processor;
  private readonly listeners = new Map<number, (report: RunReport) => void>();
  private scheduled = false;

  constructor(flags: CancelFlags) {
    this.processor = new Processor(flags, (report) => {
      const listener = this.listeners.get(report.runId);
      if (report.end) this.listeners.delete(report.runId);
      listener?.(report);
    });
  }

  /** The first slice runs at once if the thread is free, and most jobs that come here end within it. */
  start(
    runId: number,
    { job, slot, heap, module, table }: JobAssignment,
    onReport: (report: RunReport) => void,
    cutsFirstSlice: () => boolean = never,
  ): void {
    this.listeners.set(runId, onReport);
    this.processor.add(runId, slot, () => startJob(job, { heap: heap.heap, module, table }));
    if (!this.scheduled) this.runSlice(cutsFirstSlice);
  }

  credit(runId: number, bytes: number): void {
    this.processor.credit(runId, bytes);
    this.schedule();
  }

  stop(runId: number): void {
    this.processor.stop(runId);
  }

  poll(): void {}

  private runSlice(interrupted = never): void {
    this.processor.runSlice(interrupted);
    this.schedule();
  }

  private schedule(): void {
    if (this.scheduled || this.processor.nextRunId === undefined) return;
    this.scheduled = true;
    setImmediate(() => {
      this.scheduled = false;
      this.runSlice();
    });
  }
}
