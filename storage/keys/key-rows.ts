import { lowerBoundOf, unpackArray } from '../../core/types/array.ts';
import { withoutTrailingZeros } from '../../core/types/jsonb.ts';
import { isNumericValue, trimScale } from '../../core/types/numeric.ts';
import type { SqlType } from '../../core/types/sql-type.ts';
import { BOOLEAN, itemTypeOf } from '../../core/types/sql-type.ts';
import { holdsPadding, withoutPadding } from '../../core/types/text-type.ts';
import type { Value } from '../../core/types/value.ts';
import { isLongValue, MICROS_PER_DAY, valueKey } from '../../core/types/value.ts';
import { forEachNull } from '../../core/vectors/bitmap.ts';
import { byteStringsOf } from '../../core/vectors/build.ts';
import { integerWords, wordsPerValue } from '../../core/vectors/integers.ts';
import type { VectorOf } from '../../core/vectors/read.ts';
import { bufferOf, codesOf, floatsOf, integerAt, isValid, valueAt, viewOf, wordsOf } from '../../core/vectors/read.ts';
import { rowCountOf } from '../../core/vectors/slice.ts';
import type { ByteStrings, Vector } from '../../core/vectors/vector.ts';

/** Drawn for each process, so that nobody can prepare keys whose hashes collide. No hash is ever stored. */
const SEED = (Math.random() * 2 ** 32) | 0;
const NULL_WORD = 0x6a09e667;
const WORD = 2 ** 32;

/** What makes up a key. */
export interface KeyShape {
  readonly types: readonly SqlType[];
  /** Otherwise a row with a NULL part has no key. */
  readonly nullsAreEqual: boolean;
}

/**
 * The keys of some rows, in any layouts. Keys that SQL calls equal have the same hash and text, however they are held:
 * 1.5 and 1.50, a day and 24 hours, or one integer at two widths.
 */
export class KeyRows {
  readonly rowCount: number;

  /** A vector after the key's own is a condition, and only the rows in which it is true have a key. */
  constructor(
    private readonly shape: KeyShape,
    private readonly vectors: readonly Vector[],
  ) {
    this.rowCount = rowCountOf(vectors[0]);
  }

  /** Whether every row has a key. */
  get isFull(): boolean {
    const { types, nullsAreEqual } = this.shape;
    return this.vectors.length === types.length && (nullsAreEqual || this.vectors.every(({ validity }) => !validity));
  }

  hasKey(row: number): boolean {
    const { types, nullsAreEqual } = this.shape;
    const condition = this.vectors.at(types.length);
    if (condition && valueAt(condition, BOOLEAN, row) !== true) return false;
    return nullsAreEqual || this.vectors.every(({ validity }) => isValid(validity, row));
  }

  valuesAt(row: number): Value[] {
    return this.shape.types.map((type, part) => valueAt(this.vectors[part], type, row));
  }

  textAt(row: number): string {
    return this.shape.types.map((type, part) => canonicalText(valueAt(this.vectors[part], type, row), type)).join();
  }

  hashes(): Int32Array {
    const hashes = new Int32Array(this.rowCount).fill(SEED);
    for (const [part, type] of this.shape.types.entries()) {
      const vector = this.vectors[part];
      const before = vector.validity && hashes.slice();
      const isHeldCanonically = type.kind !== 'jsonb' && type.kind !== 'array' && !holdsPadding(type);
      if (vector.layout === 'integer') mixIntegers(hashes, vector);
      else if (vector.layout === 'float') mixFloats(hashes, vector);
      else if (isHeldCanonically && vector.layout === 'bytes') mixStrings(hashes, vector);
      else if (isHeldCanonically && vector.layout === 'dictionary')
        mixStrings(hashes, vector.dictionary, codesOf(vector));
      else {
        const texts = Array.from(hashes, (_, row) => canonicalText(valueAt(vector, type, row), type));
        mixStrings(hashes, byteStringsOf(texts));
      }
      forEachNull(vector.validity, this.rowCount, (row) => {
        hashes[row] = mix(before?.[row] ?? 0, NULL_WORD);
      });
    }
    for (let row = 0; row < hashes.length; row++) hashes[row] = mix(hashes[row], 0);
    return hashes;
  }

  /** If the key is one integer, reads it as a number, which is exact for the safe integers. NULL gives NaN. */
  numbers(): ((row: number) => number) | undefined {
    const [vector] = this.vectors;
    if (this.vectors.length > 1 || vector.layout !== 'integer') return undefined;
    const { width, validity, values } = vector;
    const [view, words] = [viewOf(values), width === 4 || width === 8 ? wordsOf(values) : undefined];
    return (row) => {
      if (!isValid(validity, row)) return Number.NaN;
      if (!words) return Number(integerAt(view, width, row));
      return width === 4 ? words[row] : words[2 * row + 1] * WORD + (words[2 * row] >>> 0);
    };
  }
}

function canonicalText(value: Value, type: SqlType): string {
  if (value === null || typeof value !== 'object') {
    // In SQL -0 is 0, which is how `String` writes it.
    if (typeof value !== 'string') return String(value);
    if (holdsPadding(type)) return valueKey(withoutPadding(value));
    return valueKey(type.kind === 'jsonb' ? withoutTrailingZeros(value) : value);
  }
  if (value instanceof Uint8Array && type.kind === 'array') {
    const items = unpackArray(value, type.item).map((item) => canonicalText(item, itemTypeOf(type)));
    return valueKey(`${lowerBoundOf(value)}:${items}`);
  }
  if (value instanceof Uint8Array) return isLongValue(value) ? valueKey(value) : `x${bufferOf(value).toString('hex')}`;
  if (isNumericValue(value)) return valueKey(trimScale(value));
  return String((30n * BigInt(value.months) + BigInt(value.days)) * MICROS_PER_DAY + value.micros);
}

function mix(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, 0x85ebca6b);
  const folded = Math.imul(product ^ (product >>> 15), 0xc2b2ae35);
  return folded ^ (folded >>> 13);
}

/** Words that only repeat the sign are left out, so that the width does not matter. */
function mixIntegers(hashes: Int32Array, vector: VectorOf<'integer'>): void {
  const [words, stride] = [integerWords(vector), wordsPerValue(vector.width)];
  for (let row = 0; row < hashes.length; row++) {
    const first = row * stride;
    let last = first + stride - 1;
    while (last > first && words[last] === words[last - 1] >> 31) last--;
    for (let word = first; word <= last; word++) hashes[row] = mix(hashes[row], words[word]);
  }
}

function mixFloats(hashes: Int32Array, vector: VectorOf<'float'>): void {
  const floats = floatsOf(vector);
  const double = new Float64Array(1);
  const words = new Int32Array(double.buffer);
  for (let row = 0; row < hashes.length; row++) {
    double[0] = Number.isNaN(floats[row]) ? Number.POSITIVE_INFINITY : floats[row] + 0;
    hashes[row] = mix(mix(hashes[row], words[0]), words[1]);
  }
}

function mixStrings(hashes: Int32Array, { offsets, values }: ByteStrings, codes?: ArrayLike<number>): void {
  const view = viewOf(values);
  for (let row = 0; row < hashes.length; row++) {
    const entry = codes ? codes[row] : row;
    const end = offsets[entry + 1];
    let at = offsets[entry];
    let hash = mix(hashes[row], end - at);
    for (; at + 4 <= end; at += 4) hash = mix(hash, view.getInt32(at, true));
    for (; at < end; at++) hash = mix(hash, values[at]);
    hashes[row] = hash;
  }
}
