import type { Fault } from '../../core/errors.ts';
import type { SqlType } from '../../core/types/sql-type.ts';
import type { IntegerWidth, LOOSE_BYTES } from '../../core/vectors/vector.ts';
import type { FieldFormat } from '../values/row-layout.ts';

// What a job tells the threads that run it, and what they report. All of it is plain data.
//
// Each thread has a frame, whose address every kernel takes first. Below that address lie the slots: constants,
// cursors and counts, at negative offsets. Above it lie the buffers, which hold a vector of rows each.

export type Work = PipelineWork | TaskWork;

export interface FrameSpec {
  /** The address of the slots' first contents. */
  readonly image: number;
  readonly slotBytes: number;
  readonly bufferBytes: number;
  /** Buffers that must start as zeros: offset, then length. */
  readonly zeroed: readonly (readonly [number, number])[];
  /** Holds the frames, and all else that ends with the job. */
  readonly arenaId: number;
  readonly regions: readonly RegionSpec[];
  /** A kernel names one by its index plus one. */
  readonly errors: readonly Fault[];
  readonly hostCalls: readonly HostCallSpec[];
}

/** Memory that a kernel fills by advancing a cursor in `slot`, and asks the host to refill. */
export type RegionSpec = { readonly slot: number } & (
  | {
      /** Rows of one size, with a cursor for each partition. */
      readonly kind: 'entries';
      readonly arenaId: number;
      readonly entryBytes: number;
      readonly partitions: number;
      /** No segment holds the rows of two morsels, so the rows' order can be restored. */
      readonly ordered: boolean;
    }
  /** Bytes that stay where they were put, with a cursor for each partition. */
  | { readonly kind: 'kept'; readonly arenaId: number; readonly partitions: number }
  /** One block, made when it is first needed. */
  | { readonly kind: 'block'; readonly arenaId: number }
  /** Bytes that last for one row. */
  | { readonly kind: 'scratch' }
  /** Bytes that stay in one piece, and so move when they outgrow it. */
  | { readonly kind: 'contiguous' }
  /** A hash directory of groups, which is replaced by an empty one when it is full. */
  | { readonly kind: 'directory'; readonly expectsMany: boolean }
);

/** Offsets within a region's cursor. */
export const CURSOR = { top: 0, end: 4, start: 8, bytes: 16 } as const;
/**
 * A directory's cursor says where its slots are, their number less one, how many more groups it takes, whether to
 * probe past a taken slot, and how many rows have come in all. It is refilled with that count in place of bytes.
 */
export const DIRECTORY = { slots: 0, mask: 4, room: 8, probes: 12, rows: 16, bytes: 24, slotBytes: 8 } as const;

/** A function that JavaScript computes. Its arguments and result lie in a row at `slot`. */
export interface HostCallSpec {
  /** A scalar function's id. Without one, it is the cast from the argument's type to the result's. */
  readonly functionId?: string;
  readonly slot: number;
  readonly args: readonly FieldFormat[];
  readonly result: FieldFormat;
  readonly scratchRegion: number;
  /** Whether the query may not need the result, so that it goes on whatever refuses the call. */
  readonly isOptional: boolean;
}

/** What all the threads of a job count together: morsels or tasks claimed, and rows or tasks done. */
export const COUNTERS = { claimed: 0, done: 4, bytes: 8 } as const;

interface JobWork {
  readonly frame: FrameSpec;
  /** The address of the `COUNTERS`. */
  readonly counters: number;
  readonly timed: boolean;
}

/** A vector's number of rows, and how many of them its mask selects: 0 until a filter writes that. */
export const VECTOR = { rows: 0, masked: 4, bytes: 8 } as const;

export interface PipelineWork extends JobWork {
  readonly kind: 'pipeline';
  readonly source: SourceWork;
  readonly vectorRows: number;
  /** Holds the `VECTOR` at hand. */
  readonly vectorSlot: number;
  readonly stages: readonly Stage[];
  /** When there are several sinks, the stages of each. */
  readonly outlets: readonly (readonly Stage[])[];
  /** The job may stop once this many rows have reached the sink. */
  readonly enough?: number;
  readonly result?: ResultWork;
}

/** A kernel `(frame, rows, resuming)` that takes in a vector of rows and returns how many it passes on. */
export interface Stage {
  /** Its place among all the stages of the job. */
  readonly index: number;
  readonly kernel: string;
  /** The scan buffers that it reads, as indexes into its table source's. */
  readonly scanBuffers: readonly number[];
  /** How many stages before it have copied the rows to lanes of their own. */
  readonly depth: number;
  /** The buffer that says which of the source's rows it takes in. */
  readonly rowLane: number;
  /** It writes its rows to lanes of their own. */
  readonly deepens: boolean;
  /**
   * A slot, or 0 for a stage that always finishes. It is nonzero after a call that left work undone: call again,
   * resuming, once the rows passed on are dealt with.
   */
  readonly moreSlot: number;
  /** A join filter, which may be skipped, or swapped with the next. */
  readonly optional: boolean;
}

