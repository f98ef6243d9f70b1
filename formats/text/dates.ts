import { daysFromCivil, isRealDate, MONTH_NAMES } from '../../core/types/calendar.ts';
import { microsOfFraction, SHORT_YEAR_PIVOT } from '../../core/types/datetime-fields.ts';
import type { DateOrder } from '../csv/options.ts';

// The spellings by which a file's column is known to hold dates or times, local ones among them. Where SQL reads a
// spelling too, `parseDatetime` defines its value.

export interface DateStyle {
  /** How to read three numbers whose first is not a four-digit year. Without it, they are not read. */
  readonly order?: DateOrder;
  /** Dates other than ISO 8601 ones are read. */
  readonly isLocal: boolean;
  /** Eight digits in a row are a date. */
  readonly isCompact?: boolean;
}

export interface Clock {
  /** Since midnight, as written. */
  readonly micros: number;
  /** Microseconds east of UTC. */
  readonly offset: number;
  readonly hasZone: boolean;
  readonly lostDigits: boolean;
}

export interface Moment {
  readonly days: number;
  readonly clock?: Clock;
  /** The mark between the numbers, if it took an order to tell the day from the month. */
  readonly orderedBy?: string;
  readonly hasShortYear: boolean;
}

/** Of `YYYY-MM-DD`. */
export const DATE_LENGTH = 10;
/** As PostgreSQL, DuckDB and Quoin write them. */
export const INFINITE_MOMENT = /^-?infinity$/;

const YEAR_FIRST = /^(\d{4})([-/.])(\d\d?)\2(\d\d?)(?!\d)/;
const YEAR_LAST = /^(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?!\d)/;
const DAY_AND_NAME = /^(\d\d?)\.?[ /-]([a-z]{3,9})\.?,?[ /-](\d{4}|\d\d)(?!\d)/i;
const NAME_AND_DAY = /^([a-z]{3,9})\.?[ -](\d\d?),?[ -](\d{4})(?!\d)/i;
const COMPACT = { ymd: /^(\d{4})()(\d\d)(\d\d)(?!\d)/, other: /^(\d\d)()(\d\d)(\d{4})(?!\d)/ };
const BEFORE_CLOCK = /^(?:T|,? +)/;
const CLOCK = /^(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?\s?([ap]m)? ?(?:(z|utc)|([+-])(\d\d)(?::?(\d\d))?)?$/i;
const MONTHS = new Map(
  MONTH_NAMES.flatMap((name, index) => [3, 4, 9].map((length) => [name.slice(0, length).toLowerCase(), index + 1])),
);

export function readClock(text: string): Clock | undefined {
  const match = CLOCK.exec(text);
  if (!match) return undefined;
  const [, hours, minutes, seconds = '0', fraction = '', meridiem, utc, sign, zoneHours = '0', zoneMinutes = '0'] =
    match;
  let hour = Number(hours);
  if (meridiem ? hour < 1 || hour > 12 : hour > 23) return undefined;
  if (Number(minutes) > 59 || Number(seconds) > 59 || Number(zoneHours) > 15 || Number(zoneMinutes) > 59)
    return undefined;
  if (meridiem) hour = (hour % 12) + (meridiem.toLowerCase() === 'pm' ? 12 : 0);
  const offset = (sign === '-' ? -1 : 1) * (Number(zoneHours) * 60 + Number(zoneMinutes));
  const wholeSeconds = (hour * 60 + Number(minutes)) * 60 + Number(seconds);
  return {
    micros: wholeSeconds * 1e6 + microsOfFraction(`.${fraction}`),
    offset: offset * 60e6,
    hasZone: utc !== undefined || sign !== undefined,
    lostDigits: /[1-9]/.test(fraction.slice(6)),
  };
}

/** Reads a date with an optional time of day. */
export function readMoment(text: string, style: DateStyle): Moment | undefined {
  const date = readDate(text, style);
  if (!date) return undefined;
  const hasShortYear = date.year.length <= 2;
  const year = Number(date.year) + (hasShortYear ? (Number(date.year) < SHORT_YEAR_PIVOT ? 2000 : 1900) : 0);
  const [month, day] = [Number(date.month), Number(date.day)];
  if (year === 0 || !isRealDate(year, month, day)) return undefined;
  const rest = text.slice(date.length);
  const clock = BEFORE_CLOCK.test(rest) ? readClock(rest.replace(BEFORE_CLOCK, '')) : undefined;
  if (rest !== '' && !clock) return undefined;
  return { days: daysFromCivil(year, month, day), clock, orderedBy: date.orderedBy, hasShortYear };
}

interface DateFields {
  readonly year: string;
  readonly month: string | number | undefined;
  readonly day: string;
  readonly length: number;
  readonly orderedBy?: string;
}

function readDate(text: string, { order, isLocal, isCompact }: DateStyle): DateFields | undefined {
  const iso = YEAR_FIRST.exec(text);
  if (iso && (isLocal || (iso[2] === '-' && iso[0].length === DATE_LENGTH)))
    return { year: iso[1], month: iso[3], day: iso[4], length: iso[0].length };
  if (!isLocal) return undefined;
  const numeric = YEAR_LAST.exec(text) ?? (isCompact ? COMPACT[order === 'ymd' ? order : 'other'].exec(text) : null);
  if (numeric && order) {
    const [{ length }, first, orderedBy, second, third] = numeric;
    // Without its leading zeros, 1.2.10 is a version.
    if (third.length === 2 && orderedBy !== '/' && length < 8) return undefined;
    const [year, month, day] = [...'ymd'].map((field) => [first, second, third][order.indexOf(field)]);
    return { year, month, day, length, orderedBy };
  }
  const monthOf = (name: string): number | undefined => MONTHS.get(name.toLowerCase());
  const dayFirst = DAY_AND_NAME.exec(text);
  if (dayFirst) return { year: dayFirst[3], month: monthOf(dayFirst[2]), day: dayFirst[1], length: dayFirst[0].length };
  const named = NAME_AND_DAY.exec(text);
  return named ? { year: named[3], month: monthOf(named[1]), day: named[2], length: named[0].length } : undefined;
}

export const FIRST_TABLED_YEAR = 1900;
/** The first day of each month of two centuries, which spares most dates the calendar's divisions. */
export const MONTH_STARTS = Int32Array.from({ length: 200 * 12 + 1 }, (_, month) =>
  daysFromCivil(FIRST_TABLED_YEAR + Math.floor(month / 12), (month % 12) + 1, 1),
);
