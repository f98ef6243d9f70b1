import { QuoinError } from '../core/errors.ts';
import { formatValue } from '../core/types/format-value.ts';
import { digitsAt, trimScale } from '../core/types/numeric.ts';
import {
  DOUBLE,
  decimal,
  MAX_DECIMAL_DIGITS,
  NUMERIC,
  type SqlType,
  scaleOf,
  TEXT,
  typeName,
} from '../core/types/sql-type.ts';
import { fitsType, type Value } from '../core/types/value.ts';
import { quoteText } from '../core/types/value-errors.ts';
import { setInteger, vectorOf } from '../core/vectors/build.ts';
import { resizeIntegers } from '../core/vectors/integers.ts';
import { nearestDoubles } from '../core/vectors/numeric-doubles.ts';
import { looseScale, roughDigits, setLoose, setSafeLoose } from '../core/vectors/numerics.ts';
import { bytesOf, isValid, looseAt, numericAt, type VectorOf, viewOf, wordsOf } from '../core/vectors/read.ts';
import { rowCountOf } from '../core/vectors/slice.ts';
import type { Vector } from '../core/vectors/vector.ts';
import { LOOSE_BYTES } from '../core/vectors/vector.ts';
import type { NamedType, TypedVector } from './source-batch.ts';

// Arrow and Parquet have one scale for a whole column, and so no NUMERIC.

const EXACT_DIGITS = 2 ** 53;

/** What a result's column goes out as: a DECIMAL if its scale has a bound, and text if that could not hold it. */
export function columnarType(type: SqlType): SqlType {
  if (type.kind !== 'numeric') return type;
  if (!type.scales) return DOUBLE;
  const { maxScale, isTooWide } = type.scales;
  return isTooWide || maxScale > MAX_DECIMAL_DIGITS ? TEXT : decimal(MAX_DECIMAL_DIGITS, maxScale);
}

/** The rows in the type that `columnarType` gives. */
export function columnarVector(vector: Vector, { name, type }: NamedType): Vector {
  if (vector.layout !== 'numeric') return vector;
  const { validity } = vector;
  const to = columnarType(type);
  if (to.kind === 'double') return { layout: 'float', width: 8, values: bytesOf(nearestDoubles(vector)), validity };
  const rowCount = rowCountOf(vector);
  if (to.kind === 'text') {
    const textAt = (row: number): Value => (isValid(validity, row) ? formatValue(numericAt(vector, row), type) : null);
    return vectorOf(
      Array.from({ length: rowCount }, (_, row) => textAt(row)),
      TEXT,
    );
  }
  const words = wordsOf(vector.values);
  const values = new Uint8Array(16 * rowCount);
  const [view, target] = [viewOf(values), wordsOf(values)];
  for (let row = 0; row < rowCount; row++) {
    if (!isValid(validity, row)) continue;
    const digits = roughDigits(words, row) * 10 ** (scaleOf(to) - looseScale(words, row));
    if (Math.abs(digits) < EXACT_DIGITS) {
      target[4 * row] = digits | 0;
      target[4 * row + 1] = Math.floor(digits / 2 ** 32);
      target[4 * row + 2] = target[4 * row + 3] = digits < 0 ? -1 : 0;
      continue;
    }
    const number = numericAt(vector, row);
    const unscaled = digitsAt(number, scaleOf(to));
    if (!fitsType(unscaled, to)) {
      const what = `Column ${quoteText(name)} holds ${formatValue(number, type)}`;
      throw new QuoinError(
        'numeric_value_out_of_range',
        `${what}, which does not fit ${typeName(to)}. Round it, or cast it to TEXT.`,
      );
    }
    setInteger(view, 16, row, unscaled);
  }
  return { layout: 'integer', width: 16, values, validity };
}

/** A DECIMAL that was a NUMERIC, without the zeros that brought its values to one scale, down to their least. */
export function restoredNumerics({ type, vector }: TypedVector, leastScale: number): TypedVector {
  const source = wordsOf(resizeIntegers(vector as VectorOf<'integer'>, 16).values);
  const values = new Uint8Array((source.length / 4) * LOOSE_BYTES);
  const [view, words] = [viewOf(values), wordsOf(values)];
  for (let row = 0; row < source.length / 4; row++) {
    for (let word = 0; word < 4; word++) words[(row * LOOSE_BYTES) / 4 + word] = source[4 * row + word];
    let [digits, scale] = [roughDigits(words, row), scaleOf(type)];
    if (Number.isSafeInteger(digits)) {
      for (; scale > leastScale && digits % 10 === 0; scale--) digits /= 10;
      setSafeLoose(words, row, digits, scale);
    } else {
      const at = row * LOOSE_BYTES;
      setLoose(view, at, trimScale({ unscaled: looseAt(view, at).unscaled, scale }, leastScale));
    }
  }
  return { type: NUMERIC, vector: { layout: 'numeric', width: LOOSE_BYTES, values, validity: vector.validity } };
}
