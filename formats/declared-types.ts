import { isAscii, isUtf8 } from 'node:buffer';
import { normalizeJsonVector } from '../core/json/vector.ts';
import { floorDivide } from '../core/types/calendar.ts';
import { formatDecimal, magnitudeOf, powerOfTen } from '../core/types/decimal.ts';
import { formatValue } from '../core/types/format-value.ts';
import { INFINITE_TIMESTAMP } from '../core/types/infinity.ts';
import {
  BIGINT,
  DATE,
  decimal,
  INTEGER,
  INTERVAL,
  JSONB,
  MAX_DECIMAL_DIGITS,
  SMALLINT,
  TEXT,
} from '../core/types/sql-type.ts';
import { rangeContains } from '../core/types/value.ts';
import { vectorOf, widthOf } from '../core/vectors/build.ts';
import {
  type IntegerVector,
  integersFromNumbers,
  integerWords,
  numbersFromIntegers,
  rangeOfIntegers,
  resizeIntegers,
  trimIntegers,
} from '../core/vectors/integers.ts';
import { bytesOf, entryOf, isValid, type VectorOf, valueAt } from '../core/vectors/read.ts';
import { rowCountOf } from '../core/vectors/slice.ts';
import type { IntegerWidth, Vector } from '../core/vectors/vector.ts';
import { inputError, type TypedVector } from './source-batch.ts';

/* The types that Arrow, Parquet and typed arrays declare, as the smallest SQL types that hold them. */

/** In the order of Arrow's numbers for them. */
export const TIME_UNITS = ['second', 'millisecond', 'microsecond', 'nanosecond'] as const;
export type TickUnit = (typeof TIME_UNITS)[number];

const EXACT_NUMBERS = { min: BigInt(Number.MIN_SAFE_INTEGER), max: BigInt(Number.MAX_SAFE_INTEGER) };
const MILLIS_PER_DAY = 86_400_000n;
export const NANOSECONDS_CUT = 'Nanoseconds were cut to microseconds.';

/** Integers declared with `bits` bits, in a vector that may be wider. */
export function declaredIntegers(vector: IntegerVector, bits: number, signed: boolean): TypedVector {
  const needed = signed ? bits : bits + 1;
  const type = needed <= 16 ? SMALLINT : needed <= 32 ? INTEGER : needed <= 64 ? BIGINT : decimal(20, 0);
  if (signed) return { type, vector: trimIntegers(vector) };
  const { width } = vector;
  const wide = resizeIntegers(vector, (width * 2) as IntegerWidth);
  const { values } = wide;
  for (let at = width; at < values.length; at += 2 * width)
    for (let byte = 0; byte < width; byte++) values[at + byte] = 0;
  return { type, vector: trimIntegers(wide) };
}

/**
 * A decimal of at most 38 digits, or undefined if it takes more. A negative scale is multiplied out. Some writers
 * declare fewer digits than their values have, so the type is widened to hold them.
 */
export function declaredDecimals(precision: number, scale: number, read: () => Vector): TypedVector | undefined {
  const zeros = Math.max(-scale, 0);
  if (Math.max(precision + zeros, scale) > MAX_DECIMAL_DIGITS) return undefined;
  const vector = trimIntegers(read() as IntegerVector);
  const { min = 0n, max = 0n } = rangeOfIntegers(vector) ?? {};
  const digits = Math.max(precision, scale, ...[min, max].map((bound) => String(magnitudeOf(bound)).length)) + zeros;
  if (digits > MAX_DECIMAL_DIGITS) return undefined;
  return { type: decimal(digits, scale + zeros), vector: multiplyIntegers(vector, powerOfTen(zeros)) };
}

export function oversizedDecimals(unscaled: readonly (bigint | null)[], scale: number): TypedVector {
  const texts = unscaled.map((value) => (value === null ? null : formatDecimal(value, scale)));
  const reason = `is a decimal of more than ${MAX_DECIMAL_DIGITS} digits`;
  return { type: TEXT, vector: vectorOf(texts, TEXT), needsType: { code: 'UNSUPPORTED', reason } };
}

/** The products must fit 128 bits. */
export function multiplyIntegers(vector: IntegerVector, factor: bigint): IntegerVector {
  const range = factor === 1n ? undefined : rangeOfIntegers(vector);
  if (!range) return vector;
  if (!rangeContains(EXACT_NUMBERS, { min: range.min * factor, max: range.max * factor })) {
    return mapIntegers(vector, (value) => value * factor);
  }
  const numbers = numbersFromIntegers(vector.width === 16 ? resizeIntegers(vector, 8) : vector);
  const multiplier = Number(factor);
  for (let row = 0; row < numbers.length; row++) numbers[row] *= multiplier;
  return integersFromNumbers(numbers, vector.validity);
}

function mapIntegers(vector: IntegerVector, change: (value: bigint, row: number) => bigint): IntegerVector {
  const values = Array.from({ length: rowCountOf(vector) }, (_, row) => {
    const value = valueAt(vector, BIGINT, row) as bigint | null;
    return value === null ? null : change(value, row);
  });
  return vectorOf(values, BIGINT) as IntegerVector;
}

