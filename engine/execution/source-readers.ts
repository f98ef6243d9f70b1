import { countRows } from '../kernels/segments.ts';
import {
  DIRECTORY,
  type PartitionsWork,
  type RegionSpec,
  type RowsWork,
  type Segment,
  type Stage,
} from '../runtime/work.ts';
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

/** Reads a round of a recursion, and then the rows that the pipeline made of it, and so on. All is one morsel. */
export class RoundsReader extends HeapReader {
  private readonly region: number;
  private segments: readonly Segment[];
  /** The round at hand has the segments from `place` up to `end`. */
  private place = 0;
  private end: number;
  private rows: number;

  constructor(
    private readonly work: RowsWork,
    private readonly chainsBelow: number,
    regions: readonly RegionSpec[],
    frame: Frame,
    vectorRows: number,
  ) {
    super(frame, work.baseSlot, work.stride, vectorRows);
    this.region = regions.findIndex(({ kind }) => kind === 'entries');
    this.segments = work.morsels;
    this.end = work.morsels.length;
    this.rows = countRows(work.morsels);
  }

  open(): void {}

  override nextVector(): number {
    if (this.left === 0 && (this.place < this.end || this.startRound())) {
      ({ address: this.next, count: this.left } = this.segments[this.place++]);
    }
    return super.nextVector();
  }

  private startRound(): boolean {
    if (this.segments === this.work.morsels) this.place = 0;
    this.segments = this.frame.segmentsOf(this.region);
    this.end = this.segments.length;
    for (let place = this.place; place < this.end; place++) this.rows += this.segments[place].count;
    return this.place < this.end && this.rows < this.chainsBelow;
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
