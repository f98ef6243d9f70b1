import { QuoinError } from '../../../core/errors.ts';
import {
  civilFromDays,
  daysFromCivil,
  daysInMonth,
  isRealDate,
  MICROS_PER_HOUR,
  MICROS_PER_MINUTE,
  roundHalfEven,
  splitTimestamp,
} from '../../../core/types/calendar.ts';
import { INFINITE_TIMESTAMP } from '../../../core/types/infinity.ts';
import { checkedInterval } from '../../../core/types/parse-interval.ts';
import { BOOLEAN, DATE, INTERVAL, TIME, TIMESTAMP, TIMESTAMPTZ, type TypeKind } from '../../../core/types/sql-type.ts';
import { fromLocalTime, isoOffsetZone, timeZoneNamed } from '../../../core/types/time-zone.ts';
import { finiteRangeOf, type Interval, MICROS_PER_DAY } from '../../../core/types/value.ts';
import { outOfRange, overflowOf, quoteText } from '../../../core/types/value-errors.ts';
import { i32, i64 } from '../../../wasm/scalars.ts';
import { boolDatum, INT64, intDatum } from '../../values/datum.ts';
import { always, floatOf, guarded, harmless, hosted, hostOf, intOf, NEVER_FAILS, orHost, scalar } from '../define.ts';
import type { Implementation, ScalarFunction } from '../definition.ts';
import { daysOfRealDate } from './civil.ts';
import { infiniteDifference, staysInfinite, withInfinities } from './infinities.ts';

// Makes dates, times and intervals from their fields, or from each other.

function toMicros(seconds: number): bigint {
  if (!Number.isFinite(seconds * 1e6)) throw outOfRange(INTERVAL);
  return BigInt(roundHalfEven(seconds * 1e6));
}

/** A negative year is BC. */
function makeDate(year: bigint, month: bigint, day: bigint): bigint {
  const fields = [Number(year < 0n ? year + 1n : year), Number(month), Number(day)] as const;
  if (year === 0n || !isRealDate(...fields))
    throw new QuoinError('datetime_field_overflow', `There is no date ${year}-${month}-${day}.`);
  return BigInt(daysFromCivil(...fields));
}

const makeDateInline: Implementation = always(
  guarded(
    (emitter, args) =>
      orHost(emitter, args, 'int', (giveUp) => {
        const [year, month, day] = args.map(intOf);
        return intDatum(daysOfRealDate(emitter.f, year, month, day, giveUp));
      }),
    finiteRangeOf(DATE),
  ),
  hostOf(makeDate),
);

function makeTime(hour: bigint, minute: bigint, second: number): bigint {
  const isValid = hour >= 0n && minute >= 0n && minute < 60n && second >= 0 && second <= 60;
  const time = isValid ? hour * MICROS_PER_HOUR + minute * MICROS_PER_MINUTE + toMicros(second) : undefined;
  if (time !== undefined && time <= MICROS_PER_DAY) return time;
  throw new QuoinError('datetime_field_overflow', `There is no time ${hour}:${minute}:${second}.`);
}

function makeTimestamp(
  year: bigint,
  month: bigint,
  day: bigint,
  hour: bigint,
  minute: bigint,
  second: number,
  zone = 'UTC',
): bigint {
  const local = makeDate(year, month, day) * MICROS_PER_DAY + makeTime(hour, minute, second);
  // Here a bare offset counts east, as in ISO 8601, and is never read as a POSIX zone.
  const offset = isoOffsetZone(zone);
  if (!offset && /^(?:\d|[+-][\d:]+$)/.test(zone)) {
    throw new QuoinError(
      'invalid_parameter_value',
      `${quoteText(zone)} is not an offset from UTC. Write it like '+05:30'.`,
    );
  }
  return fromLocalTime(local, offset ?? timeZoneNamed(zone));
}

function makeInterval(years = 0n, months = 0n, weeks = 0n, days = 0n, hours = 0n, minutes = 0n, seconds = 0): Interval {
  const micros = hours * MICROS_PER_HOUR + minutes * MICROS_PER_MINUTE + toMicros(seconds);
  return checkedInterval(Number(12n * years + months), Number(7n * weeks + days), micros);
}

const SECONDS_TO_2000 = 946_684_800;

/** PostgreSQL counts from 2000, and rounds there. */
const fromEpoch: Implementation = always(
  guarded((emitter, [seconds]) => {
    const { min, max } = finiteRangeOf(TIMESTAMPTZ) ?? INT64;
    const value = floatOf(seconds);
    const fits = emitter.f.let(value.ge(Number(min / 1_000_000n)).and(value.lt(Number(max / 1_000_000n))));
    emitter.failIf(fits.isZero().and(value.abs().ne(Infinity)), overflowOf(TIMESTAMPTZ));
    const since2000 = value.sub(SECONDS_TO_2000).mul(1e6).nearest().toI64();
    const infinity = value.lt(0).select(i64(-INFINITE_TIMESTAMP), i64(INFINITE_TIMESTAMP));
    return intDatum(fits.select(since2000.add(SECONDS_TO_2000 * 1e6), infinity));
  }),
);

