import { fault, QuoinError, required } from '../../../core/errors.ts';
import {
  civilFromDays,
  daysFromCivil,
  floorDivide,
  MICROS_PER_HOUR,
  MICROS_PER_MINUTE,
  MICROS_PER_SECOND,
  splitTimestamp,
  weekdayOf,
} from '../../../core/types/calendar.ts';
import { infinitySignOf } from '../../../core/types/infinity.ts';
import { INTERVAL, TIMESTAMP, TIMESTAMPTZ } from '../../../core/types/sql-type.ts';
import { type TimeUnit, timeUnitNamed } from '../../../core/types/time-unit.ts';
import { calendarZoneNamed, fromLocalTime, toLocalTime } from '../../../core/types/time-zone.ts';
import { type Interval, MICROS_PER_DAY } from '../../../core/types/value.ts';
import { quoteText } from '../../../core/types/value-errors.ts';
import { INT64 } from '../../values/datum.ts';
import { HOSTED, hosted, hostOf, scalar } from '../define.ts';
import type { Implementation, ScalarFunction } from '../definition.ts';
import {
  argument,
  constant,
  difference,
  type Formula,
  floorQuotient,
  INT32,
  inlineFormula,
  limitedTo,
  narrowStep,
  product,
  rangeOver,
  sum,
  within,
} from '../formula.ts';
import { monthNumberOf, startOfMonth } from './civil.ts';
import { daysSinceMonday } from './extract.ts';
import { type InfinityRule, staysInfinite, withInfinities } from './infinities.ts';
import { daysToMicros, intervalArgument, type Moment, microsSince, momentArgument } from './parts.ts';

// `date_trunc` and `date_bin`: rounding a time down to a unit or a stride.

/** A unit is so many microseconds, or so many months counted from the month numbered `origin`. */
type Period = { readonly micros: bigint } | { readonly months: bigint; readonly origin: bigint } | 'week';

const PERIODS: Readonly<Record<TimeUnit, Period>> = {
  microsecond: { micros: 1n },
  millisecond: { micros: 1000n },
  second: { micros: MICROS_PER_SECOND },
  minute: { micros: MICROS_PER_MINUTE },
  hour: { micros: MICROS_PER_HOUR },
  day: { micros: MICROS_PER_DAY },
  week: 'week',
  month: { months: 1n, origin: 0n },
  quarter: { months: 3n, origin: 0n },
  year: { months: 12n, origin: 0n },
  decade: { months: 120n, origin: 0n },
  century: { months: 1200n, origin: 12n },
  millennium: { months: 12_000n, origin: 12n },
};

function periodNamed(name: string): Period {
  const unit = timeUnitNamed(name);
  if (unit) return PERIODS[unit];
  throw new QuoinError(
    'invalid_parameter_value',
    `date_trunc has no unit ${quoteText(name)}. Use one of: ${Object.keys(PERIODS).join(', ')}.`,
  );
}

function startOfPeriod({ days, micros }: Moment, period: Period): Formula {
  const floorTo = (value: Formula, size: bigint): Formula => product(floorQuotient(value, size), constant(size));
  if (period === 'week') return daysToMicros(difference(days, daysSinceMonday(days)));
  if ('micros' in period) return floorTo(micros, period.micros);
  const sinceOrigin = difference(monthNumberOf(days), constant(period.origin));
  return daysToMicros(startOfMonth(sum(floorTo(sinceOrigin, period.months), constant(period.origin))));
}

/** The same outside a kernel, for a unit that varies by row or a local time. */
function truncateTimestamp(timestamp: bigint, period: Period): bigint {
  const { days } = splitTimestamp(timestamp);
  if (period === 'week') return BigInt(days - weekdayOf(days - 1)) * MICROS_PER_DAY;
  if ('micros' in period) return floorDivide(timestamp, period.micros) * period.micros;
  const { year, month } = civilFromDays(days);
  const start =
    floorDivide(BigInt(12 * year + month - 1) - period.origin, period.months) * period.months + period.origin;
  const startYear = Number(floorDivide(start, 12n));
  return BigInt(daysFromCivil(startYear, Number(start) - 12 * startYear + 1, 1)) * MICROS_PER_DAY;
}

/** An infinity stays as it is, once `check` has found no fault in the other arguments. */
function truncation(finite: Implementation, check: (...texts: string[]) => unknown): Implementation {
  const { specialize, host } = withInfinities(staysInfinite, finite);
  return {
    specialize,
    host: (args, types, result) => {
      if (infinitySignOf(args[1], types[1]) !== 0) check(...args.filter((arg) => typeof arg === 'string'));
      return required(host, 'a host function')(args, types, result);
    },
  };
}

