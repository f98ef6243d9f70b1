import type { MemoryBudget } from '../core/memory-budget.ts';
import { isDocument, isFloat, type SqlType } from '../core/types/sql-type.ts';
import type { Range } from '../core/types/value.ts';
import { countNulls } from '../core/vectors/bitmap.ts';
import { floatsOf } from '../core/vectors/read.ts';
import { needsSketch, SKETCH_TOLERANCE, type Sketch, sizeOfRange } from '../core/vectors/sketch.ts';
import { rowCountOf } from '../core/vectors/slice.ts';
import type { Vector } from '../core/vectors/vector.ts';
import { holdWorkbench, type Workbench } from '../core/vectors/workbench.ts';
import { MAX_BATCH_ROWS } from './table-version.ts';
import { hashSet, hashSetBytes, integerSet, type ValueSet } from './value-sets.ts';

export interface Distinctness {
  readonly distinct: number;
  /** Exact when true. */
  readonly unique: boolean;
}

export interface WholeColumn {
  /** Each is read only when it is needed, since strings may have to be expanded. */
  readonly vectors: readonly (() => Vector)[];
  readonly type: SqlType;
  readonly bytes: number;
  /** It has seen all the vectors but these. */
  readonly sketch: Sketch;
  readonly unsketched: readonly (() => Vector)[];
  /** Rows that are not NULL. */
  readonly valueCount: number;
  readonly range?: Range;
  readonly budget: MemoryBudget;
  /** Awaited after each vector. */
  checkpoint(): Promise<void> | void;
}

const MAX_BITMAP_BITS = 2 ** 30;
const BITMAP_BITS_PER_VALUE = 128;
/** Up to about this many distinct values are counted, and not just estimated, even when some repeat. */
const EXACT_COUNT = 4096;
/** Documents, and values longer than this on average, are hardly keys: it does not pay to read them again to prove them unique. */
const LONGEST_KEY_BYTES = 80;
const MAX_HASH_SET_BYTES = 2 ** 28;
/** A set this small fits the workbench that the thread keeps anyway, so it is not counted against the budget. */
const SCRATCH_BYTES = 2 ** 24;
/** A count is taken for final once this many values in a row, from all over the table, have added nothing to it. */
const SETTLING_VALUES = 4 * MAX_BATCH_ROWS;

/** Counts integers of a narrow range in a bitmap. Others are sketched, and counted only if they are few or may be unique. */
export async function countDistinct(column: WholeColumn): Promise<Distinctness> {
  const { range, valueCount } = column;
  const counted = (distinct: number): Distinctness => ({ distinct, unique: distinct === valueCount });
  const bits = sizeOfRange(range);
  const isDense = bits <= Math.min(MAX_BITMAP_BITS, valueCount * BITMAP_BITS_PER_VALUE);
  const inCache = isDense && !needsSketch(range) ? await countInBitmap(column) : undefined;
  if (inCache !== undefined) return counted(inCache);
  if (isFloat(column.type) && (await isAscendingFloats(column))) return counted(valueCount);
  await gather({ ...column, vectors: column.unsketched }, column.sketch);
  const estimated = { distinct: Math.min(valueCount, bits, column.sketch.estimate), unique: false };
  const isFew = estimated.distinct <= EXACT_COUNT;
  if (!isFew && estimated.distinct < valueCount * (1 - SKETCH_TOLERANCE)) return estimated;
  if (!isFew && (isDocument(column.type) || column.bytes > LONGEST_KEY_BYTES * valueCount)) return estimated;
  const count = await (isDense
    ? countInBitmap(column)
    : countByHash(column, isFew ? 2 * estimated.distinct : undefined));
  return count === undefined ? estimated : counted(count);
}

/** Offers a set the vectors in a scattered order, until they stop bringing news. Returns how much was new. */
async function gather(column: WholeColumn, set: ValueSet): Promise<number | undefined> {
  const placeOf = (index: number): number => Math.imul(index, 0x9e3779b1) >>> 0;
  let sum = 0;
  let repeats = 0;
  for (const index of [...column.vectors.keys()].sort((a, b) => placeOf(a) - placeOf(b))) {
    const vector = column.vectors[index]();
    const news = set.add(vector);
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

/** Undefined if the set gives up, or there is no memory to spare for it. */
async function countInSet(
  column: WholeColumn,
  bytes: number,
  makeSet: (bench: Workbench) => ValueSet,
): Promise<number | undefined> {
  const { budget } = column;
  if (bytes > budget.available) return undefined;
  const counted = bytes > SCRATCH_BYTES ? bytes : 0;
  budget.reserve('tables', counted);
  try {
    return await holdWorkbench((bench) => gather(column, makeSet(bench)));
  } finally {
    budget.release('tables', counted);
  }
}

function countInBitmap(column: WholeColumn): Promise<number | undefined> {
  const bytes = 4 * Math.ceil(sizeOfRange(column.range) / 32);
  return countInSet(column, bytes, (bench) => integerSet(bench, column.range?.min ?? 0n, bytes));
}

/** Counts up to `most` values. Without that, it is out to prove them unique, and gives up at the first repeat. */
async function countByHash(column: WholeColumn, most: number | undefined): Promise<number | undefined> {
  const bytes = hashSetBytes(most ?? column.valueCount);
  if (bytes > MAX_HASH_SET_BYTES) return undefined;
  return countInSet(column, bytes, (bench) => {
    const set = hashSet(bench, most ?? column.valueCount);
    let hasRepeats = false;
    const addUnlessRepeated = (vector: Vector): number | undefined => {
      const added = hasRepeats ? undefined : set.add(vector);
      hasRepeats = added !== valueCountOf(vector);
      return added;
    };
    return most === undefined ? { add: addUnlessRepeated } : set;
  });
}

/** Ids from JS are DOUBLE, and usually in order. */
async function isAscendingFloats({ vectors, checkpoint }: WholeColumn): Promise<boolean> {
  let last = Number.NEGATIVE_INFINITY;
  for (const read of vectors) {
    const vector = read();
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
