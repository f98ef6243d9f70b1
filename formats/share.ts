// The rows of some files that one node of a cluster keeps. Laid end to end, the files are cut into equal shares of their
// bytes, and every node draws the lines between rows in the same places.

import { takeRows } from '../core/vectors/slice.ts';
import type { SourceBatch } from './source-batch.ts';

export interface ShareSpec {
  readonly index: number;
  readonly count: number;
  /** It reads all the rows, and so comes to the very types and errors that a load of them all would. */
  readonly readsAll: boolean;
}

/** Where some rows lie in their file, which runs from 0 to 1. */
export interface Stretch {
  readonly from: number;
  readonly to: number;
}

export const WHOLE_FILE: Stretch = { from: 0, to: 1 };

/** Where a file cannot tell its rows' stretches, as a gzipped one cannot, each run of so many stands for the whole. */
const STRIPE_ROWS = 1024;

export class FileShare {
  /** The stretch of the open file that is kept. An end beyond the file's is infinite. */
  private kept: Stretch = WHOLE_FILE;
  private rowsSeen = 0;
  private readonly choices = new Map<string, string>();

  constructor(
    private readonly spec: ShareSpec,
    private readonly totalBytes: number,
  ) {}

  /** Equal for two nodes only if they have read the files alike. */
  get readings(): string {
    return JSON.stringify([...this.choices]);
  }

  /** Records a choice that depended on the rows which this node saw. */
  noteReading(subject: string, choice: string): void {
    this.choices.set(subject, choice);
  }

  openFile(bytesBefore: number, size: number): void {
    const { index, count } = this.spec;
    const edgeOf = (share: number): number => {
      const offset = Math.floor((this.totalBytes * share) / count) - bytesBefore;
      return offset <= 0 ? Number.NEGATIVE_INFINITY : offset >= size ? Number.POSITIVE_INFINITY : offset / size;
    };
    this.kept = { from: edgeOf(index), to: edgeOf(index + 1) };
    this.rowsSeen = 0;
  }

  /** Whether a stretch of the open file need not be read. */
  skips({ from, to }: Stretch): boolean {
    const { kept } = this;
    return !this.spec.readsAll && (kept.from === kept.to || to <= kept.from || from >= kept.to);
  }

  /** The rows to keep of the open file's next batch. `placeOf` counts among those read, which are all if it `readsAll`. */
  keep(batch: SourceBatch, stretch: Stretch | undefined): { batch: SourceBatch; placeOf(row: number): number } {
    const { rowCount } = batch;
    const first = this.rowsSeen;
    this.rowsSeen += rowCount;
    const [within, length] = stretch ? [stretch, rowCount] : [WHOLE_FILE, STRIPE_ROWS];
    const rowAt = (edge: number): number => Math.round(((edge - within.from) / (within.to - within.from)) * length);
    const [start, end] = [rowAt(this.kept.from), rowAt(this.kept.to)];
    if (rowCount === 0 || (start <= 0 && end >= length)) return { batch, placeOf: (row) => first + row };
    const places = Int32Array.from({ length: rowCount }, (_, row) => row).filter((row) => {
      const place = stretch ? row : (first + row) % STRIPE_ROWS;
      return place >= start && place < end;
    });
    const columns = batch.columns.map(({ survey: _ofAllRows, given: _onlyForDefaults, ...column }) => ({
      ...column,
      vector: takeRows(column.vector, places),
    }));
    return { batch: { ...batch, rowCount: places.length, columns }, placeOf: (row) => first + (places[row] ?? 0) };
  }
}
