import type { MemoryBudget } from '../core/memory-budget.ts';
import type { TableRules } from '../core/table-rules.ts';
import type { Vector } from '../core/vectors/vector.ts';
import type { NamedType } from '../formats/source-batch.ts';
import type { TableVersion } from '../storage/table-version.ts';
import type { ConflictAction } from './load/protocol.ts';

/**
 * How far a load has come.
 *
 * @example
 * await db.load('orders', './orders.csv', { onProgress: ({ rows }) => console.log(rows) });
 */
export interface LoadProgress {
  readonly rows: number;
  readonly bytes?: number;
  readonly totalBytes?: number;
}

/** What the UM lends to one load. */
export interface LoadHost {
  readonly budget: MemoryBudget;
  /** The id of the version to make. */
  readonly versionId: number;
  /** The rows to append to. */
  readonly base?: TableVersion;
  /** The table that the load replaces, whose constraints stay. */
  readonly replaced?: TableVersion;
  /** Those of `base` or `replaced`. */
  readonly rules: TableRules;
  /** If set, the new version has only the source's rows, in the columns of `base`. */
  readonly onConflict?: ConflictAction;
  /** A source without rows or columns is then no error. */
  readonly isAppend?: boolean;
  /** In place of the usual size from which a table's documents are shredded. */
  readonly leastShreddedRows?: number;
  /** How many tasks can run at once. */
  readonly threads: number;
  /** The value of a column's DEFAULT expression, for each of so many rows. */
  computeDefault(column: NamedType, rowCount: number): Promise<Vector>;
  /** Runs `runLoadTask` on the least busy PP, or here if there is none. Queries wait for it, so keep it short. */
  runOnPP(task: unknown, transfer?: readonly ArrayBuffer[]): Promise<unknown>;
  /** Starts the PPs, and has each run a task whose outcome does not matter. */
  preparePPs(task: unknown): void;
  /** Lets other work run if this thread has been busy for a slice. Throws if the load is cancelled. */
  checkpoint(): Promise<void>;
  progress(progress: LoadProgress): void;
}
