/** Byte strings laid end to end: entry `i` is `values[offsets[i] .. offsets[i + 1]]`. */
export interface ByteStrings {
  readonly offsets: Int32Array;
  readonly values: Uint8Array;
}

export type IntegerWidth = 1 | 2 | 4 | 8 | 16;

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
  | (Rows & { readonly layout: 'bytes'; readonly offsets: Int32Array })
  /** Unsigned codes into `dictionary`. */
  | (Rows & { readonly layout: 'dictionary'; readonly width: 1 | 2 | 4; readonly dictionary: ByteStrings });

export interface RowBatch {
  readonly rowCount: number;
  readonly columns: readonly Vector[];
}
