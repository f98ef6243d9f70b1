import { faultOf, QuoinError } from '../../../core/errors.ts';
import type { ExactNumber } from '../../../core/types/decimal.ts';
import {
  hasInfinity,
  type InfinitySign,
  infiniteInterval,
  infiniteMoment,
  infiniteValue,
  infinitySignOf,
} from '../../../core/types/infinity.ts';
import type { SqlType } from '../../../core/types/sql-type.ts';
import {
  finiteRangeOf,
  type Interval,
  type Range,
  rangeIntersection,
  rangeOfType,
  rangeUnion,
  type Value,
} from '../../../core/types/value.ts';
import { outOfRange } from '../../../core/types/value-errors.ts';
import { f64, type I32, i32, i64 } from '../../../wasm/scalars.ts';
import { asForm, boolDatum, type Datum, floatDatum, formOf, intDatum, wideDatum } from '../../values/datum.ts';
import { datumVariable, HOSTED } from '../define.ts';
import type { ArgumentDomain, Hosted, Implementation, Inline } from '../definition.ts';
import { rangeOver } from '../formula.ts';

// A function of dates, timestamps or intervals is written for finite values, and a rule says what it gives for the
// infinite ones. Where the arguments' ranges rule infinity out, the rule adds no code.

/** What a function gives, or the error that it raises, when an argument is infinite. */
type Outcome = Exclude<Value, string | Uint8Array | ExactNumber> | QuoinError;

/** Has a sign for each argument, not all of them 0. */
export type InfinityRule = (signs: readonly InfinitySign[], result: SqlType) => Outcome;

/** The result is the infinity that the one infinite argument is. */
export const staysInfinite: InfinityRule = (signs, result) => infiniteValue(signs.includes(1) ? 1 : -1, result);

/** Of a sum. Opposite infinities have none. */
export const infiniteSum: InfinityRule = (signs, result) =>
  signs.includes(1) && signs.includes(-1) ? outOfRange(result) : staysInfinite(signs, result);

const opposite = (sign: InfinitySign): InfinitySign => (0 - sign) as InfinitySign;
export const infiniteDifference: InfinityRule = ([a, b], result) => infiniteSum([a, opposite(b)], result);
export const oppositeInfinity: InfinityRule = ([sign], result) => infiniteValue(-sign, result);

export const refusesInfinity =
  (message: string): InfinityRule =>
  () =>
    new QuoinError('datetime_field_overflow', message);

/** Extends a function of finite values to the infinite ones. */
export function withInfinities(rule: InfinityRule, finite: Implementation): Implementation {
  const { host } = finite;
  return {
    specialize: (domains, result) => specializeWithInfinities(rule, finite, domains, result),
    host:
      host &&
      ((args, types, result) => {
        const signs = args.map((arg, index) => infinitySignOf(arg, types[index]));
        if (signs.every((sign) => sign === 0)) return host(args, types, result);
        const outcome = rule(signs, result);
        if (outcome instanceof QuoinError) throw outcome;
        return outcome;
      }),
  };
}

/** The infinities that an argument may be. Only a constant interval is known not to be one. */
function infinitiesOf(domain: ArgumentDomain): InfinitySign[] {
  const { type, varying } = domain;
  if (!hasInfinity(type)) return [];
  const { range } = domain;
  if (range)
    return ([-1, 1] as const).filter((sign) => (sign > 0 ? range.max : range.min) === infiniteMoment(sign, type));
  if (!varying) return [-1, 1];
  const sign = varying.decide((value) => infinitySignOf(value, type));
  return sign === 0 ? [] : [sign];
}

function finitePartOf({ type, range }: ArgumentDomain): ArgumentDomain {
  const limits = finiteRangeOf(type);
  if (!range || !limits) return { type };
  const finite = rangeIntersection(range, limits);
  // With no finite value the code never runs, and any range will do.
  return { type, range: finite.min <= finite.max ? finite : rangeOver(0n) };
}

