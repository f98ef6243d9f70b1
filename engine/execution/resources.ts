import type { ScannedTable } from '../../planner/scanned-table.ts';
import type { KeyIndex } from '../../storage/keys/key-index.ts';
import type { TableVersion } from '../../storage/table-version.ts';
import type { Heap } from '../runtime/heap.ts';
import type { ModuleCache } from '../runtime/module-cache.ts';

/** What the coordinator lends to one query. */
export interface Resources {
  readonly heap: Heap;
  readonly modules: ModuleCache;
  /** The rows that a table has in the query's snapshot. */
  table(table: ScannedTable): TableVersion;
  version(versionId: number): TableVersion;
  /** Those that have been built so far. */
  keyIndexesOf(version: TableVersion): Iterable<KeyIndex>;
  /** The most threads that will run one job. */
  readonly threads: number;
  /** Fast paths to leave out. */
  readonly disabled: ReadonlySet<string>;
  /** Tests lower it to reach the edges of buffers with few rows. */
  readonly vectorSize?: number;
  /** The result becomes a table's rows, so the threads that make it also prepare it for storing. */
  readonly storesRows?: boolean;
  /** Those rows are sent to other nodes, and their order does not matter. */
  readonly exchangesRows?: boolean;
  /** Time every kernel. */
  readonly analyze?: boolean;
}