/** Divides integers of up to 64 bits, rounding down, and calls `onRemainder` for each that loses digits. */
function divideIntegers(vector: IntegerVector, divisor: bigint, onRemainder: () => void): IntegerVector {
  const { values, validity } = resizeIntegers(vector, 8);
  const quotients = new BigInt64Array(values.buffer, values.byteOffset, values.length / 8).slice();
  for (let row = 0; row < quotients.length; row++) {
    const value = quotients[row];
    const isExact = value % divisor === 0n;
    if (!isExact && isValid(validity, row)) onRemainder();
    quotients[row] = isExact ? value / divisor : floorDivide(value, divisor);
  }
  return { layout: 'integer', width: 8, values: bytesOf(quotients), validity };
}

export function toMicroseconds(vector: IntegerVector, unit: TickUnit, notes: Set<string>): IntegerVector {
  if (unit === 'nanosecond') return divideIntegers(vector, 1000n, () => notes.add(NANOSECONDS_CUT));
  return multiplyIntegers(vector, unit === 'second' ? 1_000_000n : unit === 'millisecond' ? 1000n : 1n);
}

/** DuckDB writes infinity as the greatest integer whatever the unit, and no finite timestamp is so many milliseconds. */
export function timestampsInMicroseconds(vector: IntegerVector, unit: TickUnit, notes: Set<string>): IntegerVector {
  const { min = 0n, max = 0n } = (unit !== 'microsecond' && rangeOfIntegers(vector)) || {};
  if (min !== -INFINITE_TIMESTAMP && max !== INFINITE_TIMESTAMP) return toMicroseconds(vector, unit, notes);
  const isInfinite = (value: bigint): boolean => magnitudeOf(value) === INFINITE_TIMESTAMP;
  const finite = toMicroseconds(
    mapIntegers(vector, (value) => (isInfinite(value) ? 0n : value)),
    unit,
    notes,
  );
  return mapIntegers(vector, (value, row) => (isInfinite(value) ? value : (valueAt(finite, BIGINT, row) as bigint)));
}

/** Arrow's 64-bit dates count milliseconds. */
export function datesOfMilliseconds(vector: IntegerVector, notes: Set<string>): TypedVector {
  const noteCut = (): unknown => notes.add('Times of day were cut from a column that Arrow declares as dates.');
  return { type: DATE, vector: divideIntegers(vector, MILLIS_PER_DAY, noteCut) };
}

/** Durations in seconds or milliseconds may be longer than any INTERVAL. */
export function declaredDurations(vector: IntegerVector, unit: TickUnit, notes: Set<string>): TypedVector {
  const micros = toMicroseconds(vector, unit, notes);
  if (widthOf(rangeOfIntegers(micros)) > 8) {
    const texts = Array.from({ length: rowCountOf(micros) }, (_, row) => {
      const value = valueAt(micros, BIGINT, row) as bigint | null;
      return value === null ? null : formatValue({ months: 0, days: 0, micros: value }, INTERVAL);
    });
    const reason = 'has a duration of over 292,000 years, which INTERVAL cannot hold';
    return { type: TEXT, vector: vectorOf(texts, TEXT), needsType: { code: 'INPUT', reason } };
  }
  const words = integerWords(resizeIntegers(micros, 8));
  const intervals = new Int32Array(2 * words.length);
  for (let at = 0; at < words.length; at += 2) {
    intervals[2 * at] = words[at];
    intervals[2 * at + 1] = words[at + 1];
  }
  return { type: INTERVAL, vector: { layout: 'interval', values: bytesOf(intervals), validity: vector.validity } };
}

export function halfFloats(bytes: Uint8Array, validity?: Uint8Array): Vector {
  const floats = new Float32Array(bytes.length / 2).map((_, row) => {
    const bits = bytes[2 * row] | (bytes[2 * row + 1] << 8);
    const exponent = (bits >>> 10) & 31;
    const fraction = (bits & 1023) / 1024;
    const sign = bits >>> 15 ? -1 : 1;
    if (exponent === 31) return fraction === 0 ? sign * Number.POSITIVE_INFINITY : Number.NaN;
    return sign * (exponent === 0 ? fraction * 2 ** -14 : (1 + fraction) * 2 ** (exponent - 15));
  });
  return { layout: 'float', width: 4, values: bytesOf(floats), validity };
}

export function fixedStrings(values: Uint8Array, count: number, validity?: Uint8Array): VectorOf<'bytes'> {
  const offsets = new Int32Array(count + 1);
  for (let row = 1; row <= count; row++) offsets[row] = row * (values.length / count);
  return { layout: 'bytes', offsets, values, validity };
}

/** Kernels trust TEXT to be UTF-8. */
export function declaredText(vector: VectorOf<'bytes'>): TypedVector {
  const { offsets, values, validity } = vector;
  if (isAscii(values)) return { type: TEXT, vector };
  let isWhole = isUtf8(values);
  for (let row = 1; isWhole && row < offsets.length && offsets[row] < values.length; row++) {
    isWhole = (values[offsets[row]] & 0xc0) !== 0x80;
  }
  for (let row = 0; !isWhole && row < offsets.length - 1; row++) {
    if (isValid(validity, row) && !isUtf8(entryOf(vector, row))) throw inputError('a text value is not valid UTF-8');
  }
  return { type: TEXT, vector };
}

export function declaredJson(vector: VectorOf<'bytes'>): TypedVector {
  return { type: JSONB, vector: normalizeJsonVector(declaredText(vector).vector as VectorOf<'bytes'>) };
}
