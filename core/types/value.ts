import type { ExactNumber } from './decimal.ts';
import { INFINITE_DATE, INFINITE_TIMESTAMP } from './infinity.ts';
import type { SqlType } from './sql-type.ts';

// One SQL value in JavaScript, and ranges of values.

export interface Interval {
  readonly months: number;
  readonly days: number;
  readonly micros: bigint;
}

/**
 * One SQL value outside a kernel. Its type says how to read it:
 *
 * | type | value |
 * | --- | --- |
 * | integers | bigint |
 * | DECIMAL | bigint, unscaled: 12.30 at scale 2 is `1230n` |
 * | NUMERIC | its unscaled digits and its scale |
 * | DATE | bigint, days since 1970-01-01 |
 * | TIME | bigint, microseconds since midnight |
 * | TIMESTAMP, TIMESTAMPTZ | bigint, microseconds since 1970-01-01 UTC |
 * | REAL, DOUBLE | number |
 * | TEXT, JSON, JSONB, JSONPATH | string; JSONB in PostgreSQL's canonical text, though vectors and kernels hold its tape |
 * | a row | string, as PostgreSQL prints it |
 * | BYTEA, UUID | Uint8Array |
 * | arrays | Uint8Array, as `array.ts` packs it |
 */
export type Value = null | boolean | bigint | number | string | Uint8Array | Interval | ExactNumber;

/** Inclusive bounds on the values of a type that is represented by a bigint. */
export interface Range {
  readonly min: bigint;
  readonly max: bigint;
}

export const MICROS_PER_DAY = 86_400_000_000n;

export function signedRange(bits: number): Range {
  const half = 1n << BigInt(bits - 1);
  return { min: -half, max: half - 1n };
}

/** From 4714-11-24 BC, as in PostgreSQL, to the end of 294246, the last year whose microseconds fit 64 bits. */
const DATES: Range = { min: -2_440_588n, max: 106_751_981n };
const TIMESTAMPS: Range = { min: DATES.min * MICROS_PER_DAY, max: (DATES.max + 1n) * MICROS_PER_DAY - 1n };

const FINITE_RANGES: Partial<Record<SqlType['kind'], Range>> = {
  smallint: signedRange(16),
  integer: signedRange(32),
  bigint: signedRange(64),
  date: DATES,
  time: { min: 0n, max: MICROS_PER_DAY },
  timestamp: TIMESTAMPS,
  timestamptz: TIMESTAMPS,
};

const DECIMAL_RANGES: readonly Range[] = Array.from({ length: 39 }, (_, digits) => {
  const max = 10n ** BigInt(digits) - 1n;
  return { min: -max, max };
});

const INFINITE_RANGES: Partial<Record<SqlType['kind'], Range>> = {
  date: { min: -INFINITE_DATE, max: INFINITE_DATE },
  timestamp: { min: -INFINITE_TIMESTAMP, max: INFINITE_TIMESTAMP },
  timestamptz: { min: -INFINITE_TIMESTAMP, max: INFINITE_TIMESTAMP },
};

/** Bounds on every value of the type, the infinite ones included, if its values are bigints. */
export function rangeOfType(type: SqlType): Range | undefined {
  return INFINITE_RANGES[type.kind] ?? finiteRangeOf(type);
}

/** The values that arithmetic may give. Between these and a date's or timestamp's infinities there are none. */
export function finiteRangeOf(type: SqlType): Range | undefined {
  return type.kind === 'decimal' ? DECIMAL_RANGES[type.precision] : FINITE_RANGES[type.kind];
}

export function fitsType(value: bigint, type: SqlType): boolean {
  const range = finiteRangeOf(type);
  return range !== undefined && range.min <= value && value <= range.max;
}

export function rangeContains(outer: Range, inner: Range): boolean {
  return outer.min <= inner.min && inner.max <= outer.max;
}

export function rangeUnion(a: Range, b: Range): Range {
  return { min: a.min < b.min ? a.min : b.min, max: a.max > b.max ? a.max : b.max };
}

/** The values in both ranges. If there are none, `min` exceeds `max`. */
export function rangeIntersection(a: Range, b: Range): Range {
  return { min: a.min > b.min ? a.min : b.min, max: a.max < b.max ? a.max : b.max };
}

/** Text that is equal for two values of one type exactly when they are identical. */
export function valueKey(value: Value): string {
  const isString = typeof value === 'string' || value instanceof Uint8Array;
  if (isString && isLongValue(value))
    return DIGEST_MARK + process.getBuiltinModule('node:crypto').hash('sha256', value, 'base64');
  if (typeof value === 'string') return JSON.stringify(value);
  if (value instanceof Uint8Array) return `x${value.join('.')}`;
  if (value !== null && typeof value === 'object') {
    return 'scale' in value ? `${value.unscaled}s${value.scale}` : `${value.months}m${value.days}d${value.micros}`;
  }
  return Object.is(value, -0) ? '-0' : String(value);
}

/** Starts the key of a long string, which is its digest. No other key has this character. */
export const DIGEST_MARK = '\0';
const LONGEST_SPELLED_KEY = 16_000;

export function isLongValue(value: Value): boolean {
  return (typeof value === 'string' || value instanceof Uint8Array) && value.length > LONGEST_SPELLED_KEY;
}
