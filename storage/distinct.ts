import type { Range } from '../core/types/value.ts';
import { countNulls } from '../core/vectors/bitmap.ts';
import { integerWords, wordsPerValue } from '../core/vectors/integers.ts';
import { floatsOf, isValid, type VectorOf } from '../core/vectors/read.ts';
import { rowCountOf } from '../core/vectors/slice.ts';
import type { Vector } from '../core/vectors/vector.ts';
import { withWorkbench } from '../core/vectors/workbench.ts';
import { hashValues } from './hashes.ts';
import { SKETCH_TOLERANCE, type Sketch } from './sketch.ts';
import { MAX_BATCH_ROWS } from './table-version.ts';

export interface Distinctness {
  readonly distinct: number;
  /** Exact when true. */
  readonly unique: boolean;
}

/** A whole column. */
export interface SurveyedColumn {
  readonly vectors: readonly Vector[];
  /** It has seen all the vectors but these. */
  readonly sketch: Sketch;
  readonly unsketched: readonly Vector[];
  /** Rows that are not NULL. */
  readonly valueCount: number;
  readonly range?: Range;
  /** The memory that the survey may use while it runs. */
  readonly spareBytes: number;
  /** Awaited after each vector. */
  checkpoint(): Promise<void> | void;
}

const MAX_BITMAP_BITS = 2 ** 30;
/** A bitmap this small stays in the processor's cache, and is quicker than a sketch. */
const CACHED_BITMAP_BITS = 2 ** 22;
const BITMAP_BITS_PER_VALUE = 128;
/** Up to about this many distinct values are counted, and not just estimated, even when some repeat. */
const EXACT_COUNT = 4096;
const MAX_HASH_SET_BYTES = 2 ** 28;
/** A count is taken for final once this many values in a row, from all over the table, have added nothing to it. */
const SETTLING_VALUES = 4 * MAX_BATCH_ROWS;
/** How many slots of the hash set are loaded ahead, so that their cache misses overlap. */
const TOUCHED_AHEAD = 64;

function bitsOf(range: Range | undefined): number {
  return range ? Number(range.max - range.min) + 1 : Number.POSITIVE_INFINITY;
}

/** Whether a survey of values in this range is sure to start with a sketch. Only integers have a range. */
export function needsSketch(range: Range | undefined): boolean {
  return bitsOf(range) > CACHED_BITMAP_BITS;
}

/** Counts integers of a narrow range in a bitmap. Others are sketched, and counted only if they are few or may be unique. */
export async function surveyColumn(column: SurveyedColumn): Promise<Distinctness> {
  const { range, valueCount, spareBytes } = column;
  const counted = (distinct: number): Distinctness => ({ distinct, unique: distinct === valueCount });
  const bits = bitsOf(range);
  const isDense = range && bits <= Math.min(MAX_BITMAP_BITS, valueCount * BITMAP_BITS_PER_VALUE, spareBytes * 8);
  if (isDense && !needsSketch(range)) return counted(await countInBitmap(column, range.min, bits));
  if (await isAscendingFloats(column)) return counted(valueCount);
  await gather({ ...column, vectors: column.unsketched }, (vector) => column.sketch.add(vector));
  const estimated = { distinct: Math.min(valueCount, bits, column.sketch.estimate), unique: false };
  const isFew = estimated.distinct <= EXACT_COUNT;
  if (!isFew && estimated.distinct < valueCount * (1 - SKETCH_TOLERANCE)) return estimated;
  if (isDense) return counted(await countInBitmap(column, range.min, bits));
  const count = await countByHash(column, isFew ? 2 * estimated.distinct : valueCount, isFew);
  return count === undefined ? estimated : counted(count);
}

/**
 * Offers `add` the vectors in a scattered order, until they stop bringing news. It returns how much was new, or
 * undefined to give up. The result is the sum.
 */
async function gather(
  column: SurveyedColumn,
  add: (vector: Vector) => number | undefined,
): Promise<number | undefined> {
  const placeOf = (index: number): number => Math.imul(index, 0x9e3779b1) >>> 0;
  let sum = 0;
  let repeats = 0;
  for (const index of [...column.vectors.keys()].sort((a, b) => placeOf(a) - placeOf(b))) {
    const vector = column.vectors[index];
    const news = add(vector);
    if (news === undefined) return undefined;
    sum += news;
    repeats = news > 0 ? 0 : repeats + valueCountOf(vector);
    if (repeats >= SETTLING_VALUES) break;
    await column.checkpoint();
  }
  return sum;
}

