import type { Value } from '../../core/types/value.ts';
import { rowsWithKeys } from '../../storage/keys/key-index.ts';
import type { TableVersion } from '../../storage/table-version.ts';
import type { Run } from './run.ts';

/** Values of some columns, column by column. Every row that passes a step has one of these combinations. */
interface Wanted {
  readonly columns: readonly number[];
  /** Undefined if there are more than `most` combinations. */
  values(run: Run, most: number): readonly (readonly Value[])[] | undefined;
}

/**
 * Turns a scan into lookups, where its predicates or a join's few keys spell out a declared key. The steps still test
 * the rows that are found, so this only leaves out rows that would not have passed.
 */
export class WantedKeys {
  private readonly wanted: Wanted[] = [];

  add(wanted: Wanted): void {
    this.wanted.push(wanted);
  }

  /** Undefined unless an index serves, with no more than `most` lookups. */
  rowIdsIn(run: Run, version: TableVersion, most: number): number[] | undefined {
    for (const index of this.wanted.length > 0 && most >= 1 ? run.keyIndexesOf(version) : []) {
      const { columns } = index.source;
      const parts = columns && this.combinationsOf(columns, run, most);
      if (parts) return rowsWithKeys(index, version, parts);
    }
  }

  /** Each column may get its values from another step, as in `tenant = 7 and id in (1, 2)`. */
  private combinationsOf(columns: readonly number[], run: Run, most: number): (readonly Value[])[] | undefined {
    if (!columns.every((column) => this.wanted.some((wanted) => wanted.columns.includes(column)))) return undefined;
    const found = new Map<number, readonly Value[]>();
    let count = 1;
    for (const wanted of this.wanted) {
      const isNew = wanted.columns.some((column) => columns.includes(column) && !found.has(column));
      const values = isNew ? wanted.values(run, most / Math.max(1, count)) : undefined;
      if (!values) continue;
      const factor = values[0].length;
      for (const [column, earlier] of found)
        found.set(
          column,
          earlier.flatMap((value) => Array<Value>(factor).fill(value)),
        );
      for (const [part, column] of wanted.columns.entries())
        found.set(column, Array.from({ length: count }, () => values[part]).flat());
      count *= factor;
    }
    const parts = columns.map((column) => found.get(column));
    return parts.every((part) => part !== undefined) ? parts : undefined;
  }
}
