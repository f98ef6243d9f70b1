import { QuoinError } from '../core/errors.ts';
import { powerOfTen, readExactNumber, rescale } from '../core/types/decimal.ts';
import { formatValue } from '../core/types/format-value.ts';
import { parseValue } from '../core/types/parse-value.ts';
import {
  DOUBLE,
  decimal,
  isExactNumber,
  isFloat,
  isInteger,
  MAX_DECIMAL_DIGITS,
  type SqlType,
  sameType,
  scaleOf,
  TIMESTAMPTZ,
  typeName,
} from '../core/types/sql-type.ts';
import { MICROS_PER_DAY, rangeContains, rangeOfType, type Value } from '../core/types/value.ts';
import { invalidText, quoteText, withinType } from '../core/types/value-errors.ts';
import { nullVector, vectorOf } from '../core/vectors/build.ts';
import { integersFromNumbers, rangeOfIntegers } from '../core/vectors/integers.ts';
import { floatsOf, isValid, type VectorOf, valueAt } from '../core/vectors/read.ts';
import { rowCountOf } from '../core/vectors/slice.ts';
import type { Vector } from '../core/vectors/vector.ts';
import { multiplyIntegers } from './declared-types.ts';
import { jsonbOfValue } from './json-text.ts';
import { locatedError, type TypedVector } from './source-batch.ts';

/* A load converts values as a cast does, except that it refuses to round. */

const DAY_OR_MONTH_FIRST = /^\s*\d\d?[/.-]\d\d?[/.-]/;
const INTEGER_DIGITS: Partial<Record<SqlType['kind'], number>> = { smallint: 5, integer: 10, bigint: 19 };
/** A decimal with at most 15 digits is the shortest text of the double nearest to it. */
const FAITHFUL_UNSCALED = 1e15;

function wouldRound(text: string, type: SqlType): QuoinError {
  return new QuoinError('DATA', `${quoteText(text)} does not fit ${typeName(type)} without rounding.`);
}

export function parseExactly(text: string, type: SqlType): Value {
  if (isExactNumber(type)) {
    const number = readExactNumber(text.trim());
    if (!number) throw invalidText(text, type);
    const unscaled = withinType(rescale(number.unscaled, number.scale, scaleOf(type)), type, text);
    if (rescale(unscaled, scaleOf(type), number.scale) !== number.unscaled) throw wouldRound(text, type);
    return unscaled;
  }
  if (type.kind === 'date' || type.kind === 'timestamp' || type.kind === 'timestamptz') {
    if (DAY_OR_MONTH_FIRST.test(text)) throw invalidText(text, type, 'write the year first, like 2024-02-29');
    const instant = parseValue(text, TIMESTAMPTZ) as bigint;
    if (type.kind !== 'date') return instant;
    if (instant % MICROS_PER_DAY !== 0n) throw wouldRound(text, type);
    return instant / MICROS_PER_DAY;
  }
  const value = parseValue(text, type);
  if (type.kind === 'real' && Number.isFinite(value) && value !== Number(text)) {
    // 0.1 is as much a REAL as a DOUBLE: what counts is that every digit given comes back.
    const digits = text.replace(/e.*|\D/gi, '').replace(/^0+|0+$/g, '').length;
    if (Number((value as number).toPrecision(Math.min(digits, 100))) !== Number(text)) throw wouldRound(text, type);
  }
  return value;
}

function convertValue(value: NonNullable<Value>, from: SqlType, to: SqlType, quotesText: boolean): Value {
  if (to.kind === 'jsonb' && (from.kind !== 'text' || quotesText)) return jsonbOfValue(value, from);
  if (from.kind === 'real' && to.kind === 'double') return value;
  if (from.kind === 'uuid' && to.kind === 'bytea') return value;
  if (from.kind === 'bytea' && to.kind === 'uuid')
    return parseValue(Buffer.from(value as Uint8Array).toString('hex'), to);
  if (from.kind === 'bytea' && to.kind === 'text') {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(value as Uint8Array);
  }
  if (from.kind === 'double' && to.kind === 'text') return String(value);
  const json = from.kind === 'jsonb' ? String(value) : undefined;
  const text = json?.startsWith('"') ? JSON.parse(json) : formatValue(value, from);
  if ((isExactNumber(from) || isFloat(from)) && (to.kind === 'date' || to.kind.startsWith('time'))) {
    throw invalidText(text, to, 'it is a number');
  }
  const converted = parseExactly(text, to);
  const isWhole = isExactNumber(from) && scaleOf(from) === 0;
  if (isWhole && typeof converted === 'number' && BigInt(converted) !== value) throw wouldRound(text, to);
  return converted;
}

