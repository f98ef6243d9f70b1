import { isValid } from './read.ts';

// Bitmaps with one bit for each row, as a vector's validity is.

/** For each byte, how many of its bits are clear. */
export const CLEAR_BITS: Uint8Array = Uint8Array.from(
  { length: 256 },
  (_, byte) => 8 - byte.toString(2).replaceAll('0', '').length,
);

export function countNulls(validity: Uint8Array | undefined, rowCount: number): number {
  if (!validity) return 0;
  let nulls = 0;
  const wholeBytes = rowCount >>> 3;
  for (let index = 0; index < wholeBytes; index++) nulls += CLEAR_BITS[validity[index]];
  for (let row = wholeBytes * 8; row < rowCount; row++) if (!isValid(validity, row)) nulls++;
  return nulls;
}

/** A copy of `count` bits from `start`, moved to bit 0. */
export function sliceBits(bits: Uint8Array, start: number, count: number): Uint8Array {
  const slice = new Uint8Array((count + 7) >>> 3);
  const first = start >>> 3;
  const shift = start & 7;
  if (shift === 0) {
    slice.set(bits.subarray(first, first + slice.length));
    return slice;
  }
  for (let index = 0; index < slice.length; index++) {
    const next = first + index + 1 < bits.length ? bits[first + index + 1] : 0;
    slice[index] = (bits[first + index] | (next << 8)) >>> shift;
  }
  return slice;
}

/** Clears the bits of `target` from `at` on that are clear among the first `count` of `bits`. */
export function copyNulls(bits: Uint8Array, count: number, target: Uint8Array, at: number): void {
  const [first, shift] = [at >>> 3, at & 7];
  for (let index = 0; 8 * index < count; index++) {
    const nulls = (~bits[index] & (0xff >>> Math.max(0, 8 * index + 8 - count))) << shift;
    target[first + index] &= ~nulls;
    if (nulls > 0xff) target[first + index + 1] &= ~(nulls >>> 8);
  }
}

export function forEachNull(validity: Uint8Array | undefined, rowCount: number, visit: (row: number) => void): void {
  if (!validity) return;
  for (let first = 0; first < rowCount; first += 8) {
    for (let clear = ~validity[first >>> 3] & 0xff; clear !== 0; clear &= clear - 1) {
      const row = first + 31 - Math.clz32(clear & -clear);
      if (row < rowCount) visit(row);
    }
  }
}

/** One byte, 0 or 1, for each of `count` bits from `start`. */
export function unpackBits(bits: Uint8Array, start: number, count: number): Uint8Array {
  const bytes = new Uint8Array(count);
  for (let row = 0; row < count; row++) bytes[row] = (bits[(start + row) >>> 3] >>> ((start + row) & 7)) & 1;
  return bytes;
}

export function packBits(bytes: Uint8Array): Uint8Array {
  const bits = new Uint8Array((bytes.length + 7) >>> 3);
  for (let row = 0; row < bytes.length; row++) if (bytes[row] !== 0) bits[row >>> 3] |= 1 << (row & 7);
  return bits;
}
