import { MICROS_PER_HOUR, MICROS_PER_MINUTE } from './calendar.ts';
import { powerOfTen, rescale } from './decimal.ts';
import { infinitySignOf } from './infinity.ts';
import { checkedInterval } from './parse-interval.ts';
import { INTERVAL, type SqlType } from './sql-type.ts';
import type { Interval } from './value.ts';
import { withinType } from './value-errors.ts';

// What `timestamp(3)` and `interval day to minute` keep of a value.

export const MICROSECOND_DIGITS = 6;
/** PostgreSQL counts timestamps from the year 2000, and so rounds halves away from it. */
export const YEAR_2000 = 946_684_800_000_000n;

/** The fields that an interval can end with, in place of seconds. */
export type LastField = 'year' | 'month' | 'day' | 'hour' | 'minute';

function roundSeconds(micros: bigint, digits: number): bigint {
  const kept = Math.min(Math.max(digits, 0), MICROSECOND_DIGITS);
  return rescale(micros, MICROSECOND_DIGITS, kept) * powerOfTen(MICROSECOND_DIGITS - kept);
}

/** Rounds a TIME, TIMESTAMP, TIMESTAMPTZ or INTERVAL to so many decimals of a second. */
export function withDigits(value: bigint | Interval, type: SqlType, digits: number): bigint | Interval {
  if (infinitySignOf(value, type) !== 0) return value;
  if (typeof value !== 'bigint') return checkedInterval(value.months, value.days, roundSeconds(value.micros, digits));
  const origin = type.kind === 'time' ? 0n : YEAR_2000;
  return withinType(origin + roundSeconds(value - origin, digits), type);
}

/** Drops whatever is finer than the field. */
export function upToField(interval: Interval, field: LastField): Interval {
  if (infinitySignOf(interval, INTERVAL) !== 0) return interval;
  const { months, days, micros } = interval;
  if (field === 'year') return { months: months - (months % 12), days: 0, micros: 0n };
  if (field === 'month') return { months, days: 0, micros: 0n };
  if (field === 'day') return { months, days, micros: 0n };
  return { months, days, micros: micros - (micros % (field === 'hour' ? MICROS_PER_HOUR : MICROS_PER_MINUTE)) };
}
