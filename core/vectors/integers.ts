import type { Width } from '../../wasm/memory.ts';
import type { Range } from '../types/value.ts';
import { COUNT_BITS, COUNT_SORTED_RUNS, FIND_RANGE, NARROW, RESIZE, TRUNCATE } from './integer-routines.ts';
import { bytesOf, integerAt, isValid, type VectorOf, viewOf, wordsOf } from './read.ts';
import type { IntegerWidth } from './vector.ts';
import { type Workbench, withWorkbench } from './workbench.ts';

/*
 * Bulk work on integer vectors, whose `values` must end at their last row. The loops here see only Int32Arrays, with a
 * wide value as two or four words, so that they stay monomorphic and make no bigints.
 */

export type IntegerVector = VectorOf<'integer'>;

const WORD = 2 ** 32;

/** The values as 32-bit words: one a row up to width 4, otherwise two or four, the lowest first. */
export function integerWords({ values, width }: IntegerVector): Int32Array {
  if (width >= 4) return wordsOf(values);
  const { buffer, byteOffset, length } = values;
  return new Int32Array(
    width === 1 ? new Int8Array(buffer, byteOffset, length) : new Int16Array(buffer, byteOffset, length >>> 1),
  );
}

export function wordsPerValue(width: IntegerWidth): number {
  return Math.max(1, width >>> 2);
}

/** The same values at another width, which must hold them. */
export function resizeIntegers(vector: IntegerVector, width: IntegerWidth): IntegerVector {
  const { width: from, validity } = vector;
  if (from === width) return vector;
  if (from !== 16 && width !== 16) {
    const count = vector.values.length / from;
    return withWorkbench((bench) => {
      const out = bench.take(width * count);
      bench.run(RESIZE[from][width], bench.place(vector.values), count, out);
      return { layout: 'integer', width, values: bench.copy(out, width * count), validity };
    });
  }
  const words = restride(integerWords(vector), wordsPerValue(vector.width), wordsPerValue(width));
  const values = bytesOf(width === 1 ? new Int8Array(words) : width === 2 ? new Int16Array(words) : words);
  return { layout: 'integer', width, values, validity };
}

function restride(words: Int32Array, from: number, to: number): Int32Array {
  if (from === to) return words;
  const rowCount = words.length / from;
  const result = new Int32Array(rowCount * to);
  for (let word = 0; word < to; word++) {
    if (word < from) for (let row = 0; row < rowCount; row++) result[row * to + word] = words[row * from + word];
    else for (let row = 0; row < rowCount; row++) result[row * to + word] = words[row * from + from - 1] >> 31;
  }
  return result;
}

/** The same values at the least width that holds them, and whatever the NULL rows hold. */
export function trimIntegers(vector: IntegerVector): IntegerVector {
  const { width, values, validity } = vector;
  if (width === 16) {
    const words = wordsOf(values);
    return repeatsSign(words, 4, 3) && repeatsSign(words, 4, 2) ? trimIntegers(resizeIntegers(vector, 8)) : vector;
  }
  return withWorkbench((bench) => narrowest(bench, bench.place(values), width, values.length / width, validity));
}

function narrowest(bench: Workbench, values: number, from: Width, count: number, validity?: Uint8Array): IntegerVector {
  const bits = bench.run(COUNT_BITS[from], values, count);
  const width = bits <= 8 ? 1 : bits <= 16 ? 2 : bits <= 32 ? 4 : 8;
  if (width < from) bench.run(NARROW[from][width], values, count);
  return { layout: 'integer', width, values: bench.copy(values, count * width), validity };
}

function repeatsSign(words: Int32Array, stride: number, word: number): boolean {
  for (let at = word; at < words.length; at += stride) if (words[at] !== words[at - 1] >> 31) return false;
  return true;
}

/** Negative, zero or positive as the value whose words start at `a` is below, at or above that at `b`. */
function compareWide(words: Int32Array, stride: number, a: number, b: number): number {
  let word = stride - 1;
  if (words[a + word] !== words[b + word]) return words[a + word] - words[b + word];
  do word--;
  while (word > 0 && words[a + word] === words[b + word]);
  return (words[a + word] >>> 0) - (words[b + word] >>> 0);
}

/** The least and greatest values that are not NULL, if there are any. */
export function rangeOfIntegers(vector: IntegerVector): Range | undefined {
  const { width, values, validity } = vector;
  if (width === 16) return rangeOfWidest(vector);
  return withWorkbench((bench) => {
    const out = bench.take(16);
    bench.run(FIND_RANGE[width], bench.place(values), values.length / width, bench.place(validity), out);
    const bounds = bench.bytes(out, 16);
    const [min, max] = [bounds.readBigInt64LE(0), bounds.readBigInt64LE(8)];
    return min > max ? undefined : { min, max };
  });
}

function rangeOfWidest(vector: IntegerVector): Range | undefined {
  const words = integerWords(vector);
  const stride = wordsPerValue(vector.width);
  let least = -1;
  let greatest = -1;
  for (let row = 0; row * stride < words.length; row++) {
    if (!isValid(vector.validity, row)) continue;
    if (least < 0 || compareWide(words, stride, row * stride, least * stride) < 0) least = row;
    if (greatest < 0 || compareWide(words, stride, row * stride, greatest * stride) > 0) greatest = row;
  }
  if (least < 0) return undefined;
  const view = viewOf(vector.values);
  return { min: integerAt(view, vector.width, least), max: integerAt(view, vector.width, greatest) };
}

/** How many runs of equal values there are, or undefined if the values ever decrease. */
export function countSortedRuns(vector: IntegerVector): number | undefined {
  const { width, values } = vector;
  if (width !== 16) {
    return (
      withWorkbench((bench) => bench.run(COUNT_SORTED_RUNS[width], bench.place(values), values.length / width)) ||
      undefined
    );
  }
  const words = integerWords(vector);
  const stride = wordsPerValue(width);
  let runs = 1;
  for (let at = stride; at < words.length; at += stride) {
    const step = compareWide(words, stride, at, at - stride);
    if (step < 0) return undefined;
    if (step > 0) runs++;
  }
  return runs;
}

/** A vector of whole numbers, each within 64 bits. Numbers that are on the workbench are overwritten. */
export function integersFromNumbers(numbers: Float64Array, validity?: Uint8Array): IntegerVector {
  return withWorkbench((bench) => {
    const values = bench.place(numbers);
    bench.run(TRUNCATE, values, numbers.length);
    return narrowest(bench, values, 8, numbers.length, validity);
  });
}

/** The values of a vector up to 8 bytes wide, as numbers: exact up to 2^53. */
export function numbersFromIntegers(vector: IntegerVector): Float64Array {
  const words = integerWords(vector);
  if (vector.width <= 4) return new Float64Array(words);
  const numbers = new Float64Array(words.length / 2);
  for (let row = 0; row < numbers.length; row++) numbers[row] = words[row * 2 + 1] * WORD + (words[row * 2] >>> 0);
  return numbers;
}
