// A column of arrays to and from Arrow's form of it, in which the items of all rows are one vector.

import { internalError } from '../errors.ts';
import { documentsAsText } from '../json/vector.ts';
import { checkLimit, LIMITS } from '../limits.ts';
import {
  ArrayPacker,
  COUNT_MASK,
  copyRange,
  HAS_NULLS,
  HEADER_BYTES,
  itemVector,
  itemWidthOf,
} from '../types/array.ts';
import type { SqlType } from '../types/sql-type.ts';
import { allValid, setNull } from './build.ts';
import { resizeIntegers } from './integers.ts';
import { packLists } from './pack-lists.ts';
import { codesOf, isValid, viewOf } from './read.ts';
import { withoutDictionary } from './slice.ts';
import type { IntegerWidth, Vector } from './vector.ts';

/** Offsets have 32 bits. */
const MOST_BYTES = 2 ** 31 - 1;

/** The items of row `i` are those from `offsets[i]` up to `offsets[i + 1]`. */
export interface Lists {
  readonly offsets: Int32Array;
  readonly items: Vector;
  readonly validity?: Uint8Array;
}

/** For arrays on their way out of Quoin: lower bounds are lost, and JSONB is text. A NULL row has no items. */
export function listsOf(arrays: Vector, rowCount: number, item: SqlType): Lists {
  if (arrays.layout !== 'bytes' && arrays.layout !== 'dictionary') throw internalError('arrays are not held as bytes');
  const { validity } = arrays;
  const { offsets: starts, values: source } = arrays.layout === 'bytes' ? arrays : arrays.dictionary;
  const codes = arrays.layout === 'dictionary' ? codesOf(arrays) : undefined;
  const view = viewOf(source);
  const width = itemWidthOf(item);
  const bytesOfItems = (start: number, count: number): number =>
    width ? width * count : count && view.getInt32(start + 4 * count, true);

  const offsets = new Int32Array(rowCount + 1);
  let [itemCount, size] = [0, 0];
  for (let row = 0; row < rowCount; row++) {
    if (isValid(validity, row)) {
      const start = starts[codes ? codes[row] : row];
      const count = view.getInt32(start, true) & COUNT_MASK;
      itemCount += count;
      size += bytesOfItems(start, count);
    }
    offsets[row + 1] = itemCount;
  }
  checkLimit(size, MOST_BYTES, 'bytes in the arrays of one batch');

  const values = new Uint8Array(size);
  const ends = new Int32Array(width ? 0 : itemCount + 1);
  let itemValidity: Uint8Array | undefined;
  for (let row = 0, used = 0; row < rowCount; row++) {
    const [first, count] = [offsets[row], offsets[row + 1] - offsets[row]];
    if (count === 0) continue;
    const start = starts[codes ? codes[row] : row];
    const from = start + HEADER_BYTES + (width ? 0 : 4 * count);
    const to = from + bytesOfItems(start, count);
    copyRange(source, from, to, values, used);
    if (!width)
      for (let index = 1; index <= count; index++) ends[first + index] = used + view.getInt32(start + 4 * index, true);
    used += to - from;
    if (!(view.getInt32(start, true) & HAS_NULLS)) continue;
    itemValidity ??= allValid(itemCount);
    for (let index = 0; index < count; index++)
      if (!(source[to + (index >>> 3)] & (1 << (index & 7)))) setNull(itemValidity, first + index);
  }
  const items = itemVector(item, values, ends, itemValidity);
  return {
    offsets,
    items: item.kind === 'jsonb' && items.layout === 'bytes' ? documentsAsText(items) : items,
    validity,
  };
}

export function arraysOfLists({ offsets, items, validity }: Lists, rowCount: number, item: SqlType): Vector {
  if (!items.validity) {
    const width = itemWidthOf(item);
    const starts = startsOf({ offsets, validity }, rowCount, sizesWithoutNulls(items, width));
    const resized = items.layout === 'integer' ? resizeIntegers(items, width as IntegerWidth) : items;
    return { layout: 'bytes', offsets: starts, values: packLists(offsets, validity, resized, width, starts), validity };
  }
  const packer = new ArrayPacker(items.layout === 'dictionary' ? withoutDictionary(items) : items, item);
  const starts = startsOf({ offsets, validity }, rowCount, (first, end) => packer.sizeOf(first, end));
  const values = new Uint8Array(starts[rowCount]);
  const view = viewOf(values);
  for (let row = 0; row < rowCount; row++) {
    if (isValid(validity, row)) packer.write(offsets[row], offsets[row + 1], values, view, starts[row]);
  }
  return { layout: 'bytes', offsets: starts, values, validity };
}

/** The bytes that a run of items takes as an array. */
type SizeOf = (first: number, end: number) => number;

function sizesWithoutNulls(items: Vector, width = 4): SizeOf {
  if (items.layout === 'bytes') {
    const { offsets } = items;
    return (first, end) => HEADER_BYTES + (end - first) * width + offsets[end] - offsets[first];
  }
  if (items.layout !== 'dictionary') return (first, end) => HEADER_BYTES + (end - first) * width;
  const codes = codesOf(items);
  const { offsets } = items.dictionary;
  return (first, end) => {
    let size = HEADER_BYTES;
    for (let at = first; at < end; at++) size += width + offsets[codes[at] + 1] - offsets[codes[at]];
    return size;
  };
}

function startsOf({ offsets, validity }: Omit<Lists, 'items'>, rowCount: number, sizeOf: SizeOf): Int32Array {
  const starts = new Int32Array(rowCount + 1);
  let size = 0;
  for (let row = 0; row < rowCount; row++) {
    if (isValid(validity, row)) {
      checkLimit(offsets[row + 1] - offsets[row], LIMITS.arrayItems, 'items in an array');
      size += sizeOf(offsets[row], offsets[row + 1]);
    }
    starts[row + 1] = size;
  }
  checkLimit(size, MOST_BYTES, 'bytes in the arrays of one batch');
  return starts;
}
