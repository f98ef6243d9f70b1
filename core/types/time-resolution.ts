import { MICROS_PER_HOUR, MICROS_PER_MINUTE } from './calendar.ts';
import { powerOfTen, rescale } from './decimal.ts';
import { infinitySignOf } from './infinity.ts';
import { checkedInterval } from './parse-interval.ts';
import type { SqlType, TimeResolution } from './sql-type.ts';
import type { Interval } from './value.ts';
import { withinType } from './value-errors.ts';

// What `timestamp(3)` and `interval day to minute` keep of a value.

export const MICROSECOND_DIGITS = 6;

/** PostgreSQL counts timestamps from the year 2000, and so rounds their halves away from it. */
export const roundingOriginOf = ({ kind }: SqlType): bigint => (kind === 'time' ? 0n : 946_684_800_000_000n);

export function resolutionOf(type: SqlType): TimeResolution | undefined {
  return 'resolution' in type ? type.resolution : undefined;
}

/** The type that a column's values have in an expression. */
export function withoutResolution(type: SqlType): SqlType {
  return 'resolution' in type ? { kind: type.kind } : type;
}

function roundSeconds(micros: bigint, digits: number): bigint {
  return rescale(micros, MICROSECOND_DIGITS, digits) * powerOfTen(MICROSECOND_DIGITS - digits);
}

/** Rounds the seconds of a TIME, TIMESTAMP, TIMESTAMPTZ or INTERVAL, or drops what follows an interval's last field. */
export function atResolution(
  value: bigint | Interval,
  type: SqlType,
  { digits, lastField }: TimeResolution,
): bigint | Interval {
  if (infinitySignOf(value, type) !== 0) return value;
  if (typeof value === 'bigint') {
    const origin = roundingOriginOf(type);
    return withinType(origin + roundSeconds(value - origin, digits), type);
  }
  const { months, days, micros } = value;
  switch (lastField) {
    case 'year':
      return { months: months - (months % 12), days: 0, micros: 0n };
    case 'month':
      return { months, days: 0, micros: 0n };
    case 'day':
      return { months, days, micros: 0n };
    case 'hour':
    case 'minute':
      return { months, days, micros: micros - (micros % (lastField === 'hour' ? MICROS_PER_HOUR : MICROS_PER_MINUTE)) };
    case 'second':
      return checkedInterval(months, days, roundSeconds(micros, digits));
  }
}
