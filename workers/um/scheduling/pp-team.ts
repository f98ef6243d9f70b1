import type { MemoryBudget } from '../../../core/memory-budget.ts';
import type { CancelFlags } from '../../cancel-flags.ts';
import { PpLane } from './pp-lane.ts';

/** The PPs of one database. They start on demand, and one that dies is replaced. */
export class PpTeam {
  readonly size: number;
  private readonly lanes: (PpLane | undefined)[];
  private readonly flags: CancelFlags;
  private readonly budget: MemoryBudget;

  constructor(size: number, flags: CancelFlags, budget: MemoryBudget) {
    this.size = size;
    this.lanes = Array.from({ length: size }, () => undefined);
    this.flags = flags;
    this.budget = budget;
  }

  /** The PPs that have been started. */
  get started(): PpLane[] {
    return this.lanes.filter((lane) => lane !== undefined);
  }

  startAll(): PpLane[] {
    return this.lanes.map((lane, index) => lane ?? this.start(index));
  }

  /** The `count` PPs with the least to do. Ties go to the first, whose caches are warmest. */
  leastBusy(count: number): PpLane[] {
    const lanes = this.startAll();
    if (count >= lanes.length) return lanes;
    return lanes.sort((a, b) => Number(b.ready) - Number(a.ready) || a.backlog - b.backlog).slice(0, count);
  }

  async kill(index: number): Promise<void> {
    await this.lanes[index]?.kill();
  }

  private start(index: number): PpLane {
    const shared = { cancelFlags: this.flags.buffer, budget: this.budget.buffer };
    const lane = new PpLane(`PP ${index + 1}`, shared, () => {
      this.lanes[index] = undefined;
      // One that never came up waits for the next job, so that a broken install does not spawn threads forever.
      if (lane.ready) this.start(index);
    });
    this.lanes[index] = lane;
    return lane;
  }
}
