import type { TimelineSpan } from '../../../core/explanation.ts';
import type { Job } from '../../../engine/execution/job.ts';
import { sharedClock } from '../../processor.ts';
import type { FinishedRun } from '../scheduling/dispatch.ts';

/** `compile` is all that the UM does between jobs, and `result` what it does after the last. */
type Phase = 'parse' | 'plan' | 'compile' | 'dispatch' | 'execute' | 'result';

/** Divides the time of an analyzed query among its phases, and notes what each thread did when. */
export class Stopwatch {
  readonly timings: Record<Phase, number>;
  readonly timeline: TimelineSpan[] = [];
  private readonly origin: number;
  private lapStart = sharedClock();

  constructor(parseMs: number) {
    this.timings = { parse: parseMs, plan: 0, compile: 0, dispatch: 0, execute: 0, result: 0 };
    this.origin = this.lapStart - parseMs;
    this.addSpan('UM', 'parse', this.origin, this.lapStart);
  }

  /** Charges the time since the last lap to work that the UM did by itself. */
  lap(phase: Phase): void {
    const now = sharedClock();
    this.timings[phase] += now - this.lapStart;
    this.addSpan('UM', phase, this.lapStart, now);
    this.lapStart = now;
  }

  /** An abandoned attempt and the wait for the next count as dispatch. */
  startOver(): void {
    const now = sharedClock();
    this.timings.dispatch += now - this.lapStart;
    this.lapStart = now;
  }

  endJob({ label, fragmentId }: Job, runs: readonly FinishedRun[]): void {
    const now = sharedClock();
    const working = Math.max(...runs.map((run) => run.endedAt)) - Math.min(...runs.map((run) => run.startedAt));
    this.timings.execute += working;
    this.timings.dispatch += now - this.lapStart - working;
    for (const { runner, startedAt, endedAt } of runs) this.addSpan(runner, label, startedAt, endedAt, fragmentId);
    this.lapStart = now;
  }

  private addSpan(runner: string, label: string, from: number, to: number, fragment?: number): void {
    this.timeline.push({ lane: runner, label, fragment, startMs: from - this.origin, endMs: to - this.origin });
  }
}
