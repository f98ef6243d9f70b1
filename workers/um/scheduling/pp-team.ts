import type { MemoryBudget } from '../../../core/memory-budget.ts';
import type { CancelFlags } from '../../cancel-flags.ts';
import { PpRunner } from './pp-runner.ts';

/** With this many PPs beyond the team's size, unbounded jobs have to share them. */
const MAX_EXTRA_PPS = 32;
/** Once an unbounded job has kept its PPs this long, a few are started in their place, before any query needs them. */
const REPLACE_AFTER_MS = 100;
const STANDBY_PPS = 2;
/** An extra PP ends when no unbounded job has needed it for between one and two of these. */
const IDLE_MS = 15_000;

/**
 * The PPs of one database, which start on demand. `size` of them are *shared* by all queries. An unbounded job takes
 * its PPs apart from those, so it can be stuck, or be killed, and no other query is held up or loses work.
 */
export class PpTeam {
  readonly size: number;
  /** By their numbers. One that has died leaves a gap for the next. */
  private readonly runners: (PpRunner | undefined)[] = [];
  private readonly flags: CancelFlags;
  private readonly budget: MemoryBudget;
  private replacing: NodeJS.Timeout | undefined;
  /** Runs only while there are extra PPs. */
  private sweeper: NodeJS.Timeout | undefined;

  constructor(size: number, flags: CancelFlags, budget: MemoryBudget) {
    this.size = size;
    this.flags = flags;
    this.budget = budget;
  }

  /** The PPs that have been started. */
  get started(): PpRunner[] {
    return this.runners.filter((runner) => runner !== undefined);
  }

  /** Gives the shared PPs. */
  startAll(): PpRunner[] {
    const shared = this.free.slice(0, this.size);
    while (shared.length < this.size) shared.push(this.start());
    return shared;
  }

  /** The `count` shared PPs with the least to do. Ties go to the first, whose caches are warmest. */
  leastBusy(count: number): PpRunner[] {
    const runners = this.startAll();
    if (count >= runners.length) return runners;
    return runners.sort((a, b) => Number(b.ready) - Number(a.ready) || a.backlog - b.backlog).slice(0, count);
  }

  /** Idle PPs for an unbounded job: one for each core that no other such job has, and at least one. */
  takeApart(morselCount: number): PpRunner[] {
    const { started, free } = this;
    const count = Math.max(1, Math.min(morselCount, this.size - (started.length - free.length)));
    const runners = free.filter((runner) => runner.backlog === 0).slice(0, count);
    while (runners.length < count && this.started.length < this.size + MAX_EXTRA_PPS) runners.push(this.start());
    this.replaceSoon();
    if (runners.length > 0) return runners;
    return started.sort((a, b) => Number(b.isApart) - Number(a.isApart) || a.backlog - b.backlog).slice(0, 1);
  }

  async kill(index: number): Promise<void> {
    await this.runners[index]?.kill();
  }

  /** Those that are not apart, with the ready ones first. */
  private get free(): PpRunner[] {
    return this.started.filter((runner) => !runner.isApart).sort((a, b) => Number(b.ready) - Number(a.ready));
  }

  private replaceSoon(): void {
    this.replacing ??= setTimeout(() => {
      if (!this.started.some((runner) => runner.isApart)) return;
      while (this.free.length < Math.min(this.size, STANDBY_PPS)) this.start();
    }, REPLACE_AFTER_MS).unref();
    this.replacing.refresh();
  }

  private start(): PpRunner {
    const gap = this.runners.indexOf(undefined);
    const index = gap < 0 ? this.runners.length : gap;
    const shared = { cancelFlags: this.flags.buffer, budget: this.budget.buffer };
    const runner = new PpRunner(`PP ${index + 1}`, shared, () => {
      this.runners[index] = undefined;
      // One that never came up waits for the next job, so that a broken install does not spawn threads forever.
      if (runner.ready && this.started.length < this.size) this.start();
    });
    this.runners[index] = runner;
    if (this.started.length > this.size) this.sweeper ??= setInterval(() => this.sweep(), IDLE_MS).unref();
    return runner;
  }

  private sweep(): void {
    for (const runner of this.free.slice(this.size)) {
      if (runner.backlog === 0 && performance.now() - runner.neededAt > IDLE_MS) void runner.kill();
    }
    if (this.started.length > this.size) return;
    clearInterval(this.sweeper);
    this.sweeper = undefined;
  }
}
