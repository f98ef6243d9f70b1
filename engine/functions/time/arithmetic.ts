import { errorOf } from '../../../core/errors.ts';
import { roundHalfEven } from '../../../core/types/calendar.ts';
import { infiniteInterval, infinitySignOf } from '../../../core/types/infinity.ts';
import { DIVISION_BY_ZERO } from '../../../core/types/numeric.ts';
import { checkedInterval } from '../../../core/types/parse-interval.ts';
import { DATE, INTEGER, INTERVAL, TIME, TIMESTAMP, TIMESTAMPTZ } from '../../../core/types/sql-type.ts';
import { type Interval, MICROS_PER_DAY } from '../../../core/types/value.ts';
import { outOfRange } from '../../../core/types/value-errors.ts';
import type { F64, I32 } from '../../../wasm/scalars.ts';
import { asForm, wideDatum } from '../../values/datum.ts';
import { always, floatOf, guarded, hosted, hostOf, NEVER_FAILS, orHost, scalar } from '../define.ts';
import type { ArgumentDomain, Implementation, ScalarFunction } from '../definition.ts';
import {
  argument,
  byFormula,
  constant,
  difference,
  type Formula,
  floorRemainder,
  inlineFormula,
  negated,
  quotient,
  remainder,
  sum,
  within,
} from '../formula.ts';
import { addMonths } from './civil.ts';
import {
  type InfinityRule,
  infiniteDifference,
  infiniteSum,
  isInfinite,
  oppositeInfinity,
  refusesInfinity,
  staysInfinite,
  withInfinities,
} from './infinities.ts';
import {
  daysToMicros,
  type IntervalParts,
  inlineInterval,
  intervalArgument,
  microsSince,
  momentArgument,
} from './parts.ts';

// Adding and subtracting dates, times and intervals.

type Direction = (value: Formula) => Formula;
const forward: Direction = (value) => value;

function signedInterval(domains: readonly ArgumentDomain[], index: number, direction: Direction): IntervalParts {
  const { months, days, micros } = intervalArgument(domains, index);
  return { months: direction(months), days: direction(days), micros: direction(micros) };
}

/** Adds the months first, then the days, then the time. */
function moveMoment(direction: Direction, rule: InfinityRule): Implementation {
  return withInfinities(rule, {
    specialize: (domains, result) => {
      const start = momentArgument(domains, 0);
      const { months, days, micros } = signedInterval(domains, 1, direction);
      const moved = addMonths(start.days, months);
      const base = moved === start.days ? start.micros : sum(daysToMicros(moved), start.time);
      return inlineFormula(within(result, sum(sum(base, daysToMicros(days)), micros)));
    },
  });
}

const LATER: Implementation = moveMoment(forward, infiniteSum);
const EARLIER: Implementation = moveMoment(negated, infiniteDifference);

/** A time of day wraps around midnight. */
function moveTime(direction: Direction): Implementation {
  return withInfinities(refusesInfinity('An infinite interval cannot move a TIME.'), {
    specialize: (domains) => {
      const change = direction(remainder(intervalArgument(domains, 1).micros, MICROS_PER_DAY));
      return inlineFormula(floorRemainder(sum(argument(domains, 0), change), MICROS_PER_DAY));
    },
  });
}

function combineIntervals(combine: (a: Formula, b: Formula) => Formula, rule: InfinityRule): Implementation {
  return withInfinities(rule, {
    specialize: (domains) => {
      const [a, b] = [intervalArgument(domains, 0), intervalArgument(domains, 1)];
      return inlineInterval({
        months: combine(a.months, b.months),
        days: combine(a.days, b.days),
        micros: combine(a.micros, b.micros),
      });
    },
  });
}

const negateInterval: Implementation = withInfinities(oppositeInfinity, {
  specialize: (domains) => inlineInterval(signedInterval(domains, 0, negated)),
});

function elapsed(countsDays: boolean): Implementation {
  return withInfinities(infiniteDifference, {
    specialize: (domains) => {
      const micros = microsSince(argument(domains, 1), argument(domains, 0));
      return inlineInterval({
        months: constant(0),
        days: countsDays ? quotient(micros, MICROS_PER_DAY) : constant(0),
        micros: countsDays ? remainder(micros, MICROS_PER_DAY) : micros,
      });
    },
  });
}

const SECONDS_PER_DAY = 86_400;
const toMicrosecond = (value: number): number => roundHalfEven(value * 1e6) / 1e6;

/** Scales each field. A fraction of a month becomes days, at 30 a month, and a fraction of a day becomes time. */
function scaleInterval(interval: Interval, scale: (field: number) => number): Interval {
  // Zero times an infinite factor is NaN.
  if (infinitySignOf(interval, INTERVAL) !== 0 || Number.isNaN(scale(0))) return scaleInfinitely(interval, scale);
  const [months, days] = [scale(interval.months), scale(interval.days)];
  const spilledDays = toMicrosecond((months % 1) * 30);
  const seconds = toMicrosecond(((days % 1) + (spilledDays % 1)) * SECONDS_PER_DAY);
  const micros = roundHalfEven(scale(Number(interval.micros)) + (seconds % SECONDS_PER_DAY) * 1e6);
  if (!Number.isFinite(micros)) throw outOfRange(INTERVAL);
  const wholeDays = Math.trunc(days) + Math.trunc(spilledDays) + Math.trunc(seconds / SECONDS_PER_DAY);
  return checkedInterval(Math.trunc(months), wholeDays, BigInt(micros));
}

