import type { Range } from '../../planner/types/value.ts';
import { bytesOf, integerAt, isValid, type VectorOf, viewOf, wordsOf } from './read.ts';
import type { IntegerWidth } from './vector.ts';

/*
 * Bulk work on integer vectors, whose `values` must end at their last row. The loops see only Int32Arrays, with a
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
  if (vector.width === width) return vector;
  const words = restride(integerWords(vector), wordsPerValue(vector.width), wordsPerValue(width));
  const values = bytesOf(width === 1 ? new Int8Array(words) : width === 2 ? new Int16Array(words) : words);
  return { layout: 'integer', width, values, validity: vector.validity };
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

/** Drops the upper words of wide values while they only repeat the sign. */
export function trimIntegers(vector: IntegerVector): IntegerVector {
  if (vector.width <= 4) return vector;
  const words = wordsOf(vector.values);
  const stride = wordsPerValue(vector.width);
  let needed = stride;
  while (needed > 1 && repeatsSign(words, stride, needed - 1)) needed--;
  return needed > 2 ? vector : resizeIntegers(vector, needed === 1 ? 4 : 8);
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
  const words = integerWords(vector);
  if (vector.width <= 4) return rangeOfWords(words, vector.validity);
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

function rangeOfWords(words: Int32Array, validity: Uint8Array | undefined): Range | undefined {
  let min = 0x7fffffff;
  let max = -0x80000000;
  for (let row = 0; row < words.length; row++) {
    if (validity && !isValid(validity, row)) continue;
    const value = words[row];
    if (value < min) min = value;
    if (value > max) max = value;
  }
  return min > max ? undefined : { min: BigInt(min), max: BigInt(max) };
}

/** How many runs of equal values there are, or undefined if the values ever decrease. */
export function countSortedRuns(vector: IntegerVector): number | undefined {
  const words = integerWords(vector);
  const stride = wordsPerValue(vector.width);
  let runs = 1;
  for (let at = stride; at < words.length; at += stride) {
    const step = stride === 1 ? words[at] - words[at - 1] : compareWide(words, stride, at, at - stride);
    if (step < 0) return undefined;
    if (step > 0) runs++;
  }
  return runs;
}

/** A vector of whole numbers, each within 64 bits, at 4 bytes a row if they fit. */
export function integersFromNumbers(numbers: Float64Array, validity?: Uint8Array): IntegerVector {
  const narrow = new Int32Array(numbers.length);
  let row = 0;
  for (; row < numbers.length && (numbers[row] | 0) === numbers[row]; row++) narrow[row] = numbers[row];
  if (row === numbers.length) return { layout: 'integer', width: 4, values: bytesOf(narrow), validity };
  const words = new Int32Array(numbers.length * 2);
  for (row = 0; row < numbers.length; row++) {
    words[row * 2] = numbers[row];
    words[row * 2 + 1] = Math.floor(numbers[row] / WORD);
  }
  return { layout: 'integer', width: 8, values: bytesOf(words), validity };
}

/** The values of a vector up to 8 bytes wide, as numbers: exact up to 2^53. */
export function numbersFromIntegers(vector: IntegerVector): Float64Array {
  const words = integerWords(vector);
  if (vector.width <= 4) return new Float64Array(words);
  const numbers = new Float64Array(words.length / 2);
  for (let row = 0; row < numbers.length; row++) numbers[row] = words[row * 2 + 1] * WORD + (words[row * 2] >>> 0);
  return numbers;
}
