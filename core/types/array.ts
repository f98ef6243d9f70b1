/**
 * An array is one string of bytes, in which any item is found in constant time:
 *
 *     header     32 bits: the number of items, and which of the last two parts follow
 *     items      side by side, if their type has a fixed width; otherwise where each ends, and then their bytes
 *     validity   Arrow's bitmap, only if an item is NULL
 *     lower      the first item's subscript in 32 bits, only if it is not 1
 *
 * A NULL item is all zeros or empty, and so are the bitmap's spare bits. So identical arrays have identical bytes.
 */

import { QuoinError } from '../errors.ts';
import { checkLimit, LIMITS } from '../limits.ts';
import { vectorOf, widthOf } from '../vectors/build.ts';
import { resizeIntegers } from '../vectors/integers.ts';
import { isValid, valueAt, viewOf } from '../vectors/read.ts';
import { type IntegerWidth, LOOSE_BYTES, type Vector } from '../vectors/vector.ts';
import { isBytes, isFloat, type SqlType, type TypeKind } from './sql-type.ts';
import { rangeOfType, type Value } from './value.ts';

export const HEADER_BYTES = 4;
export const HAS_NULLS = 1 << 30;
export const HAS_LOWER = 1 << 29;
export const COUNT_MASK = HAS_LOWER - 1;
/** As in PostgreSQL, the subscript after the last must fit 32 bits too. */
export const LAST_SUBSCRIPT = 2 ** 31 - 2;

const WIDTHS: Partial<Record<TypeKind, number>> = { real: 4, double: 8, interval: 16, numeric: LOOSE_BYTES };

/** The bytes that each item takes. Undefined for strings. */
export function itemWidthOf(item: SqlType): number | undefined {
  return isBytes(item) ? undefined : (WIDTHS[item.kind] ?? widthOf(rangeOfType(item)));
}

export const cardinalityOf = (array: Uint8Array): number => viewOf(array).getInt32(0, true) & COUNT_MASK;

export function lowerBoundOf(array: Uint8Array): number {
  const view = viewOf(array);
  return view.getInt32(0, true) & HAS_LOWER ? view.getInt32(array.length - 4, true) : 1;
}

/** Refuses an array that would have too many items, or subscripts past 32 bits. */
export function checkBounds(count: number, lower: number): void {
  checkLimit(count, LIMITS.arrayItems, 'items in an array');
  if (lower + count - 1 > LAST_SUBSCRIPT)
    throw new QuoinError('LIMIT', `An array's subscripts end at ${LAST_SUBSCRIPT.toLocaleString('en-US')}.`);
}

export function packArray(items: readonly Value[], item: SqlType, lower = 1): Uint8Array {
  checkBounds(items.length, lower);
  const packer = new ArrayPacker(vectorOf(items, item), item);
  const hasLower = lower !== 1 && items.length > 0;
  const array = new Uint8Array(packer.sizeOf(0, items.length) + (hasLower ? 4 : 0));
  const view = viewOf(array);
  packer.write(0, items.length, array, view, 0);
  if (hasLower) {
    view.setInt32(0, view.getInt32(0, true) | HAS_LOWER, true);
    view.setInt32(array.length - 4, lower, true);
  }
  return array;
}

export function unpackArray(array: Uint8Array, item: SqlType): Value[] {
  const vector = itemVectorOf(array, item);
  return Array.from({ length: cardinalityOf(array) }, (_, index) => valueAt(vector, item, index));
}

/** The items as a vector that shares the array's bytes, and so may not be aligned. */
function itemVectorOf(array: Uint8Array, item: SqlType): Vector {
  const view = viewOf(array);
  const count = cardinalityOf(array);
  const width = itemWidthOf(item);
  const start = HEADER_BYTES + (width ? 0 : 4 * count);
  const offsets = new Int32Array(width ? 0 : count + 1);
  for (let index = 1; index < offsets.length; index++) offsets[index] = view.getInt32(4 * index, true);
  const end = start + (width ? width * count : offsets[count]);
  const validity = view.getInt32(0, true) & HAS_NULLS ? array.subarray(end) : undefined;
  return itemVector(item, array.subarray(start, end), offsets, validity);
}

/** A vector of items that are laid out as arrays hold them. Only strings have `offsets`. */
export function itemVector(item: SqlType, values: Uint8Array, offsets: Int32Array, validity?: Uint8Array): Vector {
  const width = itemWidthOf(item);
  if (!width) return { layout: 'bytes', values, offsets, validity };
  if (isFloat(item)) return { layout: 'float', width: width as 4 | 8, values, validity };
  if (item.kind === 'interval') return { layout: 'interval', values, validity };
  if (item.kind === 'numeric') return { layout: 'numeric', width: LOOSE_BYTES, values, validity };
  return { layout: 'integer', width: width as IntegerWidth, values, validity };
}

/** Shorter strings are copied in less time than a view of them takes to make. */
const SHORT_COPY = 48;

export function copyRange(source: Uint8Array, start: number, end: number, target: Uint8Array, at: number): void {
  if (end - start > SHORT_COPY) target.set(source.subarray(start, end), at);
  else for (let from = start, to = at; from < end; from++) target[to++] = source[from];
}

/** Packs runs of a vector's rows as arrays. The vector has no dictionary, and its NUMERICs are loose. */
export class ArrayPacker {
  private readonly width: number | undefined;
  private readonly offsets: Int32Array | undefined;
  private readonly values: Uint8Array;
  private readonly validity: Uint8Array | undefined;

  constructor(items: Vector, item: SqlType) {
    this.width = itemWidthOf(item);
    this.offsets = items.layout === 'bytes' ? items.offsets : undefined;
    this.values = (items.layout === 'integer' ? resizeIntegers(items, this.width as IntegerWidth) : items).values;
    this.validity = items.validity;
  }

  sizeOf(first: number, end: number): number {
    const { offsets, validity } = this;
    let size = HEADER_BYTES + (end - first) * (this.width ?? 4) + (offsets ? offsets[end] - offsets[first] : 0);
    let hasNulls = false;
    for (let row = first; validity && row < end; row++) {
      if (isValid(validity, row)) continue;
      hasNulls = true;
      if (offsets) size -= offsets[row + 1] - offsets[row];
    }
    return hasNulls ? size + ((end - first + 7) >>> 3) : size;
  }

  /** Writes into bytes that are all zeros, starting `at`. */
  write(first: number, end: number, target: Uint8Array, view: DataView, at: number): void {
    const { validity, values, offsets, width = 4 } = this;
    const slots = at + HEADER_BYTES;
    const strings = slots + (end - first) * width;
    let stringBytes = 0;
    let hasNulls = false;
    for (let row = first, slot = slots; row < end; row++, slot += width) {
      if (!isValid(validity, row)) hasNulls = true;
      else if (offsets) {
        copyRange(values, offsets[row], offsets[row + 1], target, strings + stringBytes);
        stringBytes += offsets[row + 1] - offsets[row];
      } else copyRange(values, row * width, (row + 1) * width, target, slot);
      if (offsets) view.setInt32(slot, stringBytes, true);
    }
    view.setInt32(at, (end - first) | (hasNulls ? HAS_NULLS : 0), true);
    for (let index = 0; hasNulls && index < end - first; index++) {
      if (isValid(validity, first + index)) target[strings + stringBytes + (index >>> 3)] |= 1 << (index & 7);
    }
  }
}
