import { QuoinError } from '../../../core/errors.ts';
import {
  JULIAN_DAY_OF_1970,
  MICROS_PER_HOUR,
  MICROS_PER_MINUTE,
  MICROS_PER_SECOND,
} from '../../../core/types/calendar.ts';
import { DOUBLE, decimal, type SqlType, scaleOf, typeName } from '../../../core/types/sql-type.ts';
import { timeUnitNamed } from '../../../core/types/time-unit.ts';
import { MICROS_PER_DAY, type Range } from '../../../core/types/value.ts';
import { quoteText } from '../../../core/types/value-errors.ts';
import type { Expr } from '../../../planner/logical/expr.ts';
import { floatDatum } from '../../values/datum.ts';
import { HOSTED, harmless, NEVER_FAILS, scalar } from '../define.ts';
import type { ArgumentDomain, Implementation, ScalarFunction } from '../definition.ts';
import {
  argument,
  constant,
  difference,
  type Formula,
  floorQuotient,
  floorRemainder,
  inlineFormula,
  lowOf,
  narrowStep,
  product,
  quotient,
  remainder,
  sum,
} from '../formula.ts';
import { dayOf, monthOf, startOfYear, yearOf } from './civil.ts';
import { type InfinityRule, withInfinities } from './infinities.ts';
import { daysToMicros, type IntervalParts, intervalArgument, type Moment, momentArgument } from './parts.ts';

// `extract` and `date_part`.

type Fields<Source> = Readonly<Record<string, (source: Source) => Formula>>;

const plus = (value: Formula, amount: number): Formula => sum(value, constant(amount));
const knownWithin = (range: Range, value: Formula): Formula => ({ ...value, range });

/** 0 is Monday. */
export const daysSinceMonday = (days: Formula): Formula => floorRemainder(plus(days, 3), 7);
/** An ISO week belongs to the year of its Thursday. */
export const thursdayOf = (days: Formula): Formula => plus(difference(days, daysSinceMonday(days)), 3);
const daysSinceNewYear = (days: Formula): Formula =>
  knownWithin({ min: 0n, max: 365n }, difference(days, startOfYear(yearOf(days))));

/** There is no year, century or millennium 0: the one before 1 is -1. */
function skipZero(count: Formula): Formula {
  const { min, max } = count.range;
  if (min > 0n) return count;
  return narrowStep({ min: min - 1n, max }, [count], (_, value) => value.sub(value.le(0).toI64U()));
}

const periodOf = (days: Formula, years: number): Formula =>
  skipZero(floorQuotient(plus(yearOf(days), years - 1), years));

const CALENDAR_FIELDS: Fields<Moment> = {
  year: ({ days }) => skipZero(yearOf(days)),
  quarter: ({ days }) => quotient(plus(monthOf(days), 2), 3),
  month: ({ days }) => monthOf(days),
  day: ({ days }) => dayOf(days),
  dow: ({ days }) => floorRemainder(plus(days, 4), 7),
  isodow: ({ days }) => plus(daysSinceMonday(days), 1),
  doy: ({ days }) => plus(daysSinceNewYear(days), 1),
  week: ({ days }) => plus(quotient(daysSinceNewYear(thursdayOf(days)), 7), 1),
  isoyear: ({ days }) => skipZero(yearOf(thursdayOf(days))),
  decade: ({ days }) => floorQuotient(yearOf(days), 10),
  century: ({ days }) => periodOf(days, 100),
  millennium: ({ days }) => periodOf(days, 1000),
};

/** Seconds and milliseconds are microseconds too, since their types have a scale. */
const CLOCK_FIELDS: Fields<{ readonly time: Formula }> = {
  hour: ({ time }) => quotient(time, MICROS_PER_HOUR),
  minute: ({ time }) => remainder(quotient(time, MICROS_PER_MINUTE), 60),
  second: ({ time }) => remainder(time, MICROS_PER_MINUTE),
  millisecond: ({ time }) => remainder(time, MICROS_PER_MINUTE),
  microsecond: ({ time }) => remainder(time, MICROS_PER_MINUTE),
};

const DATE_FIELDS: Fields<Moment> = {
  ...CALENDAR_FIELDS,
  epoch: ({ days }) => product(days, constant(86_400)),
  julian: ({ days }) => plus(days, JULIAN_DAY_OF_1970),
};
export const TIMESTAMP_FIELDS: Fields<Moment> = { ...CALENDAR_FIELDS, ...CLOCK_FIELDS, epoch: ({ micros }) => micros };
const TIMESTAMPTZ_FIELDS: Fields<Moment> = {
  ...TIMESTAMP_FIELDS,
  timezone: () => constant(0),
  timezone_hour: () => constant(0),
  timezone_minute: () => constant(0),
};
const TIME_FIELDS: Fields<{ readonly time: Formula }> = { ...CLOCK_FIELDS, epoch: ({ time }) => time };

const MICROS_PER_YEAR = 31_557_600n * MICROS_PER_SECOND;

const INTERVAL_FIELDS: Fields<IntervalParts & { readonly time: Formula }> = {
  ...CLOCK_FIELDS,
  day: ({ days }) => days,
  week: ({ days }) => quotient(days, 7),
  month: ({ months }) => remainder(months, 12),
  quarter: ({ months }) =>
    narrowStep({ min: -4n, max: 4n }, [months], (_, count) => count.rem(12).div(3).add(count.shr(63).or(1))),
  year: ({ months }) => quotient(months, 12),
  decade: ({ months }) => quotient(months, 120),
  century: ({ months }) => quotient(months, 1200),
  millennium: ({ months }) => quotient(months, 12_000),
  epoch: ({ months, days, micros }) => {
    const inYears = product(quotient(months, 12), constant(MICROS_PER_YEAR));
    const inMonths = product(remainder(months, 12), constant(30n * MICROS_PER_DAY));
    return sum(sum(sum(micros, daysToMicros(days)), inMonths), inYears);
  },
};

