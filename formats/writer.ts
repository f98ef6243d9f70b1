import type { SqlType } from '../core/types/sql-type.ts';
import type { RowBatch, Vector } from '../core/vectors/vector.ts';
import type { Shipment } from './format.ts';
import type { SaveFormat } from './registry.ts';
import type { NamedType } from './source-batch.ts';

/*
 * Saving has two halves. Any thread may encode a block of consecutive rows into a piece of the file. One thread then
 * takes the pieces in order, and adds what depends on all of them, such as a footer.
 */

export const PARQUET_COMPRESSIONS = ['snappy', 'zstd', 'gzip', 'none'] as const;

export interface CsvSettings {
  readonly delimiter: string;
  readonly header: boolean;
  readonly nulls: string;
  readonly bom: boolean;
  readonly escapeFormulas: boolean;
}

export interface ParquetSettings {
  readonly compression: (typeof PARQUET_COMPRESSIONS)[number];
  readonly rowGroupRows?: number;
}

export interface SaveSettings {
  readonly format: SaveFormat;
  readonly isGzipped: boolean;
  readonly csv: CsvSettings;
  readonly parquet: ParquetSettings;
}

export interface SavedColumn extends NamedType {
  readonly notNull?: boolean;
  /** It has a value that the format's own type cannot hold, so it is written as text. */
  readonly asText?: boolean;
}

/** Consecutive rows, of all columns or of some neighbouring ones. The last block of a file may have no rows. */
export interface RowBlock {
  readonly columns: readonly SavedColumn[];
  readonly batches: readonly RowBatch[];
  readonly isFirst: boolean;
  readonly isLast: boolean;
}

/** Puts a file together. Both methods give the file's next bytes, and never look at them again. */
export interface Assembler<Piece = unknown> {
  /** The most rows, and the most bytes of them, in one block. */
  readonly blockSize: { readonly rows: number; readonly bytes: number };
  /** A block's columns may be encoded apart, and are then added from left to right. */
  readonly splitsColumns?: boolean;
  add(piece: Piece): readonly Uint8Array[];
  end(): readonly Uint8Array[];
}

export interface Writer<Piece = unknown> {
  /** Whether the format's own type holds all of a vector's values. By default it does. */
  holds?(vector: Vector, type: SqlType): boolean;
  encode(block: RowBlock, settings: SaveSettings): Shipment<Piece> | Promise<Shipment<Piece>>;
  open(columns: readonly SavedColumn[], settings: SaveSettings): Assembler<Piece> | Promise<Assembler<Piece>>;
}

export function ownBuffersOf(arrays: readonly ArrayBufferView[]): ArrayBuffer[] {
  return [...new Set(arrays.map(({ buffer }) => buffer as ArrayBuffer))];
}