/** Subtracts field by field, and borrows days from the earlier date's month. */
function age(later: bigint, earlier: bigint): Interval {
  if (later < earlier) {
    const { months, days, micros } = age(earlier, later);
    return checkedInterval(-months, -days, -micros);
  }
  const [end, start] = [splitTimestamp(later), splitTimestamp(earlier)];
  const [to, from] = [civilFromDays(end.days), civilFromDays(start.days)];
  const borrowsDay = end.time < start.time;
  const days = to.day - from.day - (borrowsDay ? 1 : 0);
  return {
    months: 12 * (to.year - from.year) + to.month - from.month - (days < 0 ? 1 : 0),
    days: days < 0 ? days + daysInMonth(from.year, from.month) : days,
    micros: end.time - start.time + (borrowsDay ? MICROS_PER_DAY : 0n),
  };
}

function justifyHours({ months, days, micros }: Interval): Interval {
  const total = BigInt(days) * MICROS_PER_DAY + micros;
  return checkedInterval(months, Number(total / MICROS_PER_DAY), total % MICROS_PER_DAY);
}

function justifyDays({ months, days, micros }: Interval): Interval {
  const total = 30 * months + days;
  return checkedInterval(Math.trunc(total / 30), total % 30, micros);
}

function justifyInterval({ months, days, micros }: Interval): Interval {
  const total = BigInt(30 * months + days) * MICROS_PER_DAY + micros;
  const wholeDays = total / MICROS_PER_DAY;
  return checkedInterval(Number(wholeDays / 30n), Number(wholeDays % 30n), total % MICROS_PER_DAY);
}

/** Whether two half-open periods share a moment. With an end unknown, it is true if the other end proves it. */
function overlaps(...ends: (bigint | null)[]): boolean | null {
  const ordered = (a: bigint | null, b: bigint | null): (bigint | null)[] =>
    a === null || (b !== null && b < a) ? [b, a] : [a, b];
  const [[start1, end1], [start2, end2]] = [ordered(ends[0], ends[1]), ordered(ends[2], ends[3])];
  if (start1 === null || start2 === null) return null;
  if (start1 === start2) return end1 === null || end2 === null ? null : true;
  const [earlierEnd, laterStart, laterEnd] = start1 < start2 ? [end1, start2, end2] : [end2, start1, end1];
  if (earlierEnd === null) return null;
  return laterStart < earlierEnd ? true : laterEnd === null ? null : false;
}

const DATE_FIELDS: readonly TypeKind[] = ['integer', 'integer', 'integer'];
const TIME_FIELDS: readonly TypeKind[] = ['integer', 'integer', 'double'];
const INTERVAL_FIELDS: readonly TypeKind[] = [...DATE_FIELDS, 'integer', ...TIME_FIELDS];

export const CONSTRUCTION: readonly ScalarFunction[] = [
  scalar('make_date', DATE_FIELDS, DATE, makeDateInline),
  scalar('make_time', TIME_FIELDS, TIME, hosted(makeTime)),
  scalar('make_timestamp', [...DATE_FIELDS, ...TIME_FIELDS], TIMESTAMP, hosted(makeTimestamp)),
  scalar('make_timestamptz', [...DATE_FIELDS, ...TIME_FIELDS], TIMESTAMPTZ, hosted(makeTimestamp)),
  scalar('make_timestamptz', [...DATE_FIELDS, ...TIME_FIELDS, 'text'], TIMESTAMPTZ, hosted(makeTimestamp)),
  ...Array.from({ length: INTERVAL_FIELDS.length + 1 }, (_, count) =>
    scalar('make_interval', INTERVAL_FIELDS.slice(0, count), INTERVAL, hosted(makeInterval)),
  ),
  scalar('to_timestamp', ['double'], TIMESTAMPTZ, fromEpoch),
  scalar('age', ['timestamp', 'timestamp'], INTERVAL, withInfinities(infiniteDifference, hosted(age))),
  scalar('age', ['timestamptz', 'timestamptz'], INTERVAL, withInfinities(infiniteDifference, hosted(age))),
  scalar(
    'clock_timestamp',
    [],
    TIMESTAMPTZ,
    hosted(() => BigInt(Date.now()) * 1000n),
    { volatile: true },
  ),
  ...(['timestamptz', 'timestamp', 'time'] as const).map((kind) =>
    scalar('overlaps', [kind, kind, kind, kind], BOOLEAN, hosted(overlaps), {
      strict: false,
      makesNulls: true,
      canFail: false,
    }),
  ),
  ...(['date', 'timestamp', 'timestamptz', 'interval'] as const).map((kind) =>
    scalar(
      'isfinite',
      [kind],
      BOOLEAN,
      withInfinities(() => false, always(harmless(() => boolDatum(i32(1))))),
      NEVER_FAILS,
    ),
  ),
  scalar('justify_hours', ['interval'], INTERVAL, withInfinities(staysInfinite, hosted(justifyHours))),
  scalar('justify_days', ['interval'], INTERVAL, withInfinities(staysInfinite, hosted(justifyDays))),
  scalar('justify_interval', ['interval'], INTERVAL, withInfinities(staysInfinite, hosted(justifyInterval))),
];