const fieldName = (written: unknown): string => timeUnitNamed(String(written)) ?? String(written).toLowerCase();

function fieldType(field: string, source: SqlType): SqlType {
  if (field === 'second') return decimal(8, 6);
  if (field === 'millisecond') return decimal(8, 3);
  if (field === 'epoch') return source.kind === 'date' ? decimal(13, 0) : decimal(24, 6);
  return decimal(10, 0);
}

/**
 * The DOUBLE of a field, as counts to be divided by their units and added up. They are the terms that PostgreSQL adds,
 * in its order, so that the last digit is the same.
 */
function termsOf(field: string, value: Formula, domains: readonly ArgumentDomain[]): [Formula, number][] {
  const { type } = domains[1];
  const unit = 10 ** scaleOf(fieldType(field, type));
  if (field === 'second' || field === 'millisecond') {
    const wholeSeconds = product(quotient(value, MICROS_PER_SECOND), constant(1e6 / unit));
    return [
      [wholeSeconds, 1],
      [remainder(value, MICROS_PER_SECOND), unit],
    ];
  }
  if (field !== 'epoch' || type.kind !== 'interval') return [[value, unit]];
  const { months, days, micros } = intervalArgument(domains, 1);
  const inSeconds = (count: Formula, daysEach: number): [Formula, number] => [
    product(count, constant(daysEach * 86_400)),
    1,
  ];
  return [
    [micros, unit],
    inSeconds(quotient(months, 12), 365.25),
    inSeconds(remainder(months, 12), 30),
    inSeconds(days, 1),
  ];
}

/** The fields that grow without end. The others repeat, and so have no value at infinity. */
const GROWING = /^(?:year|isoyear|decade|century|millennium|julian|epoch)$/;

function fieldAtInfinity(field: string, source: SqlType): InfinityRule {
  const grows = GROWING.test(field) || (source.kind === 'interval' && (field === 'day' || field === 'hour'));
  return ([, sign], result) => {
    if (!grows) return null;
    if (result.kind === 'double') return sign * Infinity;
    const advice = 'Use date_part, or leave such rows out with isfinite.';
    return new QuoinError(
      'numeric_value_out_of_range',
      `The ${field} of an infinite ${typeName(source)} is not a DECIMAL. ${advice}`,
    );
  };
}

/** `extract` gives the field exactly, and `date_part` as a DOUBLE. */
function overloads<Source>(
  kind: 'date' | 'time' | 'timestamp' | 'timestamptz' | 'interval',
  fields: Fields<Source>,
  read: (domains: readonly ArgumentDomain[]) => Source,
  datePartFields: Fields<Source> = fields,
): ScalarFunction[] {
  const typeAmong = (known: Fields<Source>, [field, { type }]: readonly Expr[]): SqlType => {
    if (field.kind !== 'literal') throw new QuoinError('UNSUPPORTED', 'The field to extract must be a constant.');
    if (field.value === null || Object.hasOwn(known, fieldName(field.value)))
      return fieldType(fieldName(field.value), type);
    const choices = Object.keys(known).join(', ');
    throw new QuoinError(
      'invalid_parameter_value',
      `${typeName(type)} has no field ${quoteText(String(field.value))}. Use one of: ${choices}.`,
    );
  };
  const finiteField = (known: Fields<Source>, field: string): Implementation => ({
    specialize: (domains, result) => {
      const value = known[field](read(domains));
      if (result.kind !== 'double') return inlineFormula(value);
      const terms = termsOf(field, value, domains);
      return harmless((emitter, args) => {
        const doubles = terms.map(([count, unit]) => {
          const double = lowOf(count.emit(emitter, args)).toF64();
          return unit === 1 ? double : double.div(unit);
        });
        return floatDatum(doubles.reduce((a, b) => a.add(b)));
      });
    },
  });
  const implementation = (known: Fields<Source>): Implementation => ({
    specialize: (domains, result) => {
      const [{ constant: written }, { type }] = domains;
      if (written === undefined) return HOSTED;
      const field = fieldName(written);
      return withInfinities(fieldAtInfinity(field, type), finiteField(known, field)).specialize(domains, result);
    },
  });
  const asDouble = (args: readonly Expr[]): SqlType => {
    typeAmong(datePartFields, args);
    return DOUBLE;
  };
  return [
    scalar('extract', ['text', kind], (args) => typeAmong(fields, args), implementation(fields), { makesNulls: true }),
    scalar('date_part', ['text', kind], asDouble, implementation(datePartFields), { ...NEVER_FAILS, makesNulls: true }),
  ];
}

const moment = (domains: readonly ArgumentDomain[]): Moment => momentArgument(domains, 1);

export const EXTRACT: readonly ScalarFunction[] = [
  ...overloads('date', DATE_FIELDS, moment, { ...DATE_FIELDS, ...CLOCK_FIELDS }),
  ...overloads('timestamp', TIMESTAMP_FIELDS, moment),
  ...overloads('timestamptz', TIMESTAMPTZ_FIELDS, moment),
  ...overloads('time', TIME_FIELDS, (domains) => ({ time: argument(domains, 1) })),
  ...overloads('interval', INTERVAL_FIELDS, (domains) => {
    const parts = intervalArgument(domains, 1);
    return { ...parts, time: parts.micros };
  }),
];