function valueCountOf(vector: Vector): number {
  return rowCountOf(vector) - countNulls(vector.validity, rowCountOf(vector));
}

async function countInBitmap(column: SurveyedColumn, min: bigint, bits: number): Promise<number> {
  const seen = new Int32Array(Math.ceil(bits / 32));
  // The range is narrower than a word, so the lowest words alone give each value's distance from the least.
  const origin = Number(BigInt.asIntN(32, min));
  return (await gather(column, (vector) => markIntegers(vector as VectorOf<'integer'>, origin, seen))) ?? 0;
}

function markIntegers(vector: VectorOf<'integer'>, origin: number, seen: Int32Array): number {
  const words = integerWords(vector);
  const stride = wordsPerValue(vector.width);
  const { validity } = vector;
  let added = 0;
  for (let row = 0, at = 0; at < words.length; row++, at += stride) {
    if (validity && !isValid(validity, row)) continue;
    const bit = (words[at] - origin) | 0;
    const word = seen[bit >>> 5];
    added += (~word >>> bit) & 1;
    seen[bit >>> 5] = word | (1 << bit);
  }
  return added;
}

/** Ids from JS are DOUBLE, and usually in order. */
async function isAscendingFloats({ vectors, checkpoint }: SurveyedColumn): Promise<boolean> {
  let last = Number.NEGATIVE_INFINITY;
  for (const vector of vectors) {
    if (vector.layout !== 'float' || vector.validity) return false;
    const floats = floatsOf(vector);
    if (!(floats[0] > last && ascends(floats))) return false;
    last = floats[floats.length - 1];
    await checkpoint();
  }
  return true;
}

function ascends(floats: Float32Array | Float64Array): boolean {
  for (let row = 1; row < floats.length; row++) if (!(floats[row] > floats[row - 1])) return false;
  return true;
}

/** Values with different hashes differ, so a count that reaches the number of values proves them unique. */
async function countByHash(column: SurveyedColumn, most: number, mayRepeat: boolean): Promise<number | undefined> {
  const length = 2 ** Math.ceil(Math.log2(3 * (most + TOUCHED_AHEAD)));
  if (length * Int32Array.BYTES_PER_ELEMENT > Math.min(MAX_HASH_SET_BYTES, column.spareBytes)) return undefined;
  const set = new HashSet(length);
  let hasRepeats = false;
  return gather(column, (vector) =>
    withWorkbench((bench) => {
      if (hasRepeats && !mayRepeat) return undefined;
      const { address, count } = hashValues(bench, vector);
      const added = set.addAll(bench.words(address, 2 * count), most);
      hasRepeats ||= added !== count;
      return added;
    }),
  );
}

class HashSet {
  /** Only here so that loading slots ahead has an effect, and is not optimized away. */
  touched = 0;
  private size = 0;
  /** Pairs of words. The first is odd, so zero marks a free slot. */
  private readonly slots: Int32Array;

  constructor(length: number) {
    this.slots = new Int32Array(length);
  }

  /** Takes hashes as pairs of words. Returns how many were new, or undefined if the set would exceed `most`. */
  addAll(hashes: Int32Array, most: number): number | undefined {
    const before = this.size;
    for (let first = 0; first < hashes.length && this.size <= most; first += 2 * TOUCHED_AHEAD) {
      this.addSome(hashes, first, Math.min(first + 2 * TOUCHED_AHEAD, hashes.length));
    }
    return this.size <= most ? this.size - before : undefined;
  }

  private addSome(hashes: Int32Array, first: number, end: number): void {
    const { slots } = this;
    const mask = slots.length - 2;
    let touched = 0;
    for (let index = first; index < end; index += 2) touched |= slots[hashes[index + 1] & mask];
    this.touched = touched;
    for (let index = first; index < end; index += 2) {
      const low = hashes[index] | 1;
      const high = hashes[index + 1];
      let at = high & mask;
      while (slots[at] !== 0 && (slots[at] !== low || slots[at + 1] !== high)) at = (at + 2) & mask;
      if (slots[at] === 0) this.size++;
      slots[at] = low;
      slots[at + 1] = high;
    }
  }
}
