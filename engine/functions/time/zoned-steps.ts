import { QuoinError } from '../../../core/errors.ts';
import { checkLimit, LIMITS } from '../../../core/limits.ts';
import { civilFromDays, daysFromCivil, splitTimestamp } from '../../../core/types/calendar.ts';
import { infinitySignOf } from '../../../core/types/infinity.ts';
import { BIGINT, INTERVAL, TIMESTAMPTZ } from '../../../core/types/sql-type.ts';
import { calendarZoneNamed, fromLocalTime, type TimeZone, toLocalTime } from '../../../core/types/time-zone.ts';
import { type Interval, MICROS_PER_DAY, valueKey } from '../../../core/types/value.ts';
import { withinType } from '../../../core/types/value-errors.ts';
import { hosted, scalar } from '../define.ts';
import type { ScalarFunction } from '../definition.ts';
import { infiniteDifference, infiniteSum, withInfinities } from './infinities.ts';

// Adding an interval by the calendar of a time zone, once or again and again.

function addMonths(local: bigint, months: number): bigint {
  const { days, time } = splitTimestamp(local);
  const { year, month, day } = civilFromDays(days);
  const startOf = (number: number): number => {
    const years = Math.floor(number / 12);
    return daysFromCivil(years, number - 12 * years + 1, 1);
  };
  const target = 12 * year + month - 1 + months;
  return BigInt(Math.min(startOf(target) + day, startOf(target + 1)) - 1) * MICROS_PER_DAY + time;
}

/** The months and then the days move the local time, and the rest moves the instant. */
export function addInZone(start: bigint, { months, days, micros }: Interval, zone: TimeZone): bigint {
  const moved = (instant: bigint, move: (local: bigint) => bigint): bigint =>
    fromLocalTime(withinType(move(toLocalTime(instant, zone)), TIMESTAMPTZ), zone);
  const inMonth = months === 0 ? start : moved(start, (local) => addMonths(local, months));
  return (days === 0 ? inMonth : moved(inMonth, (local) => local + BigInt(days) * MICROS_PER_DAY)) + micros;
}

const later = (start: bigint, step: Interval, zone: string): bigint => addInZone(start, step, calendarZoneNamed(zone));
const earlier = (start: bigint, { months, days, micros }: Interval, zone: string): bigint =>
  later(start, { months: -months, days: -days, micros: -micros }, zone);

export const ZONED_ARITHMETIC: readonly ScalarFunction[] = [
  scalar('date_add', ['timestamptz', 'interval', 'text'], TIMESTAMPTZ, withInfinities(infiniteSum, hosted(later))),
  scalar(
    'date_subtract',
    ['timestamptz', 'interval', 'text'],
    TIMESTAMPTZ,
    withInfinities(infiniteDifference, hosted(earlier)),
  ),
];

/** Each value of a series follows from the one before, so those of the last series are kept. */
let lastSeries: { readonly key: string; readonly values: bigint[] } | undefined;

function seriesValue(start: bigint, step: Interval, zone: string, index: bigint | number): bigint {
  const key = `${start} ${valueKey(step)} ${zone}`;
  if (lastSeries?.key !== key) lastSeries = { key, values: [start] };
  const { values } = lastSeries;
  while (values.length <= index) values.push(later(values[values.length - 1], step, zone));
  return values[Number(index)];
}

function seriesLength(start: bigint, step: Interval, zone: string, stop: bigint): bigint {
  const length = BigInt(30 * step.months + step.days) * MICROS_PER_DAY + step.micros;
  if (length === 0n || infinitySignOf(step, INTERVAL) !== 0)
    throw new QuoinError('invalid_parameter_value', 'The step of generate_series must be finite, and not zero.');
  calendarZoneNamed(zone);
  for (let count = 0; ; count++) {
    checkLimit(count, LIMITS.calendarSteps, 'values in a series that follows the calendar');
    const value = seriesValue(start, step, zone, count);
    if (length > 0n ? value > stop : value < stop) return BigInt(count);
  }
}

/** What `generate_series` calls where a value is not the start plus a multiple of the step. */
export const CALENDAR_SERIES: readonly ScalarFunction[] = [
  scalar('series_length', ['timestamptz', 'interval', 'text', 'timestamptz'], BIGINT, hosted(seriesLength)),
  scalar('series_value', ['timestamptz', 'interval', 'text', 'bigint'], TIMESTAMPTZ, hosted(seriesValue)),
];
