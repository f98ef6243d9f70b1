import { jsHeapLimit, jsHeapUsed } from '../core/js-heap.ts';
import type { MemoryBudget } from '../core/memory-budget.ts';

/** A full array or Map moves to a block of up to twice its size. One that has just made a heap half full still can. */
const SAFE_SHARE = 0.5;

const IS_ASKED = 0;
const OPEN_CALLS = 1;
/** The PP's last reading of its heap, and of the process's memory at that moment. In kilobytes. */
const HEAP = 2;
const PROCESS = 3;

/**
 * Shows the UM how full a user's code makes a PP's JS heap, since V8 ends the whole process when a large allocation does
 * not fit. Only the PP can read its heap, and only between calls. So within one call, all that the process grows by
 * beyond the memory budget is put down to that call.
 */
export class HeapGauge {
  constructor(
    private readonly budget: MemoryBudget,
    readonly cells: Int32Array = new Int32Array(new SharedArrayBuffer(4 * Int32Array.BYTES_PER_ELEMENT)),
  ) {}

  /** For the PP, before the user's code runs. */
  enter(): void {
    const { cells } = this;
    if (cells[IS_ASKED] !== 0) {
      Atomics.store(cells, IS_ASKED, 0);
      Atomics.store(cells, PROCESS, this.unbudgetedKilobytes());
      Atomics.store(cells, HEAP, jsHeapUsed() / 1024);
    }
    cells[OPEN_CALLS]++;
  }

  leave(): void {
    this.cells[OPEN_CALLS]--;
  }

  /** For the UM, before it sends a run. */
  reset(): void {
    Atomics.store(this.cells, HEAP, 0);
    Atomics.store(this.cells, IS_ASKED, 1);
  }

  /** For the UM, whose heap has the same limit. It also asks for a new reading. */
  isOverfull(): boolean {
    const { cells } = this;
    const now = this.unbudgetedKilobytes();
    const growth = Atomics.load(cells, OPEN_CALLS) > 0 ? Math.max(0, now - Atomics.load(cells, PROCESS)) : 0;
    Atomics.store(cells, IS_ASKED, 1);
    return 1024 * (Atomics.load(cells, HEAP) + growth) > SAFE_SHARE * jsHeapLimit();
  }

  private unbudgetedKilobytes(): number {
    return (process.memoryUsage.rss() - this.budget.used('tables') - this.budget.used('queries')) / 1024;
  }
}
