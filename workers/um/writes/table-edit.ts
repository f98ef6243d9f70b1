import type { Removal } from '../../../storage/removal.ts';
import type { TableVersion } from '../../../storage/table-version.ts';

/** A table's next version, and how it came from the last. */
export interface TableEdit {
  readonly version: TableVersion;
  /** Every row that is gone, whether deleted or replaced. */
  readonly removal?: Removal;
  /** How many rows at the version's end are new. */
  readonly addedRows: number;
  /** Whether any of those replaces no row. */
  readonly inserts: boolean;
  /** The columns in which a row may differ from the one that it replaces. */
  readonly assigned: readonly string[];
  /** The rows that nothing replaces. Needed only if a foreign key refers to the table, like `replaced`. */
  readonly deletion?: Removal;
  /** In pieces: for each added row, the id of the one that it replaces, or `NO_ROW`. */
  readonly replaced: readonly Float64Array[];
}

/** Whether the edit may have brought new values to any of the columns. */
export function mayChange({ inserts, assigned }: TableEdit, columns: readonly string[]): boolean {
  return inserts || columns.some((column) => assigned.includes(column));
}
