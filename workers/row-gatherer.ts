import { sliceVector } from '../core/vectors/slice.ts';
import type { RowBatch, Vector } from '../core/vectors/vector.ts';

export interface GroupSize {
  readonly rows: number;
  /** Counts text as spelled out, even if it comes as a dictionary. Only a group of one row may be larger. */
  readonly bytes: number;
}

/**
 * Gathers a result's batches, whose sizes vary, into groups of a set size, each of which can be handed to a PP. A batch
 * that straddles two groups is cut into copies, so no two batches share a buffer.
 */
export class RowGatherer {
  private readonly size: GroupSize;
  private batches: RowBatch[] = [];
  private rows = 0;
  private bytes = 0;

  constructor(size: GroupSize) {
    this.size = size;
  }

  /** Takes over a batch, and gives the groups that more rows follow. So `end` gives the last row. */
  *add(batch: RowBatch): Generator<RowBatch[]> {
    for (let start = 0; start < batch.rowCount; ) {
      if (this.rows === this.size.rows) yield* this.end();
      let count = Math.min(batch.rowCount - start, this.size.rows - this.rows);
      while (count > 1 && spelledBytes(batch, start, count) > this.size.bytes) count >>>= 1;
      const bytes = spelledBytes(batch, start, count);
      if (this.rows > 0 && this.bytes + bytes > this.size.bytes) {
        yield* this.end();
        continue;
      }
      this.batches.push(count === batch.rowCount ? batch : copyOfRows(batch, start, count));
      this.rows += count;
      this.bytes += bytes;
      start += count;
    }
  }

  /** Gives the group under way, if it has any rows. */
  *end(): Generator<RowBatch[]> {
    const { batches } = this;
    this.batches = [];
    this.rows = this.bytes = 0;
    if (batches.length > 0) yield batches;
  }
}

/** At least what some rows take without dictionaries. */
function spelledBytes({ columns }: RowBatch, start: number, count: number): number {
  let bytes = 0;
  for (const vector of columns) {
    if (vector.layout === 'bytes') bytes += 4 * count + vector.offsets[start + count] - vector.offsets[start];
    else if (vector.layout === 'dictionary') bytes += count * (4 + longestEntry(vector.dictionary.offsets));
    else bytes += count * (vector.layout === 'interval' ? 16 : vector.width);
  }
  return bytes;
}

function longestEntry(offsets: Int32Array): number {
  let longest = 0;
  for (let entry = 1; entry < offsets.length; entry++) longest = Math.max(longest, offsets[entry] - offsets[entry - 1]);
  return longest;
}

function copyOfRows({ columns }: RowBatch, start: number, rowCount: number): RowBatch {
  return { rowCount, columns: columns.map((vector) => ownCopy(sliceVector(vector, start, rowCount))) };
}

/** A slice already has a bitmap of its own. */
function ownCopy(slice: Vector): Vector {
  const values = new Uint8Array(slice.values);
  if (slice.layout === 'bytes') return { ...slice, values, offsets: slice.offsets.slice() };
  if (slice.layout === 'dictionary') return { ...slice, values, dictionary: structuredClone(slice.dictionary) };
  return { ...slice, values };
}