const truncate: Implementation = {
  specialize: (domains, result) => {
    const unit = typeof domains[0].constant === 'string' ? timeUnitNamed(domains[0].constant) : undefined;
    return unit ? inlineFormula(within(result, startOfPeriod(momentArgument(domains, 1), PERIODS[unit]))) : HOSTED;
  },
  host: hostOf((unit: string, timestamp: bigint) => truncateTimestamp(timestamp, periodNamed(unit))),
};

function truncateInZone(unit: string, instant: bigint, zoneName: string): bigint {
  const [period, zone] = [periodNamed(unit), calendarZoneNamed(zoneName)];
  const local = toLocalTime(instant, zone);
  const start = truncateTimestamp(local, period);
  // Within a day the offset stays, so that the two hours of a night when clocks go back stay apart.
  const keepsOffset = period !== 'week' && 'micros' in period && period.micros < MICROS_PER_DAY;
  return keepsOffset ? instant - (local - start) : fromLocalTime(start, zone);
}

function periodOfInterval(unit: string): Exclude<Period, 'week'> {
  const period = periodNamed(unit);
  if (period !== 'week') return period;
  throw new QuoinError(
    'unsupported_value',
    'An interval cannot be truncated to weeks, since months hold no whole number of them.',
  );
}

function truncateInterval(unit: string, { months, days, micros }: Interval): Interval {
  const period = periodOfInterval(unit);
  if ('months' in period) return { months: months - (months % Number(period.months)), days: 0, micros: 0n };
  return { months, days, micros: period.micros === MICROS_PER_DAY ? 0n : micros - (micros % period.micros) };
}

const BAD_STRIDE = fault(
  'datetime_field_overflow',
  'The stride of date_bin must be above zero, and without months or years.',
);

const infiniteBin: InfinityRule = ([, timestamp], result) =>
  timestamp === 0
    ? new QuoinError('datetime_field_overflow', 'The stride and the origin of date_bin must be finite.')
    : staysInfinite([timestamp], result);

function intoStride(sinceOrigin: Formula, stride: Formula): Formula {
  return narrowStep({ min: 0n, max: stride.range.max - 1n }, [sinceOrigin, stride], (f, offset, size) => {
    const rest = f.let(offset.rem(size));
    return rest.add(size.and(rest.shr(63)));
  });
}

const bin: Implementation = {
  specialize: (domains, result) => {
    const { months, days, micros } = intervalArgument(domains, 0);
    const length = sum(sum(daysToMicros(days), micros), limitedTo(rangeOver(0n), BAD_STRIDE, months));
    const stride = limitedTo({ min: 1n, max: INT64.max }, BAD_STRIDE, length);
    const timestamp = argument(domains, 1);
    const sinceOrigin = microsSince(argument(domains, 2), timestamp);
    return inlineFormula(within(result, difference(timestamp, intoStride(sinceOrigin, stride))));
  },
};

/** `(months, timestamp, origin)`: the start of a stride of months, which are counted from the origin's month. */
const monthBin: Implementation = {
  specialize: (domains, result) => {
    const stride = limitedTo({ min: 1n, max: INT32.max }, BAD_STRIDE, argument(domains, 0));
    const [month, origin] = [1, 2].map((index) => monthNumberOf(momentArgument(domains, index).days));
    const start = difference(month, intoStride(difference(month, origin), stride));
    return inlineFormula(within(result, daysToMicros(startOfMonth(start))));
  },
};

/** What `time_bucket` calls for a width of months. */
export const MONTH_BINS: readonly ScalarFunction[] = [TIMESTAMP, TIMESTAMPTZ].map((type) =>
  scalar('month_bin', ['integer', type.kind, type.kind], type, withInfinities(infiniteBin, monthBin)),
);

export const TRUNCATION: readonly ScalarFunction[] = [
  ...[TIMESTAMP, TIMESTAMPTZ].flatMap((type) => [
    scalar('date_trunc', ['text', type.kind], type, truncation(truncate, periodNamed)),
    scalar('date_bin', ['interval', type.kind, type.kind], type, withInfinities(infiniteBin, bin)),
  ]),
  scalar(
    'date_trunc',
    ['text', 'timestamptz', 'text'],
    TIMESTAMPTZ,
    truncation(hosted(truncateInZone), (unit, zone) => [periodNamed(unit), calendarZoneNamed(zone)]),
  ),
  scalar('date_trunc', ['text', 'interval'], INTERVAL, truncation(hosted(truncateInterval), periodOfInterval)),
];
