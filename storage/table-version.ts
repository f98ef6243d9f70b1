import type { ColumnFacts } from '../core/columns.ts';
import type { Compression } from '../core/phrases/format.ts';
import type { ShredPlace } from '../core/shreds.ts';
import type { Range } from '../core/types/value.ts';
import type { VectorOf } from '../core/vectors/read.ts';
import type { CodeWidth, IntegerWidth, Packing } from '../core/vectors/vector.ts';

// A table version is a table's rows at one moment. It never changes, and later versions share its chunks.

export const MAX_BATCH_ROWS = 65_536;

/** Bytes in one of a version's slabs. The offset is a multiple of 16. */
export interface Span {
  /** An index into the version's `slabs`. */
  readonly slab: number;
  readonly offset: number;
  readonly length: number;
}

/** Distinct byte strings; a code is a place in this list. */
export interface StoredDictionary {
  /** At least 1. */
  readonly size: number;
  /** `size + 1` 32-bit offsets, starting at 0. */
  readonly offsets: Span;
  readonly values: Span;
}

/** The layouts of `Vector`. Within a version a column has one encoding, so one kernel serves all its batches. */
export type Encoding =
  | { readonly layout: 'integer'; readonly width: IntegerWidth }
  | { readonly layout: 'float'; readonly width: 4 | 8 }
  | { readonly layout: 'interval' }
  | { readonly layout: 'numeric'; readonly width: VectorOf<'numeric'>['width']; readonly packing?: Packing }
  | { readonly layout: 'bytes' }
  | { readonly layout: 'dictionary'; readonly width: CodeWidth; readonly dictionary: StoredDictionary };

export interface StoredColumn extends ColumnFacts {
  readonly encoding: Encoding;
  /** A load chose the type by the values, so an append may widen it. */
  readonly isInferred?: boolean;
}

export interface StoredShred extends StoredColumn, ShredPlace {}

/** One column of one batch. A NULL row holds zero, code 0 or the empty string. */
export interface Chunk {
  readonly values: Span;
  /** For the `bytes` layout: one 32-bit offset a row and one more, starting at 0. */
  readonly offsets?: Span;
  /** Absent when this batch has no NULL in the column. */
  readonly validity?: Span;
  /** Bounds on the non-NULL values of an `integer` layout. */
  readonly range?: Range;
  /** For the `numeric` layout, unless its rows are loose. */
  readonly packing?: Packing;
  /** Present if `values` holds strings as phrases. The offsets are still those of the plain text. */
  readonly compression?: Compression;
}

/** The size of a chunk's values as a query reads them. */
export function plainBytesOf({ values, compression }: Chunk): number {
  return compression?.textBytes ?? values.length;
}

/** An Arrow record batch of 1 to `MAX_BATCH_ROWS` rows. */
export interface StoredBatch {
  /** Stays for as long as each of its rows keeps its position. */
  readonly id: number;
  /** Deleted rows count too. */
  readonly rowCount: number;
  readonly chunks: readonly Chunk[];
  /** Absent unless some of its rows are deleted. */
  readonly live?: LiveRows;
}

/** The rows of a batch that are not deleted. */
export interface LiveRows {
  /** Like a validity bitmap. */
  readonly bits: Uint8Array;
  readonly count: number;
}

/** The immutable contents of a table. It is plain data and shared buffers, so it can be posted to a thread. */
export interface TableVersion {
  readonly versionId: number;
  /** Without the deleted rows. */
  readonly rowCount: number;
  /** Rows that are deleted, and still take room in the batches. */
  readonly deadRows: number;
  /** How many rows have come or gone since the sample was drawn, and since distinct values were counted. */
  readonly churn: { readonly sinceSample: number; readonly sinceCount: number };
  readonly columns: readonly StoredColumn[];
  /** Absent if there are none. In each batch, their chunks follow those of the columns. */
  readonly shreds?: readonly StoredShred[];
  readonly slabs: readonly SharedArrayBuffer[];
  readonly batches: readonly StoredBatch[];
  /** About 2,000 rows drawn uniformly, in the same encodings. A smaller table's sample is its own batches. */
  readonly sample: readonly StoredBatch[];
}

/** All of a version that a thread needs to scan it. */
export type TableRows = Pick<TableVersion, 'slabs' | 'batches' | 'sample'>;

let batchCount = 0;

export function newBatchId(): number {
  return ++batchCount;
}
