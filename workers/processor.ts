import { performance } from 'node:perf_hooks';
import type { EngineData, JobRun, ResultPiece } from '../engine/execution/job.ts';
import { type Interrupter, interruptibly } from '../planner/interrupts.ts';
import { type CancelFlags, cancellation } from './cancel-flags.ts';
import { type Failure, toFailure } from './failure.ts';

// Runs one thread's part of each job, in slices, so that queries take turns.

/** How long one query keeps a thread while others wait for it. */
export const SLICE_MS = 2;
/** A run reports once it has this many bytes of rows, or after this long, since each report wakes the UM. */
const REPORT_BYTES = 256 * 1024;
const REPORT_MS = 10;
/** A run stops while this many bytes of its rows are on their way to the reader. */
const WINDOW_BYTES = 4 * 1024 * 1024;

/** Milliseconds on a clock that all threads share. */
export function sharedClock(): number {
  const [seconds, nanos] = process.hrtime();
  return seconds * 1e3 + nanos / 1e6;
}

export type RunEnd =
  | { readonly kind: 'done'; readonly output: EngineData; readonly startedAt: number; readonly endedAt: number }
  | { readonly kind: 'failed'; readonly failure: Failure }
  | { readonly kind: 'stopped' };

/** News of one thread's part in a job. After a report with an `end`, the thread no longer touches the heap. */
export interface RunReport {
  readonly kind: 'report';
  readonly runId: number;
  readonly pieces: readonly ResultPiece[];
  /** To be credited back when the pieces have been delivered. */
  readonly bytes: number;
  readonly lowestOpenMorsel: number;
  readonly end?: RunEnd;
}

export function lastReport(runId: number, end: RunEnd, pieces: readonly ResultPiece[] = []): RunReport {
  return { kind: 'report', runId, pieces, bytes: 0, lowestOpenMorsel: Number.POSITIVE_INFINITY, end };
}

interface Run extends Interrupter {
  readonly runId: number;
  readonly slot: number;
  readonly begin: () => JobRun;
  work?: JobRun;
  startedAt: number;
  reportedAt: number;
  bytesInFlight: number;
}

/** Shares one thread among the jobs of many queries, a slice each in turn. Each PP has one, and so has the UM. */
export class Processor {
  private readonly flags: CancelFlags;
  private readonly report: (report: RunReport) => void;
  private readonly runs = new Map<number, Run>();
  /** The runs that are not held back by their readers, next first. */
  private readonly turns: Run[] = [];
  /** The run that has just had a slice. It queues behind whatever arrived meanwhile. */
  private rested: Run | undefined = undefined;

  constructor(flags: CancelFlags, report: (report: RunReport) => void) {
    this.flags = flags;
    this.report = report;
  }

  /** The run that the next slice goes to, if any has work to do. */
  get nextRunId(): number | undefined {
    return (this.turns[0] ?? this.rested)?.runId;
  }

  add(runId: number, slot: number, begin: () => JobRun): void {
    const throwIfCancelled = (): void => {
      if (this.flags.isCancelled(slot)) throw cancellation();
    };
    const run: Run = {
      runId,
      slot,
      begin,
      throwIfCancelled,
      work: undefined,
      startedAt: 0,
      reportedAt: 0,
      bytesInFlight: 0,
    };
    this.runs.set(runId, run);
    this.turns.push(run);
  }

  credit(runId: number, bytes: number): void {
    const run = this.runs.get(runId);
    if (!run) return;
    const wasHeldBack = run.bytesInFlight >= WINDOW_BYTES;
    run.bytesInFlight -= bytes;
    if (wasHeldBack && run.bytesInFlight < WINDOW_BYTES) this.turns.push(run);
  }

  stop(runId: number): void {
    const run = this.runs.get(runId);
    if (!run) return;
    if (this.rested === run) this.rested = undefined;
    if (this.turns.includes(run)) this.turns.splice(this.turns.indexOf(run), 1);
    this.end(run, { kind: 'stopped' });
  }

  /** Gives the next run one slice, cut short as soon as `interrupted` says so. */
  runSlice(interrupted: () => boolean): void {
    if (this.rested) this.turns.push(this.rested);
    this.rested = undefined;
    const run = this.turns.shift();
    if (!run) return;
    try {
      if (this.flags.isCancelled(run.slot)) this.end(run, { kind: 'stopped' });
      else interruptibly(run, () => this.advance(run, interrupted));
    } catch (error) {
      this.end(run, { kind: 'failed', failure: toFailure(error) });
    }
  }

  private advance(run: Run, interrupted: () => boolean): void {
    const sliceStart = performance.now();
    if (!run.work) {
      run.startedAt = sharedClock();
      run.reportedAt = sliceStart;
      run.work = run.begin();
    }
    const { work } = run;
    const sliceEnd = sliceStart + SLICE_MS;
    const finished = work.advance(
      () => interrupted() || work.pendingBytes >= REPORT_BYTES || performance.now() >= sliceEnd,
    );
    if (finished) {
      const pieces = work.takeResults();
      this.end(run, { kind: 'done', output: work.output(), startedAt: run.startedAt, endedAt: sharedClock() }, pieces);
      return;
    }
    const bytes = work.pendingBytes;
    if (bytes >= REPORT_BYTES || sliceStart - run.reportedAt >= REPORT_MS) {
      run.reportedAt = sliceStart;
      run.bytesInFlight += bytes;
      const pieces = work.takeResults();
      this.report({ kind: 'report', runId: run.runId, pieces, bytes, lowestOpenMorsel: work.lowestOpenMorsel });
    }
    if (run.bytesInFlight < WINDOW_BYTES) this.rested = run;
  }

  private end({ runId }: Run, end: RunEnd, pieces?: readonly ResultPiece[]): void {
    this.runs.delete(runId);
    this.report(lastReport(runId, end, pieces));
  }
}
