import type { Range } from '../../planner/types/value.ts';
import { integerWords, wordsPerValue } from '../vectors/integers.ts';
import { bytesOf, floatsOf, isValid, type VectorOf, viewOf, wordsOf } from '../vectors/read.ts';
import { rowCountOf } from '../vectors/slice.ts';
import { hashBytes } from '../vectors/string-set.ts';
import type { Vector } from '../vectors/vector.ts';
import { MAX_BATCH_ROWS } from './table-version.ts';

export interface Distinctness {
  readonly distinct: number;
  /** Exact when true. */
  readonly unique: boolean;
}

/** A whole column, which can be read more than once. */
export interface SurveyedColumn {
  vectors(): AsyncIterable<Vector>;
  /** Rows that are not NULL. */
  readonly valueCount: number;
  readonly range?: Range;
  /** The memory that the survey may use while it runs. */
  readonly spareBytes: number;
}

const MAX_BITMAP_BITS = 2 ** 30;
const BITMAP_BITS_PER_VALUE = 128;
/** Up to this many distinct values are counted exactly even when some repeat. */
const EXACT_COUNT = 4096;
const MAX_HASH_SET_BYTES = 2 ** 28;
const SKETCH_BITS = 14;
const SEEDS = [0x2545f491, 0x6c8e9cf5] as const;

/** Counts distinct values: in a bitmap if they are dense integers, else by hash until they repeat, else by sketch. */
export async function surveyColumn(column: SurveyedColumn): Promise<Distinctness> {
  const { range, valueCount, spareBytes } = column;
  const bits = range ? Number(range.max - range.min) + 1 : Number.POSITIVE_INFINITY;
  const isDense = bits <= Math.min(MAX_BITMAP_BITS, valueCount * BITMAP_BITS_PER_VALUE, spareBytes * 8);
  const count =
    range && isDense
      ? await countInBitmap(column, range.min, bits)
      : ((await countAscendingFloats(column)) ?? (await countByHash(column)));
  if (count !== undefined) return { distinct: count, unique: count === valueCount };
  return { distinct: Math.min(valueCount, await estimateBySketch(column)), unique: false };
}

