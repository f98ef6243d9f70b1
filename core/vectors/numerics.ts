// The two forms of a NUMERIC vector. A *loose* row holds any value. Tables hold *packed* rows where they can.

import { type Alignment, alignmentUnion } from '../types/alignment.ts';
import { type ExactNumber, powerOfTen } from '../types/decimal.ts';
import { MAX_DECIMAL_DIGITS } from '../types/sql-type.ts';
import { type Range, rangeContains, signedRange } from '../types/value.ts';
import { integerAt, isValid, numericAt, type VectorOf, viewOf, wordsOf } from './read.ts';
import { LOOSE_BYTES, type Packing, scaleBitsOf } from './vector.ts';

type Numerics = VectorOf<'numeric'>;

const LOOSE_WORDS = LOOSE_BYTES / 4;
/** The most zeros that aligning may append. */
const MOST_PADDING = 18;
const POWERS = Array.from({ length: MOST_PADDING + 1 }, (_, exponent) => Number(powerOfTen(exponent)));

export function looseVector(numbers: readonly (ExactNumber | null)[]): Numerics {
  const values = new Uint8Array(numbers.length * LOOSE_BYTES);
  const view = viewOf(values);
  numbers.forEach((number, row) => {
    if (number) setLoose(view, row * LOOSE_BYTES, number);
  });
  return { layout: 'numeric', width: LOOSE_BYTES, values };
}

export function setLoose(view: DataView, at: number, { unscaled, scale }: ExactNumber): void {
  view.setBigInt64(at, unscaled, true);
  view.setBigInt64(at + 8, unscaled >> 64n, true);
  view.setInt32(at + 16, scale, true);
}

/** The digits of a loose row as a double: exact up to 2^53, and within a few units in the last place beyond. */
export function roughDigits(words: Int32Array, row: number): number {
  const at = row * LOOSE_WORDS;
  const low = words[at + 1] * 2 ** 32 + (words[at] >>> 0);
  const carry = words[at + 1] >>> 31;
  return (words[at + 3] * 2 ** 32 + (words[at + 2] >>> 0) + carry) * 2 ** 64 + low;
}

export function looseScale(words: Int32Array, row: number): number {
  return words[row * LOOSE_WORDS + 4];
}

/** The digits must be a safe integer. */
export function setSafeLoose(words: Int32Array, row: number, digits: number, scale: number): void {
  const at = row * LOOSE_WORDS;
  words[at] = digits | 0;
  words[at + 1] = Math.floor(digits / 2 ** 32);
  words[at + 2] = words[at + 3] = digits < 0 ? -1 : 0;
  words[at + 4] = scale;
}

/** Of a loose vector. Undefined if every row is NULL. */
export function alignmentOfVector({ values, validity }: Numerics): Alignment | undefined {
  const words = wordsOf(values);
  const byScale: { min: number; max: number }[] = [];
  for (let row = 0; row < values.length / LOOSE_BYTES; row++) {
    if (!isValid(validity, row)) continue;
    const digits = roughDigits(words, row);
    const bounds = byScale[looseScale(words, row)];
    if (!bounds) byScale[looseScale(words, row)] = { min: digits, max: digits };
    else if (digits < bounds.min) bounds.min = digits;
    else if (digits > bounds.max) bounds.max = digits;
  }
  const parts = byScale.flatMap(({ min, max }, scale): Alignment => {
    return { minScale: scale, maxScale: scale, range: { min: -boundAbove(-min), max: boundAbove(max) } };
  });
  return parts.length > 0 ? parts.reduce(alignmentUnion) : undefined;
}

function boundAbove(rough: number): bigint {
  if (Number.isSafeInteger(rough)) return BigInt(rough);
  const [bound, largest] = [BigInt(rough + Math.abs(rough) * 2 ** -50), powerOfTen(MAX_DECIMAL_DIGITS) - 1n];
  return bound < largest ? bound : largest;
}

/** The range of the packed rows of such values. */
export function packedRange(alignment: Alignment): Range {
  const bits = BigInt(scaleBitsOf(alignment));
  return { min: alignment.range.min << bits, max: ((alignment.range.max + 1n) << bits) - 1n };
}

/** The narrowest form that holds such values. */
export function narrowestForm(alignment: Alignment): Pick<Numerics, 'width' | 'packing'> {
  const { minScale, maxScale } = alignment;
  const range = packedRange(alignment);
  const width = ([1, 2, 4, 8] as const).find((bytes) => rangeContains(signedRange(8 * bytes), range));
  return width && maxScale - minScale <= MOST_PADDING && maxScale <= MAX_DECIMAL_DIGITS
    ? { width, packing: { minScale, maxScale } }
    : { width: LOOSE_BYTES };
}

export function samePacking(a: Packing | undefined, b: Packing | undefined): boolean {
  return a?.minScale === b?.minScale && a?.maxScale === b?.maxScale;
}

/** Packs a loose vector in a form that holds its values. A NULL row becomes zero. */
export function packNumerics(loose: Numerics, width: 1 | 2 | 4 | 8, packing: Packing): Numerics {
  const { validity } = loose;
  const rowCount = loose.values.length / LOOSE_BYTES;
  const words = wordsOf(loose.values);
  const unit = 2 ** scaleBitsOf(packing);
  const values = new Uint8Array(rowCount * width);
  const view = viewOf(values);
  for (let row = 0; row < rowCount; row++) {
    if (!isValid(validity, row)) continue;
    const scale = looseScale(words, row);
    const factor = POWERS[packing.maxScale - scale] * unit;
    const packed = roughDigits(words, row) * factor + (scale - packing.minScale);
    if (width === 1) view.setInt8(row, packed);
    else if (width === 2) view.setInt16(2 * row, packed, true);
    else if (width === 4) view.setInt32(4 * row, packed, true);
    else if (Math.abs(packed) < 2 ** 52) {
      view.setInt32(8 * row, packed | 0, true);
      view.setInt32(8 * row + 4, Math.floor(packed / 2 ** 32), true);
    } else {
      const digits = integerAt(viewOf(loose.values), 16, 0, row * LOOSE_BYTES);
      view.setBigInt64(8 * row, digits * BigInt(factor) + BigInt(scale - packing.minScale), true);
    }
  }
  return { layout: 'numeric', width, packing, values, validity };
}

export function unpackNumerics(vector: Numerics): Numerics {
  const { width, packing, validity } = vector;
  if (!packing) return vector;
  const rowCount = vector.values.length / width;
  const values = new Uint8Array(rowCount * LOOSE_BYTES);
  const view = viewOf(values);
  for (let row = 0; row < rowCount; row++) setLoose(view, row * LOOSE_BYTES, numericAt(vector, row));
  return { layout: 'numeric', width: LOOSE_BYTES, values, validity };
}