/** Every way to give each argument one of its signs. The first is all zeros. */
function combinationsOf(infinities: readonly InfinitySign[][]): InfinitySign[][] {
  return infinities.reduce<InfinitySign[][]>(
    (partial, signs) => partial.flatMap((head) => [0 as const, ...signs].map((sign) => [...head, sign])),
    [[]],
  );
}

function specializeWithInfinities(
  rule: InfinityRule,
  finite: Implementation,
  domains: readonly ArgumentDomain[],
  result: SqlType,
): Inline | Hosted {
  const infinities = domains.map(infinitiesOf);
  const narrowed = domains.map((domain, index) => (infinities[index].length > 0 ? finitePartOf(domain) : domain));
  const code = finite.specialize(narrowed, result);
  const finiteRange = code.range ?? finiteRangeOf(result);
  const cases = combinationsOf(infinities)
    .slice(1)
    .map((signs) => ({ signs, outcome: rule(signs, result) }));
  if (code.kind === 'hosted') return cases.length === 0 ? { ...code, range: finiteRange } : HOSTED;
  const outcomes = cases.map(({ outcome }) => outcome);
  const neverNull = !outcomes.includes(null);
  if (cases.length === 0) return { ...code, range: finiteRange, neverNull };

  const widen = (range: Range, outcome: Outcome): Range =>
    typeof outcome === 'bigint' ? rangeUnion(range, rangeOver(outcome)) : range;
  return {
    kind: 'inline',
    range: finiteRange && outcomes.reduce(widen, finiteRange),
    neverNull,
    needsLiveArguments: code.needsLiveArguments || outcomes.some((outcome) => outcome instanceof QuoinError),
    emit: (emitter, args) => {
      const { f } = emitter;
      const [value, assign] = datumVariable(f, formOf({ type: result, range: rangeOfType(result) }));
      const isNull = f.variable(i32(0));
      const found = args.map(({ datum, type }, index) => f.let(signOf(datum, type, infinities[index])));
      const followRule = (): void => {
        for (const { signs, outcome } of cases) {
          const applies = signs.map((sign, index) => found[index].eq(sign)).reduce((a, b) => a.and(b));
          if (outcome instanceof QuoinError) emitter.failIf(applies, faultOf(outcome));
          else f.if(applies, () => (outcome === null ? f.set(isNull, i32(1)) : assign(datumOf(outcome))));
        }
      };
      const anyInfinite = found.reduce((a, b) => a.or(b));
      f.if(anyInfinite, followRule, () => assign(code.emit(emitter, args)));
      return neverNull ? value : { ...value, isNull };
    },
  };
}

function datumOf(value: boolean | bigint | number | Interval): Datum {
  if (typeof value === 'boolean') return boolDatum(i32(Number(value)));
  if (typeof value === 'bigint') return intDatum(i64(value));
  if (typeof value === 'number') return floatDatum(f64(value));
  return wideDatum(i64(value.micros), i64((BigInt(value.months) << 32n) | BigInt(value.days >>> 0)));
}

export const infiniteIntervalDatum = (sign: InfinitySign): Datum => datumOf(infiniteInterval(sign));

/** Whether a date, timestamp or interval is the infinity of the given sign. */
export function isInfinity(datum: Datum, type: SqlType, sign: InfinitySign): I32 {
  if (datum.form === 'int') return datum.value.eq(infiniteMoment(sign, type));
  const [own, end] = [asForm('wide', datum), asForm('wide', infiniteIntervalDatum(sign))];
  return own.high.eq(end.high).and(own.low.eq(end.low));
}

export function isInfinite(datum: Datum, type: SqlType): I32 {
  return isInfinity(datum, type, 1).or(isInfinity(datum, type, -1));
}

function signOf(datum: Datum, type: SqlType, possible: readonly InfinitySign[]): I32 {
  return possible.reduce((sum, sign) => sum.add(isInfinity(datum, type, sign).mul(sign)), i32(0));
}
