import type { Task } from '../task.ts';

const INTERVAL_MS = 50;

/** Tells the caller how far a query has come: at its first step, at intervals, and at its end. */
export class ProgressMeter {
  private readonly task: Task;
  private step = 0;
  private morselCount = 1;
  private rows = 0;
  private reportedAt = Number.NEGATIVE_INFINITY;

  constructor(task: Task) {
    this.task = task;
  }

  /** Steps count on, so that progress never seems to go backwards. */
  startOver(): void {
    this.rows = 0;
  }

  startStep(morselCount: number): void {
    this.step++;
    this.morselCount = Math.max(1, morselCount);
    this.advance(0);
  }

  advance(morsel: number): void {
    if (performance.now() - this.reportedAt >= INTERVAL_MS) this.report(Math.min(1, morsel / this.morselCount));
  }

  addRows(count: number): void {
    this.rows += count;
  }

  finish(): void {
    this.report(1);
  }

  private report(fraction: number): void {
    this.reportedAt = performance.now();
    const elapsedMs = this.reportedAt - this.task.startedAt;
    this.task.emit({ kind: 'queryProgress', progress: { step: this.step, fraction, rows: this.rows, elapsedMs } });
  }
}
