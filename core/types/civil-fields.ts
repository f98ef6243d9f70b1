import type { FunctionBuilder } from '../../wasm/function-builder.ts';
import { type I32, type I64, i32 } from '../../wasm/scalars.ts';
import { DAYS_FROM_MARCH_0000, DAYS_PER_ERA, daysFromCivil } from './calendar.ts';
import { type Range, rangeContains } from './value.ts';

// The calendar without branches or tables, after Neri and Schneider's "Euclidean affine functions" (2022).
// The compiler turns each division by a constant into a multiplication, and drops the fields that nothing reads.

export interface Civil {
  readonly year: I32;
  readonly month: I32;
  readonly day: I32;
}

export const DAYS_IN_4_YEARS = 1461;
/** Added to make every date's day number positive. */
const ERAS_BEFORE_YEAR_0 = 13;
/** Within these dates every fourth year is a leap year, which saves a step. */
const REGULAR_DAYS: Range = { min: BigInt(daysFromCivil(1901, 1, 1)), max: BigInt(daysFromCivil(2099, 12, 31)) };

/** Splits days since 1970, which lie in the given range. */
export function civilOf(f: FunctionBuilder, days: I64, range: Range): Civil {
  const quarterDaysSince = (origin: number): I32 => f.let(days.toI32().sub(origin).shl(2).or(3));
  const isRegular = rangeContains(REGULAR_DAYS, range);
  let centuryYear = i32(1900);
  let ofCentury = quarterDaysSince(
    isRegular ? daysFromCivil(1900, 3, 1) : -DAYS_FROM_MARCH_0000 - ERAS_BEFORE_YEAR_0 * DAYS_PER_ERA,
  );
  if (!isRegular) {
    const century = f.let(ofCentury.divU(DAYS_PER_ERA));
    centuryYear = century.sub(4 * ERAS_BEFORE_YEAR_0).mul(100);
    ofCentury = f.let(ofCentury.sub(century.mul(DAYS_PER_ERA)).or(3));
  }
  const yearOfCentury = f.let(ofCentury.divU(DAYS_IN_4_YEARS));
  const sinceMarch = f.let(ofCentury.sub(yearOfCentury.mul(DAYS_IN_4_YEARS)).shrU(2));
  // The month, from 3 to 14, in the high half and a multiple of the day in the low half.
  const monthAndDay = f.let(sinceMarch.mul(2141).add(197_913));
  const isNextYear = f.let(sinceMarch.geU(306));
  return {
    year: isRegular
      ? quarterDaysSince(Number(REGULAR_DAYS.min)).divU(DAYS_IN_4_YEARS).add(1901)
      : centuryYear.add(yearOfCentury).add(isNextYear),
    month: monthAndDay.shrU(16).sub(isNextYear.mul(12)),
    day: monthAndDay.and(0xffff).divU(2141).add(1),
  };
}
