import { DIRECTORY, type PartitionsWork, type RowsWork, type Stage } from '../runtime/work.ts';
import type { Frame, KernelFunction } from './frame.ts';

// Each reader feeds a pipeline from one kind of source, a vector of rows at a time.

/** One thread's way through a pipeline's source. */
export interface SourceReader {
  open(morsel: number): void;
  /** Moves to the morsel's next rows, and gives their number: 0 at its end. */
  nextVector(): number;
  /** Brings in what a stage reads of its `count` rows. `fillings` counts, by depth, how often lanes were refilled. */
  fetch?(stage: Stage, count: number, fillings: readonly number[]): void;
}

/** Steps through rows that are already in the heap. */
abstract class HeapReader implements SourceReader {
  protected next = 0;
  protected left = 0;

  constructor(
    protected readonly frame: Frame,
    private readonly baseSlot: number,
    private readonly stride: number,
    private readonly vectorRows: number,
  ) {}

  abstract open(morsel: number): void;

  nextVector(): number {
    const rows = Math.min(this.left, this.vectorRows);
    this.frame.setSlot(this.baseSlot, this.next);
    this.next += rows * this.stride;
    this.left -= rows;
    return rows;
  }
}

export class RowsReader extends HeapReader {
  constructor(
    private readonly work: RowsWork,
    frame: Frame,
    vectorRows: number,
  ) {
    super(frame, work.baseSlot, work.stride, vectorRows);
  }

  open(morsel: number): void {
    ({ address: this.next, count: this.left } = this.work.morsels[morsel]);
  }
}

const ADDRESS_BYTES = 4;

/** Merges a partition's groups, and then steps through the list of their addresses. */
export class PartitionsReader extends HeapReader {
  private readonly merge: KernelFunction;
  private capacity = 0;
  private directory = 0;
  private list = 0;

  constructor(
    private readonly work: PartitionsWork,
    frame: Frame,
    vectorRows: number,
  ) {
    super(frame, work.baseSlot, ADDRESS_BYTES, vectorRows);
    this.merge = frame.kernel(work.mergeKernel);
  }

  open(morsel: number): void {
    const { frame } = this;
    const { segments, complete } = this.work.morsels[morsel];
    const groups = segments.reduce((sum, { count }) => sum + count, 0);
    const slots = 2 ** Math.ceil(Math.log2(2 * groups));
    if (slots > this.capacity) {
      this.capacity = slots;
      this.directory = frame.arena.allocate(slots * DIRECTORY.slotBytes);
      this.list = frame.arena.allocate((slots / 2) * ADDRESS_BYTES);
    }
    if (!complete) frame.heap.zero(this.directory, slots * DIRECTORY.slotBytes);
    let end = this.list;
    for (const { address, count } of segments) {
      end = this.merge(frame.address, address, count, complete ? 0 : this.directory, slots - 1, end) >>> 0;
    }
    this.next = this.list;
    this.left = (end - this.list) / ADDRESS_BYTES;
  }
}
