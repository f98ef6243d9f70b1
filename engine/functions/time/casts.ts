import type { SqlType } from '../../../core/types/sql-type.ts';
import { MICROS_PER_DAY } from '../../../core/types/value.ts';
import { IDENTITY } from '../define.ts';
import type { Implementation } from '../definition.ts';
import { argument, constant, floorRemainder, inlineFormula, remainder } from '../formula.ts';
import { refusesInfinity, staysInfinite, withInfinities } from './infinities.ts';
import { inlineInterval, intervalArgument, type Moment, momentArgument } from './parts.ts';

const TIME_TO_INTERVAL: Implementation = {
  specialize: (domains) => inlineInterval({ months: constant(0), days: constant(0), micros: argument(domains, 0) }),
};

const INTERVAL_TO_TIME: Implementation = withInfinities(refusesInfinity('An infinite interval is not a TIME.'), {
  specialize: (domains) =>
    inlineFormula(floorRemainder(remainder(intervalArgument(domains, 0).micros, MICROS_PER_DAY), MICROS_PER_DAY)),
});

const partOfMoment = (part: keyof Moment): Implementation => ({
  specialize: (domains) => inlineFormula(momentArgument(domains, 0)[part]),
});

/** A cast from one kind of date, time, timestamp or interval to another. */
export function betweenTimes(from: SqlType, to: SqlType): Implementation {
  if (from.kind === 'time') return TIME_TO_INTERVAL;
  if (from.kind === 'interval') return INTERVAL_TO_TIME;
  if (to.kind === 'time') return withInfinities(() => null, partOfMoment('time'));
  if (to.kind === 'date') return withInfinities(staysInfinite, partOfMoment('days'));
  return from.kind === 'date' ? withInfinities(staysInfinite, partOfMoment('micros')) : IDENTITY;
}