export interface Conversion {
  /** Names a row in an error. */
  readonly placeOf: (row: number) => string;
  /** TEXT becomes a JSON string, rather than being read as JSON. */
  readonly quotesText: boolean;
}

export function convertVector({ type, vector }: TypedVector, to: SqlType, conversion: Conversion): Vector {
  if (sameType(type, to)) return vector;
  if (type.kind === 'null') return nullVector(rowCountOf(vector), to);
  const inBulk = isExactNumber(to) ? toExactNumbers(vector, type, to) : undefined;
  if (inBulk) return inBulk;
  const values = new Array<Value>(rowCountOf(vector));
  for (let row = 0; row < values.length; row++) {
    const value = valueAt(vector, type, row);
    try {
      values[row] = value === null ? null : convertValue(value, type, to, conversion.quotesText);
    } catch (error) {
      throw locatedError(conversion.placeOf(row), error);
    }
  }
  return vectorOf(values, to);
}

/** The usual conversions between numbers, without a detour through text. Undefined if any row needs a closer look. */
function toExactNumbers(vector: Vector, from: SqlType, to: SqlType): Vector | undefined {
  const source = from.kind === 'double' ? unscaleDoubles(vector as VectorOf<'float'>, scaleOf(to)) : vector;
  const shift = from.kind === 'double' ? 0 : scaleOf(to) - scaleOf(from);
  if (source?.layout !== 'integer' || shift < 0 || !(isExactNumber(from) || from.kind === 'double')) return undefined;
  const factor = powerOfTen(shift);
  const range = rangeOfIntegers(source);
  const allowed = rangeOfType(to);
  const fits = !range || !allowed || rangeContains(allowed, { min: range.min * factor, max: range.max * factor });
  return fits ? multiplyIntegers(source, factor) : undefined;
}

function unscaleDoubles(vector: VectorOf<'float'>, scale: number): Vector | undefined {
  if (scale > 15) return undefined;
  const floats = floatsOf(vector);
  const unscaled = new Float64Array(floats.length);
  const factor = 10 ** scale;
  for (let row = 0; row < floats.length; row++) {
    if (!isValid(vector.validity, row)) continue;
    unscaled[row] = Math.round(floats[row] * factor);
    if (Math.abs(unscaled[row]) >= FAITHFUL_UNSCALED || unscaled[row] / factor !== floats[row]) return undefined;
  }
  return integersFromNumbers(unscaled, vector.validity);
}

/** A type for a column whose batches have these two, if one holds both. */
export function widerType(a: SqlType, b: SqlType): SqlType | undefined {
  if (sameType(a, b) || b.kind === 'null') return a;
  if (a.kind === 'null') return b;
  if (a.kind === 'jsonb' || b.kind === 'jsonb') return a.kind === 'jsonb' ? a : b;
  if (isFloat(a) && isFloat(b)) return DOUBLE;
  if (!isExactNumber(a) || !isExactNumber(b)) return undefined;
  const [wholeA, wholeB] = [a, b].map((type) =>
    type.kind === 'decimal' ? type.precision - type.scale : (INTEGER_DIGITS[type.kind] ?? 0),
  );
  if (isInteger(a) && isInteger(b)) return wholeA > wholeB ? a : b;
  const scale = Math.max(scaleOf(a), scaleOf(b));
  return decimal(Math.min(Math.max(wholeA, wholeB) + scale, MAX_DECIMAL_DIGITS), scale);
}