export type SourceWork = TableWork | RowsWork | PartitionsWork;

export interface TableWork {
  readonly kind: 'table';
  readonly sample: boolean;
  /** The batches that their minimums and maximums do not rule out. */
  readonly batches: readonly number[];
  /** A rank for each of them. A thread skips those whose rank exceeds what its kernels have put in the slot. */
  readonly cutoff?: { readonly slot: number; readonly ranks: readonly number[] };
  /** If there are any, a thread skips the batches that can improve on none of them. */
  readonly extremes: readonly SoughtExtreme[];
  readonly morselRows: number;
  readonly morselsPerBatch: number;
  /** The ids of the only rows that may pass, as a key's index found them. Each is then a morsel. */
  readonly picked?: readonly number[];
  readonly skippedTests: readonly SkippedTest[];
  /** The buffer for a bit for each row that is not deleted. */
  readonly liveBits?: number;
  /** Holds the batch's place and then the position of the vector's first row, in 32 bits each. */
  readonly rowIdSlot?: number;
  readonly scanBuffers: readonly ScanBufferSpec[];
  readonly sparseFetch: boolean;
}

/** A column of which a job wants only the least or the greatest value. */
export interface SoughtExtreme {
  readonly column: number;
  readonly end: 'min' | 'max';
  /** Holds the thread's `BEST` so far. */
  readonly slot: number;
}

export const BEST = { value: 0, isKnown: 8, bytes: 12 } as const;

/** A test of the first stage that some batches pass whole, or an extreme that they lack. There, its column is not copied for it. */
export interface SkippedTest {
  readonly scanBuffer: number;
  /** Holds 1 while the test is needed. */
  readonly slot: number;
  /** For each of the scan's batches. */
  readonly isNeeded: readonly boolean[];
}

/** The buffers into which one stored column is copied, a vector at a time. */
export interface ScanBufferSpec {
  readonly column: number;
  /** Of a value or of an offset. Strings without a dictionary give their offsets, and with a `textSlot` their text. */
  readonly width: IntegerWidth | typeof LOOSE_BYTES;
  readonly values: number;
  readonly validity?: number;
  /** Holds the address that the column's offsets count from. */
  readonly textSlot?: number;
}

/** Rows that lie one after another in the heap. */
export interface Segment {
  readonly address: number;
  readonly count: number;
}

export interface RowsWork {
  readonly kind: 'rows';
  /** They are a round of a recursion. One thread takes them all, and later rounds too while it has fewer rows than this. */
  readonly chainsBelow?: number;
  readonly morsels: readonly Segment[];
  readonly stride: number;
  /** Holds the address of the vector's first row. */
  readonly baseSlot: number;
}

/** Partial groups. A morsel is one partition: its groups are merged, and then read through a list of addresses. */
export interface PartitionsWork {
  readonly kind: 'partitions';
  readonly morsels: readonly { readonly segments: readonly Segment[]; readonly complete: boolean }[];
  /** `(frame, address, count, directory, mask, list)`: lists the groups that are new, and returns the list's end. */
  readonly mergeKernel: string;
  readonly entryBytes: number;
  readonly baseSlot: number;
}

export interface ResultWork {
  /** Holds the number of rows in the buffers. */
  readonly filledSlot: number;
  /** The rows that the buffers hold: a vector's, or more. */
  readonly capacity: number;
  /** A table takes the rows. */
  readonly isStored: boolean;
  /** They go to another node first, in no order, so a batch may have the rows of many morsels. */
  readonly isExchanged?: boolean;
  readonly columns: readonly ResultColumnSpec[];
}

export interface ResultColumnSpec {
  readonly type: SqlType;
  readonly width: IntegerWidth;
  readonly values: number;
  /** A byte for each row, which is 1 for NULL. */
  readonly nulls?: number;
  /** The cursor of the column's bytes; `values` then holds offsets. */
  readonly textSlot?: number;
  readonly dictionary?: { readonly address: number; readonly size: number };
}

/** Calls of kernels, in phases. No task starts until all those of earlier phases have ended. */
export interface TaskWork extends JobWork {
  readonly kind: 'tasks';
  readonly phases: readonly Phase[];
}

export interface Phase {
  readonly kernel: string;
  /** Each task's arguments, after the frame. */
  readonly tasks: readonly (readonly number[])[];
}

export interface WrittenSegment extends Segment {
  readonly partition: number;
  readonly morsel: number;
}

export interface ThreadOutput {
  /** Its slots can be read until the job's arena is freed. */
  readonly frame: number;
  /** What it wrote, for each region of entries. */
  readonly segments: readonly (readonly WrittenSegment[])[];
  readonly sourceRows: number;
  /** No more rows than this came to any of its sinks. */
  readonly sinkRows: number;
  /** For each stage, the rows that it passed on, when timed. */
  readonly rows: readonly number[];
  /** For each stage or phase, when timed. */
  readonly kernelMs: readonly number[];
  readonly copyMs: number;
  /** All the time that it worked. */
  readonly busyMs: number;
}
