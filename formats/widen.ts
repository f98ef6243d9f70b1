import { magnitudeOf, readExactNumber } from '../core/types/decimal.ts';
import { formatValue } from '../core/types/format-value.ts';
import {
  BIGINT,
  DOUBLE,
  decimal,
  isDocument,
  isExactNumber,
  isExactOrNumeric,
  isFloat,
  isInteger,
  isTimestamp,
  JSONB,
  MAX_DECIMAL_DIGITS,
  NUMERIC,
  type SqlType,
  sameType,
  scaleOf,
  TEXT,
  TIMESTAMP,
  TIMESTAMPTZ,
  wholeDigitsOf,
} from '../core/types/sql-type.ts';
import { typeKey } from '../core/types/text-type.ts';
import type { Range } from '../core/types/value.ts';
import { valueAt } from '../core/vectors/read.ts';
import { rowCountOf } from '../core/vectors/slice.ts';
import type { TypedVector } from './source-batch.ts';

/* Types that hold more than one a column has so far. Converting to them still checks each value. */

/** A decimal of so many digits fits 64 bits. */
const NARROW_DECIMAL_DIGITS = 18;

/** The type that is inferred for exact numbers with so many digits before and after the point. */
export function inferredDecimal(wholeDigits: number, scale: number): SqlType {
  return decimal(wholeDigits + scale > NARROW_DECIMAL_DIGITS ? MAX_DECIMAL_DIGITS : NARROW_DECIMAL_DIGITS, scale);
}

function isNumber(type: SqlType): boolean {
  return isExactOrNumeric(type) || isFloat(type);
}

function isMoment(type: SqlType): boolean {
  return type.kind === 'date' || isTimestamp(type);
}

/** A type for a column whose batches have these two, if there is one. */
export function commonType(a: SqlType, b: SqlType): SqlType | undefined {
  if (a.kind === 'text' && b.kind === 'text' && typeKey(a) !== typeKey(b)) return TEXT;
  if (sameType(a, b) || b.kind === 'null') return a;
  if (a.kind === 'null') return b;
  if (isDocument(a) || isDocument(b)) return JSONB;
  if (isMoment(a) && isMoment(b)) return a.kind === 'timestamptz' || b.kind === 'timestamptz' ? TIMESTAMPTZ : TIMESTAMP;
  if (!isNumber(a) || !isNumber(b)) return undefined;
  if (isFloat(a) || isFloat(b)) return DOUBLE;
  if (a.kind === 'numeric' || b.kind === 'numeric') return NUMERIC;
  if (isInteger(a) && isInteger(b)) return wholeDigitsOf(a) > wholeDigitsOf(b) ? a : b;
  const scale = Math.max(scaleOf(a), scaleOf(b));
  return decimal(Math.max(wholeDigitsOf(a), wholeDigitsOf(b)) + scale, scale);
}

/** Whether the values of a type are the same to a reader once they are JSON, as dates and bytes are not. */
export function staysItselfInJson(type: SqlType): boolean {
  return type.kind === 'text' || type.kind === 'boolean' || isNumber(type);
}

/**
 * The type that an inferred column needs for appended values that do not fit it, if there is one. `range` bounds the
 * stored values, where it is known.
 */
export function widenedType(stored: SqlType, range: Range | undefined, appended: TypedVector): SqlType | undefined {
  const isText = appended.type.kind === 'text';
  if (stored.kind === 'timestamp' && isText) return TIMESTAMPTZ;
  if (stored.kind === 'date') return isText ? TIMESTAMP : isMoment(appended.type) ? appended.type : undefined;
  if (!isExactNumber(stored) || !(isText || isNumber(appended.type))) return undefined;
  let scale = scaleOf(stored);
  let wholeDigits = range ? Math.max(digitsOf(range.min), digitsOf(range.max)) - scale : wholeDigitsOf(stored);
  for (let row = 0, rowCount = rowCountOf(appended.vector); row < rowCount; row++) {
    const value = valueAt(appended.vector, appended.type, row);
    if (value === null) continue;
    const number = readExactNumber(formatValue(value, appended.type).trim());
    if (!number) return isText ? undefined : DOUBLE;
    scale = Math.max(scale, number.scale);
    wholeDigits = Math.max(wholeDigits, digitsOf(number.unscaled) - number.scale);
  }
  if (wholeDigits + scale > MAX_DECIMAL_DIGITS) return DOUBLE;
  return scale === 0 && wholeDigits <= NARROW_DECIMAL_DIGITS ? BIGINT : inferredDecimal(wholeDigits, scale);
}

function digitsOf(value: bigint): number {
  return String(magnitudeOf(value)).length;
}