/** With an infinite interval or factor, only signs count. Infinity times zero has no value. */
function scaleInfinitely(interval: Interval, scale: (field: number) => number): Interval {
  const { months, days, micros } = interval;
  const length = Number(BigInt(30 * months + days) * MICROS_PER_DAY + micros);
  const scaled = scale(infinitySignOf(interval, INTERVAL) === 0 ? length : length * Infinity);
  if (Number.isNaN(scaled)) throw outOfRange(INTERVAL);
  return infiniteInterval(scaled);
}

/** Inline when no fraction spills over, as in `n * interval '1 day'`. */
const multiplyInterval: Implementation = always(
  guarded((emitter, args) =>
    orHost(emitter, args, 'wide', (giveUp) => {
      const { f } = emitter;
      const { low, high } = asForm('wide', args[0].datum);
      const fields = [high.shr(32), high.toI32().toI64(), low];
      const [months, days, micros] = fields.map((field) => f.let(field.toF64().mul(floatOf(args[1]))));
      const isBelow = (value: F64, limit: number): I32 => value.abs().lt(limit);
      const isCount = (value: F64): I32 =>
        value
          .trunc()
          .eq(value)
          .and(isBelow(value, 2 ** 31));
      const isSimple = isCount(months).and(isCount(days)).and(isInfinite(args[0].datum, INTERVAL).isZero());
      f.jumpIf(isSimple.and(isBelow(micros, 2 ** 63)).isZero(), giveUp);
      return wideDatum(micros.nearest().toI64(), months.toI64().shl(32).or(days.toI64().toI32().toI64U()));
    }),
  ),
  hostOf((interval: Interval, factor: number) => scaleInterval(interval, (field) => field * factor)),
);

const divideInterval: Implementation = hosted((interval: Interval, divisor: number) => {
  if (divisor === 0) throw errorOf(DIVISION_BY_ZERO);
  return scaleInterval(interval, (field) => field / divisor);
});

/** An operator, and its twin with the operands swapped. */
function commutative(original: ScalarFunction): ScalarFunction[] {
  const { traits, parameters, returns, host } = original;
  const swapped: Implementation = {
    specialize: (domains, result) => {
      const code = original.specialize(domains.toReversed(), result);
      if (code.kind === 'hosted') return code;
      return {
        ...code,
        emit: (emitter, args) => code.emit({ ...emitter, callHost: () => emitter.callHost(args) }, args.toReversed()),
      };
    },
    host: host && ((args, types, result) => host(args.toReversed(), types.toReversed(), result)),
  };
  return [original, scalar(traits.name, parameters.toReversed(), returns, swapped, traits.canFail ? {} : NEVER_FAILS)];
}

const addDays = (direction: Direction): Implementation =>
  withInfinities(
    staysInfinite,
    byFormula((date, days) => within(DATE, sum(date, direction(days)))),
  );
const atTime: Implementation = withInfinities(
  staysInfinite,
  byFormula((date, time) => within(TIMESTAMP, sum(daysToMicros(date), time))),
);
const daysBetween: Implementation = withInfinities(
  refusesInfinity('Infinite dates cannot be subtracted.'),
  byFormula(difference),
);

export const TIME_ARITHMETIC: readonly ScalarFunction[] = [
  ...commutative(scalar('+', ['date', 'integer'], DATE, addDays(forward))),
  scalar('-', ['date', 'integer'], DATE, addDays(negated)),
  scalar('-', ['date', 'date'], INTEGER, daysBetween),
  ...commutative(scalar('+', ['date', 'time'], TIMESTAMP, atTime)),
  ...[DATE, TIMESTAMP, TIMESTAMPTZ].flatMap((type) => {
    const result = type === DATE ? TIMESTAMP : type;
    return [
      ...commutative(scalar('+', [type.kind, 'interval'], result, LATER)),
      scalar('-', [type.kind, 'interval'], result, EARLIER),
    ];
  }),
  scalar('date_add', ['timestamptz', 'interval'], TIMESTAMPTZ, LATER),
  scalar('date_subtract', ['timestamptz', 'interval'], TIMESTAMPTZ, EARLIER),
  scalar('-', ['timestamp', 'timestamp'], INTERVAL, elapsed(true)),
  scalar('-', ['timestamptz', 'timestamptz'], INTERVAL, elapsed(true)),
  ...commutative(scalar('+', ['time', 'interval'], TIME, moveTime(forward))),
  scalar('-', ['time', 'interval'], TIME, moveTime(negated)),
  scalar('-', ['time', 'time'], INTERVAL, elapsed(false), NEVER_FAILS),
  scalar('+', ['interval', 'interval'], INTERVAL, combineIntervals(sum, infiniteSum)),
  scalar('-', ['interval', 'interval'], INTERVAL, combineIntervals(difference, infiniteDifference)),
  scalar('-', ['interval'], INTERVAL, negateInterval),
  ...commutative(scalar('*', ['interval', 'double'], INTERVAL, multiplyInterval)),
  scalar('/', ['interval', 'double'], INTERVAL, divideInterval),
];
