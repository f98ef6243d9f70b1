import type { QuoinError } from '../../core/errors.ts';
import type { UserFunction } from '../../core/user-function.ts';
import type { RowBatch } from '../../core/vectors/vector.ts';

// A job is one piece of a query that threads run together. This is all that the workers know of one.

/** Plain data that msgpackr carries unchanged, and that only the engine looks into. */
export type EngineData = unknown;

/**
 * One parallel step of a query. Any number of threads may each run it: they claim its morsels from a counter
 * in the query's heap, so together they do the work exactly once.
 */
export interface Job {
  /** The fragment that this step belongs to, and a word for the step, such as `stream`, `index` or `sort`. */
  readonly fragmentId: number;
  readonly label: string;
  /** `UM` when the work is too small to be worth a dispatch, or when the join mode says so. */
  readonly runsOn: 'UM' | 'PP';
  /**
   * No fact proves that it comes to a pause soon, or that its values are small. It needs threads that serve no other
   * query and can be killed, whatever the join mode says.
   */
  readonly isUnbounded: boolean;
  /** It makes rows of the query's result. */
  readonly givesRows: boolean;
  /** The functions of the user's own that a thread must import first. A job that has any is unbounded. */
  readonly imports?: readonly UserFunction[];
  /** No more threads than this may run it. */
  readonly morselCount: number;
  /** The compiled kernels, in the coordinator's `ModuleCache`. Ids are never reused. */
  readonly moduleId: number;
  /** The table version that the job scans, if it scans one. */
  readonly versionId?: number;
  readonly work: EngineData;
}

/** Rows of the query's result. Deliver batches in order of `morsel`; those of one morsel come in order. */
export interface ResultPiece {
  readonly morsel: number;
  /** Its buffers are its own, so they can be transferred. */
  readonly batch: RowBatch;
}

/** One thread's part in a job. */
export interface JobRun {
  /**
   * Works until no morsel is left, and then returns true. Between kernel calls, which are short, it asks
   * `shouldPause`, and returns false if so; call it again to carry on. Throws a {@link QuoinError} to fail the query.
   */
  advance(shouldPause: () => boolean): boolean;
  /** Bytes of result rows that wait to be taken. */
  readonly pendingBytes: number;
  takeResults(): ResultPiece[];
  /** This thread will never again give a piece of a morsel below this one. Infinity once it is done. */
  readonly lowestOpenMorsel: number;
  /** What the coordinator needs from this thread, once `advance` has returned true. */
  output(): EngineData;
}