async function countInBitmap(column: SurveyedColumn, min: bigint, bits: number): Promise<number> {
  const seen = new Int32Array(Math.ceil(bits / 32));
  // The range is narrower than a word, so the lowest words alone give each value's distance from the least.
  const origin = Number(BigInt.asIntN(32, min));
  let count = 0;
  for await (const vector of column.vectors()) {
    count += markIntegers(vector as VectorOf<'integer'>, origin, seen);
    if (count === bits) break;
  }
  return count;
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
async function countAscendingFloats(column: SurveyedColumn): Promise<number | undefined> {
  let last = Number.NEGATIVE_INFINITY;
  for await (const vector of column.vectors()) {
    if (vector.layout !== 'float' || vector.validity) return undefined;
    const floats = floatsOf(vector);
    for (let row = 0; row < floats.length; last = floats[row++]) if (!(floats[row] > last)) return undefined;
  }
  return column.valueCount;
}

/** Values with different 64-bit hashes differ, so a count that reaches the number of values proves them unique. */
async function countByHash(column: SurveyedColumn): Promise<number | undefined> {
  const set = new HashSet();
  let seen = 0;
  for await (const vector of column.vectors()) {
    const [low, high] = SEEDS.map((seed) => hashValues(vector, seed));
    // Once two batches are free of repeats, the column is likely unique: size the set for it, rather than step by step.
    const expected = set.size === seen && seen > MAX_BATCH_ROWS ? column.valueCount - seen : low.length;
    if (!set.makeRoom(expected, Math.min(MAX_HASH_SET_BYTES, column.spareBytes))) return undefined;
    set.addAll(low, high);
    seen += low.length;
    if (seen < column.valueCount && set.size < seen && set.size > EXACT_COUNT) return undefined;
  }
  return set.size;
}

class HashSet {
  size = 0;
  /** Pairs of words. The second is odd, so zero marks a free slot. */
  private slots = new Int32Array(0);

  makeRoom(more: number, maxBytes: number): boolean {
    const length = 2 ** Math.ceil(Math.log2(3 * (this.size + more + 1)));
    if (length <= this.slots.length) return true;
    if (length * Int32Array.BYTES_PER_ELEMENT > maxBytes) return false;
    const old = this.slots;
    this.slots = new Int32Array(length);
    this.size = 0;
    for (let at = 0; at < old.length; at += 2) if (old[at + 1] !== 0) this.add(old[at], old[at + 1]);
    return true;
  }

  addAll(low: Int32Array, high: Int32Array): void {
    for (let index = 0; index < low.length; index++) this.add(low[index], high[index] | 1);
  }

  private add(low: number, high: number): void {
    const { slots } = this;
    const mask = slots.length - 2;
    let at = low & mask;
    for (; slots[at + 1] !== 0; at = (at + 2) & mask) if (slots[at] === low && slots[at + 1] === high) return;
    slots[at] = low;
    slots[at + 1] = high;
    this.size++;
  }
}

/** HyperLogLog, within about 1%. */
async function estimateBySketch(column: SurveyedColumn): Promise<number> {
  const registers = new Uint8Array(2 ** SKETCH_BITS);
  for await (const vector of column.vectors()) addToSketch(registers, hashValues(vector, SEEDS[0]));
  const size = registers.length;
  const harmonic = (0.7213 * size * size) / registers.reduce((sum, rank) => sum + 2 ** -rank, 0);
  const empty = registers.reduce((sum, rank) => sum + (rank === 0 ? 1 : 0), 0);
  return Math.round(harmonic < 3 * size && empty > 0 ? size * Math.log(size / empty) : harmonic);
}

function addToSketch(registers: Uint8Array, hashes: Int32Array): void {
  for (let index = 0; index < hashes.length; index++) {
    const register = hashes[index] & (registers.length - 1);
    const rank = Math.clz32(hashes[index] | (registers.length - 1)) + 1;
    if (rank > registers[register]) registers[register] = rank;
  }
}

/** A hash of each value that is not NULL. */
function hashValues(vector: Vector, seed: number): Int32Array {
  const hashes = new Int32Array(rowCountOf(vector));
  if (vector.layout === 'bytes') hashStrings(viewOf(vector.values), vector.offsets, seed, hashes);
  else if (vector.layout === 'float') hashWords(wordsOf(canonicalFloats(vector)), seed, hashes);
  else hashWords(vector.layout === 'integer' ? integerWords(vector) : wordsOf(vector.values), seed, hashes);
  const { validity } = vector;
  if (!validity) return hashes;
  let count = 0;
  for (let row = 0; row < hashes.length; row++) if (isValid(validity, row)) hashes[count++] = hashes[row];
  return hashes.subarray(0, count);
}

function hashStrings(view: DataView, offsets: Int32Array, seed: number, hashes: Int32Array): void {
  for (let row = 0; row < hashes.length; row++) hashes[row] = hashBytes(view, offsets[row], offsets[row + 1], seed);
}

function hashWords(words: Int32Array, seed: number, hashes: Int32Array): void {
  const stride = (words.length / hashes.length) | 0;
  for (let row = 0, at = 0; row < hashes.length; row++) {
    let hash = seed;
    for (const end = at + stride; at < end; at++) {
      hash = Math.imul(hash ^ words[at], 0x9e3779b1);
      hash = Math.imul(hash ^ (hash >>> 15), 0x85ebca6b);
      hash ^= hash >>> 13;
    }
    hashes[row] = hash;
  }
}

/** Equal floats get equal bits: in SQL, -0 is 0 and every NaN is the same. */
function canonicalFloats(vector: VectorOf<'float'>): Uint8Array {
  const floats = floatsOf(vector).slice();
  for (let row = 0; row < floats.length; row++) {
    if (floats[row] === 0) floats[row] = 0;
    else if (Number.isNaN(floats[row])) floats[row] = Number.NaN;
  }
  return bytesOf(floats);
}
