import type { MemoryBudget } from '../../../core/memory-budget.ts';
import type { CancelFlags } from '../../cancel-flags.ts';
import { PpLane } from './pp-lane.ts';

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
  private readonly lanes: (PpLane | undefined)[] = [];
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
  get started(): PpLane[] {
    return this.lanes.filter((lane) => lane !== undefined);
  }

  /** Gives the shared PPs. */
  startAll(): PpLane[] {
    const shared = this.free.slice(0, this.size);
    while (shared.length < this.size) shared.push(this.start());
    return shared;
  }

  /** The `count` shared PPs with the least to do. Ties go to the first, whose caches are warmest. */
  leastBusy(count: number): PpLane[] {
    const lanes = this.startAll();
    if (count >= lanes.length) return lanes;
    return lanes.sort((a, b) => Number(b.ready) - Number(a.ready) || a.backlog - b.backlog).slice(0, count);
  }

  /** Idle PPs for an unbounded job: one for each core that no other such job has, and at least one. */
  takeApart(morselCount: number): PpLane[] {
    const { started, free } = this;
    const count = Math.max(1, Math.min(morselCount, this.size - (started.length - free.length)));
    const lanes = free.filter((lane) => lane.backlog === 0).slice(0, count);
    while (lanes.length < count && this.started.length < this.size + MAX_EXTRA_PPS) lanes.push(this.start());
    this.replaceSoon();
    if (lanes.length > 0) return lanes;
    return started.sort((a, b) => Number(b.isApart) - Number(a.isApart) || a.backlog - b.backlog).slice(0, 1);
  }

  async kill(index: number): Promise<void> {
    await this.lanes[index]?.kill();
  }

  /** Those that are not apart, with the ready ones first. */
  private get free(): PpLane[] {
    return this.started.filter((lane) => !lane.isApart).sort((a, b) => Number(b.ready) - Number(a.ready));
  }

  private replaceSoon(): void {
    this.replacing ??= setTimeout(() => {
      if (!this.started.some((lane) => lane.isApart)) return;
      while (this.free.length < Math.min(this.size, STANDBY_PPS)) this.start();
    }, REPLACE_AFTER_MS).unref();
    this.replacing.refresh();
  }

  private start(): PpLane {
    const gap = this.lanes.indexOf(undefined);
    const index = gap < 0 ? this.lanes.length : gap;
    const shared = { cancelFlags: this.flags.buffer, budget: this.budget.buffer };
    const lane = new PpLane(`PP ${index + 1}`, shared, () => {
      this.lanes[index] = undefined;
      // One that never came up waits for the next job, so that a broken install does not spawn threads forever.
      if (lane.ready && this.started.length < this.size) this.start();
    });
    this.lanes[index] = lane;
    if (this.started.length > this.size) this.sweeper ??= setInterval(() => this.sweep(), IDLE_MS).unref();
    return lane;
  }

  private sweep(): void {
    for (const lane of this.free.slice(this.size)) {
      if (lane.backlog === 0 && performance.now() - lane.neededAt > IDLE_MS) void lane.kill();
    }
    if (this.started.length > this.size) return;
    clearInterval(this.sweeper);
    this.sweeper = undefined;
  }
}
