// A vector is one column of a batch of rows, in a layout close to Arrow's.

/** Byte strings laid end to end: entry `i` is `values[offsets[i] .. offsets[i + 1]]`. */
export interface ByteStrings {
  readonly offsets: Int32Array;
  readonly values: Uint8Array;
}

export type IntegerWidth = 1 | 2 | 4 | 8 | 16;
export type CodeWidth = 1 | 2 | 4;

/** A NUMERIC in a *loose* row: its digits in 128 bits, then its scale in 32. */
export const LOOSE_BYTES = 20;

/**
 * A *packed* NUMERIC is one integer: its digits at `maxScale`, followed by as few bits as hold its own scale less
 * `minScale`. Among 12.5 and 9.99, the first is 1250 and the bit 0. With one scale, it is just what a DECIMAL holds.
 */
export interface Packing {
  readonly minScale: number;
  readonly maxScale: number;
}

export function scaleBitsOf({ minScale, maxScale }: Packing): number {
  return 32 - Math.clz32(maxScale - minScale);
}

interface Rows {
  /** Arrow's bitmap, starting at bit 0: a set bit is a value, a clear one NULL. Absent when no row is NULL. */
  readonly validity?: Uint8Array;
  /** Little-endian, and aligned to the width of a value or to 8 bytes, whichever is less. */
  readonly values: Uint8Array;
}

/**
 * One column of a batch on its way into or out of the engine, in Arrow's memory layouts.
 * What a NULL row holds is unspecified.
 */
export type Vector =
  /** Any type whose values are bigints, signed and at any width that holds them. BOOLEAN and NULL take one byte. */
  | (Rows & { readonly layout: 'integer'; readonly width: IntegerWidth })
  | (Rows & { readonly layout: 'float'; readonly width: 4 | 8 })
  /** 16 bytes a row: microseconds in 64 bits, then days and months in 32 each. */
  | (Rows & { readonly layout: 'interval' })
  /** Only storage packs its rows. They are loose everywhere else. */
  | (Rows & { readonly layout: 'numeric'; readonly width: 1 | 2 | 4 | 8 | 20; readonly packing?: Packing })
  | (Rows & { readonly layout: 'bytes'; readonly offsets: Int32Array })
  /** Unsigned codes into `dictionary`. */
  | (Rows & { readonly layout: 'dictionary'; readonly width: CodeWidth; readonly dictionary: ByteStrings });

export interface RowBatch {
  readonly rowCount: number;
  readonly columns: readonly Vector[];
}
