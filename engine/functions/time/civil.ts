import { civilFromDays, DAYS_FROM_MARCH_0000, DAYS_PER_ERA, daysFromCivil } from '../../../core/types/calendar.ts';
import { type Civil, civilOf, DAYS_IN_4_YEARS } from '../../../core/types/civil-fields.ts';
import type { Range } from '../../../core/types/value.ts';
import type { FunctionBuilder, Label } from '../../../wasm/function-builder.ts';
import type { I64 } from '../../../wasm/scalars.ts';
import { constant, type Formula, narrowStep, product, sum } from '../formula.ts';

// Generated code that converts between days since 1970 and years, months and days.

function civilField(days: Formula, field: keyof Civil, range: Range): Formula {
  return narrowStep(range, [days], (f, value) => civilOf(f, value, days.range)[field].toI64());
}

export function yearOf(days: Formula): Formula {
  const yearAt = (end: bigint): bigint => BigInt(civilFromDays(Number(end)).year);
  return civilField(days, 'year', { min: yearAt(days.range.min), max: yearAt(days.range.max) });
}

export const monthOf = (days: Formula): Formula => civilField(days, 'month', { min: 1n, max: 12n });
export const dayOf = (days: Formula): Formula => civilField(days, 'day', { min: 1n, max: 31n });

/** Months since January of year 0. */
export function monthNumberOf(days: Formula): Formula {
  const numberAt = (end: bigint): bigint => {
    const { year, month } = civilFromDays(Number(end));
    return BigInt(12 * year + month - 1);
  };
  return narrowStep({ min: numberAt(days.range.min), max: numberAt(days.range.max) }, [days], (f, value) => {
    const { year, month } = civilOf(f, value, days.range);
    return year.mul(12).add(month).sub(1).toI64();
  });
}

/** Added to make a month number positive, even after an interval's 2^31 months are taken from it. */
const ERAS_OF_MONTHS = 500_000;

/** The first day of a month, given by its month number. */
function firstDayOfMonth(f: FunctionBuilder, monthNumber: I64): I64 {
  const sinceMarch = f.let(monthNumber.add(ERAS_OF_MONTHS * 4800 - 2));
  const year = f.let(sinceMarch.divU(12));
  const century = f.let(year.divU(100));
  const daysBeforeYear = year.mul(DAYS_IN_4_YEARS).shrU(2).sub(century).add(century.shrU(2));
  const daysBeforeMonth = sinceMarch.sub(year.mul(12)).mul(979).add(18).shrU(5);
  return daysBeforeYear.add(daysBeforeMonth).sub(ERAS_OF_MONTHS * DAYS_PER_ERA + DAYS_FROM_MARCH_0000);
}

/** Days since 1970. Jumps away unless the fields make a date in the years 1 to 9999. */
export function daysOfRealDate(f: FunctionBuilder, year: I64, month: I64, day: I64, otherwise: Label): I64 {
  const nextMonth = f.let(year.mul(12).add(month));
  const days = f.let(firstDayOfMonth(f, nextMonth.sub(1)).add(day).sub(1));
  const isPastMonth = days.ge(firstDayOfMonth(f, nextMonth));
  f.jumpIf(year.sub(1).geU(9999).or(month.sub(1).geU(12)).or(day.lt(1)).or(isPastMonth), otherwise);
  return days;
}

export function startOfMonth(monthNumber: Formula): Formula {
  const dayAt = (end: bigint): bigint => {
    const year = Math.floor(Number(end) / 12);
    return BigInt(daysFromCivil(year, Number(end) - 12 * year + 1, 1));
  };
  const { min, max } = monthNumber.range;
  return narrowStep({ min: dayAt(min), max: dayAt(max) }, [monthNumber], firstDayOfMonth);
}

export const startOfYear = (year: Formula): Formula => startOfMonth(product(year, constant(12)));

/** The same day of another month, or that month's last day if it is shorter. */
export function addMonths(days: Formula, months: Formula): Formula {
  if (months.range.min === 0n && months.range.max === 0n) return days;
  const target = sum(monthNumberOf(days), months);
  const { min, max } = startOfMonth(target).range;
  return narrowStep({ min, max: max + 30n }, [target, dayOf(days)], (f, monthNumber, day) => {
    const sameDay = f.let(firstDayOfMonth(f, monthNumber).add(day));
    const nextMonth = f.let(firstDayOfMonth(f, monthNumber.add(1)));
    return sameDay.lt(nextMonth).select(sameDay, nextMonth).sub(1);
  });
}
