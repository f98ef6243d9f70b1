import { QuoinError } from '../../../core/errors.ts';
import { MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND } from '../../../core/types/calendar.ts';
import { BIGINT, type SqlType, typeName } from '../../../core/types/sql-type.ts';
import { type TimeUnit, timeUnitNamed } from '../../../core/types/time-unit.ts';
import { quoteText } from '../../../core/types/value-errors.ts';
import type { Expr } from '../../../planner/logical/expr.ts';
import { HOSTED, scalar } from '../define.ts';
import type { Implementation, ScalarFunction } from '../definition.ts';
import { difference, type Formula, floorQuotient, inlineFormula, quotient, within } from '../formula.ts';
import { monthNumberOf, yearOf } from './civil.ts';
import { thursdayOf } from './extract.ts';
import { withInfinities } from './infinities.ts';
import { type Moment, momentArgument } from './parts.ts';

// DuckDB's `date_diff`: how many starts of a unit lie between two times.

type Difference = (start: Moment, end: Moment) => Formula;

const counting =
  (numberOf: (moment: Moment) => Formula): Difference =>
  (start, end) =>
    difference(numberOf(end), numberOf(start));
const ofMicros = (size: bigint): Difference => counting(({ micros }) => floorQuotient(micros, size));
const ofYears = (size: number): Difference => counting(({ days }) => quotient(yearOf(days), size));
const inDays = counting(({ days }) => days);

const CLOCK_UNITS = {
  microsecond: counting(({ micros }) => micros),
  millisecond: ofMicros(1000n),
  second: ofMicros(MICROS_PER_SECOND),
  minute: ofMicros(MICROS_PER_MINUTE),
  hour: ofMicros(MICROS_PER_HOUR),
} as const;

const UNITS: Readonly<Record<TimeUnit | 'isoyear', Difference>> = {
  ...CLOCK_UNITS,
  day: inDays,
  // Whole weeks, on whichever day they start.
  week: (start, end) => quotient(inDays(start, end), 7),
  month: counting(({ days }) => monthNumberOf(days)),
  quarter: counting(({ days }) => floorQuotient(monthNumberOf(days), 3)),
  year: counting(({ days }) => yearOf(days)),
  isoyear: counting(({ days }) => yearOf(thursdayOf(days))),
  decade: ofYears(10),
  century: ofYears(100),
  millennium: ofYears(1000),
};

function differenceIn(written: string, type: SqlType): Difference {
  const units: Readonly<Record<string, Difference>> = type.kind === 'time' ? CLOCK_UNITS : UNITS;
  const unit = timeUnitNamed(written.replace(/^quarters$/i, 'qtr')) ?? written.toLowerCase();
  if (Object.hasOwn(units, unit)) return units[unit];
  throw new QuoinError(
    'invalid_parameter_value',
    `date_diff of a ${typeName(type)} has no unit ${quoteText(written)}. Use one of: ${Object.keys(units).join(', ')}.`,
  );
}

function checkedType([unit, { type }]: readonly Expr[]): SqlType {
  if (unit.kind !== 'literal') throw new QuoinError('UNSUPPORTED', 'The unit of date_diff must be a constant.');
  if (unit.value !== null) differenceIn(String(unit.value), type);
  return BIGINT;
}

const finiteDifference: Implementation = {
  specialize: (domains) => {
    const [{ constant: unit }, { type }] = domains;
    if (unit === undefined) return HOSTED;
    const count = differenceIn(String(unit), type)(momentArgument(domains, 1), momentArgument(domains, 2));
    return inlineFormula(within(BIGINT, count));
  },
};

export const DATE_DIFF: readonly ScalarFunction[] = (['date', 'timestamp', 'timestamptz', 'time'] as const).map(
  (kind) =>
    scalar(
      'date_diff',
      ['text', kind, kind],
      checkedType,
      withInfinities(() => null, finiteDifference),
      { makesNulls: true },
    ),
);
