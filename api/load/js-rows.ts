import { types } from 'node:util';
import { checkLimit, LIMITS } from '../../core/limits.ts';
import { inputError, type SourceBatch } from '../../formats/source-batch.ts';
import { columnOfTypedArray, columnOfValues, type TypedArray } from './js-column.ts';

/** A slice holds about this many values, so that it keeps the event loop for a few milliseconds. */
const SLICE_VALUES = 2 ** 16;
/** After so many rows in a row with the same keys, the next are expected to have them too. */
const RUN_OF_LIKE_ROWS = 8;

interface Gathered {
  readonly name: string;
  /** Absent for a column that is left out. */
  readonly values?: unknown[];
  /** How many of the values belong to this slice. The array is reused, so that it need not grow each time. */
  filled: number;
}

/** Turns objects into columns, a slice at a time. Only own enumerable keys count. */
export class ObjectGatherer {
  private readonly wants: (name: string) => boolean;
  private readonly columns = new Map<string, Gathered>();
  /** The columns of the last row in the order of its keys, which the next row most likely shares. */
  private readonly recent: Gathered[] = [];
  private likeRows = 0;
  private wantedCount = 0;
  private firstRow = 0;
  private rowCount = 0;

  constructor(wants: (name: string) => boolean) {
    this.wants = wants;
  }

  get isEmpty(): boolean {
    return this.rowCount === 0;
  }

  get isFull(): boolean {
    return this.room <= 0;
  }

  private get room(): number {
    return Math.ceil(SLICE_VALUES / Math.max(this.columns.size, 4)) - this.rowCount;
  }

  /** Adds rows from `start` until the slice is full, and returns where it stopped. */
  addAll(rows: readonly unknown[], start: number, end: number): number {
    let next = start;
    while (next < end && !this.isFull) {
      this.add(rows[next++]);
      if (this.likeRows >= RUN_OF_LIKE_ROWS) next = this.addLike(rows, next, Math.min(end, next + this.room));
    }
    return next;
  }

  /** Adds the rows that have the keys of the one just added, and returns where they end. */
  private addLike(rows: readonly unknown[], start: number, end: number): number {
    const { recent } = this;
    if (start >= end || recent.length === 0 || recent.some(({ values }) => !values)) return start;
    const keys = recent.map(({ name }) => name);
    const arrays = recent.map(({ values }) => values as unknown[]);
    const next = copyLikeRows(rows, start, end, keys, arrays, this.rowCount - start);
    this.rowCount += next - start;
    for (const column of recent) column.filled = this.rowCount;
    if (next < end) this.likeRows = 0;
    return next;
  }

  private add(row: unknown): void {
    if (typeof row !== 'object' || row === null || Array.isArray(row) || row instanceof Map || row instanceof Promise) {
      const what = Array.isArray(row) ? 'an array' : row === null ? 'null' : `a ${row?.constructor.name ?? 'hole'}`;
      throw inputError(`Row ${this.firstRow + this.rowCount + 1} is ${what}, but each row must be a plain object.`);
    }
    const { recent, rowCount } = this;
    let place = 0;
    for (const key in row) {
      // biome-ignore lint/suspicious/noPrototypeBuiltins: V8 removes this form from a for-in loop, but not Object.hasOwn.
      if (!Object.prototype.hasOwnProperty.call(row, key)) continue;
      if (recent[place]?.name !== key) {
        recent[place] = this.columnNamed(key);
        this.likeRows = 0;
      }
      const column = recent[place++];
      const { values } = column;
      if (!values) continue;
      while (column.filled < rowCount) values[column.filled++] = undefined;
      values[column.filled++] = (row as Record<string, unknown>)[key];
    }
    if (place < recent.length) {
      recent.length = place;
      this.likeRows = 0;
    }
    this.likeRows++;
    this.rowCount++;
  }

  take(): SourceBatch {
    const { rowCount, firstRow } = this;
    const columns = [...this.columns.values()].flatMap((column) => {
      const { name, values } = column;
      if (!values || column.filled === 0) return [];
      while (column.filled < rowCount) values[column.filled++] = undefined;
      values.length = rowCount;
      column.filled = 0;
      return [columnOfValues(name, values, firstRow)];
    });
    this.firstRow += rowCount;
    this.rowCount = 0;
    return { rowCount, columns, notes: [] };
  }

  private columnNamed(name: string): Gathered {
    let column = this.columns.get(name);
    if (!column) {
      column = { name, values: this.wants(name) ? [null] : undefined, filled: 0 };
      if (column.values) checkLimit(++this.wantedCount, LIMITS.columns, 'columns in a table');
      this.columns.set(name, column);
    }
    return column;
  }
}

/**
 * Copies rows into columns, `shift` places further on, until one has other keys. It returns where it stopped.
 * `Object.values` is several times faster than reading each key by name.
 */
function copyLikeRows(
  rows: readonly unknown[],
  start: number,
  end: number,
  keys: readonly string[],
  columns: readonly unknown[][],
  shift: number,
): number {
  for (let index = start; index < end; index++) {
    const row = rows[index];
    if (typeof row !== 'object' || row === null || Array.isArray(row)) return index;
    let place = 0;
    for (const key in row) if (key !== keys[place++]) return index;
    const values = Object.values(row);
    // There are fewer values if some of the keys were inherited.
    if (values.length !== keys.length) return index;
    for (place = 0; place < values.length; place++) columns[place][index + shift] = values[place];
  }
  return end;
}

/** Checks an object of column arrays at once, and then gives it a slice at a time. */
export function sliceColumns(source: object, wants: (name: string) => boolean): Iterable<SourceBatch> {
  const entries = Object.entries(source).filter(([name]) => wants(name)) as [string, unknown[] | TypedArray][];
  checkLimit(entries.length, LIMITS.columns, 'columns in a table');
  for (const [name, values] of entries) {
    if (!Array.isArray(values) && !types.isTypedArray(values)) {
      throw inputError(`The source is an object, but its "${name}" is not an array. To load one row, pass [row].`);
    }
    const [firstName, { length }] = entries[0];
    if (values.length === length) continue;
    throw inputError(`Column "${name}" has ${values.length} values, but column "${firstName}" has ${length}.`);
  }
  const total = entries[0]?.[1].length ?? 0;
  const sliceRows = Math.ceil(SLICE_VALUES / Math.max(entries.length, 4));
  function* slices(): Generator<SourceBatch> {
    for (let start = 0; start === 0 || start < total; start += sliceRows) {
      const end = Math.min(start + sliceRows, total);
      const columns = entries.map(([name, values]) => {
        if (values.length !== total) throw inputError(`Column "${name}" changed its length during the load.`);
        return Array.isArray(values)
          ? columnOfValues(name, values.slice(start, end), start)
          : { name, ...columnOfTypedArray(values.subarray(start, end)) };
      });
      yield { rowCount: end - start, columns, notes: [] };
    }
  }
  return slices();
}
