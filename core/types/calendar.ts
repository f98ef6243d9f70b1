import { MICROS_PER_DAY } from './value.ts';

// The Gregorian calendar, counted in days since 1970.

/** A day of the proleptic Gregorian calendar. Year 0 is 1 BC, and months and days count from 1. */
export interface CivilDate {
  readonly year: number;
  readonly month: number;
  readonly day: number;
}

export const MICROS_PER_SECOND = 1_000_000n;
export const MICROS_PER_MINUTE = 60_000_000n;
export const MICROS_PER_HOUR = 3_600_000_000n;

export const MONTH_NAMES: readonly string[] =
  'January February March April May June July August September October November December'.split(' ');
export const WEEKDAY_NAMES: readonly string[] = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday'.split(' ');

/** The calendar repeats every 400 years. */
export const DAYS_PER_ERA = 146_097;
/** Years are counted from March, which puts a leap day last. This many days run from 0000-03-01 to 1970-01-01. */
export const DAYS_FROM_MARCH_0000 = 719_468;
export const JULIAN_DAY_OF_1970 = 2_440_588;

export function daysInMonth(year: number, month: number): number {
  if (month !== 2) return 30 + ((month + (month >> 3)) & 1);
  return year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0) ? 29 : 28;
}

export function isRealDate(year: number, month: number, day: number): boolean {
  return month >= 1 && month <= 12 && day >= 1 && day <= daysInMonth(year, month);
}

/** Days since 1970-01-01. */
export function daysFromCivil(year: number, month: number, day: number): number {
  const marchYear = month <= 2 ? year - 1 : year;
  const leapDays = Math.floor(marchYear / 4) - Math.floor(marchYear / 100) + Math.floor(marchYear / 400);
  const daysBeforeMonth = Math.floor((153 * ((month + 9) % 12) + 2) / 5);
  return 365 * marchYear + leapDays + daysBeforeMonth + day - 1 - DAYS_FROM_MARCH_0000;
}

export function civilFromDays(days: number): CivilDate {
  const quarterDays = 4 * (days + DAYS_FROM_MARCH_0000) + 3;
  const century = Math.floor(quarterDays / DAYS_PER_ERA);
  const quarterDaysOfCentury = (quarterDays - century * DAYS_PER_ERA) | 3;
  const dayOfYear = (quarterDaysOfCentury % 1461) >> 2;
  const marchMonth = Math.floor((5 * dayOfYear + 2) / 153);
  return {
    year: 100 * century + Math.floor(quarterDaysOfCentury / 1461) + (marchMonth >= 10 ? 1 : 0),
    month: ((marchMonth + 2) % 12) + 1,
    day: dayOfYear - Math.floor((153 * marchMonth + 2) / 5) + 1,
  };
}

/** 0 is Sunday. */
export function weekdayOf(days: number): number {
  return (((days + 4) % 7) + 7) % 7;
}

/** An ISO week belongs to the year of its Thursday. */
export function isoWeekOf(days: number): { year: number; week: number } {
  const thursday = days - weekdayOf(days - 1) + 3;
  const { year } = civilFromDays(thursday);
  return { year, week: Math.floor((thursday - daysFromCivil(year, 1, 1)) / 7) + 1 };
}

/** For a positive divisor. */
export function floorDivide(value: bigint, divisor: bigint): bigint {
  return value / divisor - (value % divisor < 0n ? 1n : 0n);
}

export function splitTimestamp(timestamp: bigint): { days: number; time: bigint } {
  const days = floorDivide(timestamp, MICROS_PER_DAY);
  return { days: Number(days), time: timestamp - days * MICROS_PER_DAY };
}

/** Splits a length of time. Each part has the sign of the whole. */
export function clockOf(micros: bigint): { hour: number; minute: number; second: number; micro: number } {
  const rest = Number(micros % MICROS_PER_HOUR);
  return {
    hour: Number(micros / MICROS_PER_HOUR),
    minute: Math.trunc(rest / 60_000_000),
    second: Math.trunc(rest / 1_000_000) % 60,
    micro: rest % 1_000_000,
  };
}

/** Rounds as C's `rint` does, which PostgreSQL uses wherever a float becomes a whole number. */
export function roundHalfEven(value: number): number {
  const rounded = Math.round(value);
  return rounded - value === 0.5 && rounded % 2 !== 0 ? rounded - 1 : rounded;
}
