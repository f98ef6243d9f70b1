import { COUNTERS, type TaskWork, type ThreadOutput } from '../runtime/work.ts';
import type { Frame } from './frame.ts';
import type { JobRun, ResultPiece } from './job.ts';

/** A task takes about this many polls. After them, the thread that is awaited may have lost its core. */
const POLLS_BEFORE_SLEEP = 20_000;
const SLEEP_MS = 0.2;

/** Claims tasks in order, and holds each back until the phases before it have ended. */
export class TaskRun implements JobRun {
  readonly pendingBytes = 0;
  lowestOpenMorsel = 0;
  private readonly kernelMs: number[];
  private phase = 0;
  private tasksBeforePhase = 0;

  constructor(
    private readonly work: TaskWork,
    private readonly frame: Frame,
  ) {
    this.kernelMs = work.phases.map(() => 0);
  }

  advance(shouldPause: () => boolean): boolean {
    return this.frame.run(() => {
      while (this.phase < this.work.phases.length) {
        this.step();
        if (this.phase < this.work.phases.length && shouldPause()) return false;
      }
      this.lowestOpenMorsel = Number.POSITIVE_INFINITY;
      return true;
    });
  }

  takeResults(): ResultPiece[] {
    return [];
  }

  output(): ThreadOutput {
    const { address: frame, busyMs } = this.frame;
    return { frame, segments: [], sourceRows: 0, sinkRows: 0, rows: [], kernelMs: this.kernelMs, copyMs: 0, busyMs };
  }

  /** A task is claimed only when it can run at once, so that a thread that pauses never holds up the others. */
  private step(): void {
    const { frame, work } = this;
    const { counters } = frame.heap;
    const [claimed, done] = [(work.counters + COUNTERS.claimed) / 4, (work.counters + COUNTERS.done) / 4];
    const { kernel, tasks } = work.phases[this.phase];
    const task = Atomics.load(counters, claimed);
    if (task >= this.tasksBeforePhase + tasks.length) {
      this.tasksBeforePhase += tasks.length;
      this.phase++;
    } else if (Atomics.load(counters, done) < this.tasksBeforePhase) {
      this.awaitChange(done);
    } else if (Atomics.compareExchange(counters, claimed, task, task + 1) === task) {
      const start = work.timed ? performance.now() : 0;
      frame.kernel(kernel)(frame.address, ...tasks[task - this.tasksBeforePhase]);
      if (work.timed) this.kernelMs[this.phase] += performance.now() - start;
      this.lowestOpenMorsel = task;
      if (Atomics.add(counters, done, 1) + 1 === this.tasksBeforePhase + tasks.length) Atomics.notify(counters, done);
    }
  }

  private awaitChange(counter: number): void {
    const { counters } = this.frame.heap;
    const seen = Atomics.load(counters, counter);
    if (seen >= this.tasksBeforePhase) return;
    for (let poll = 0; poll < POLLS_BEFORE_SLEEP; poll++) if (Atomics.load(counters, counter) !== seen) return;
    Atomics.wait(counters, counter, seen, SLEEP_MS);
  }
}
