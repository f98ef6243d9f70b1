import { type Fault, fault, required } from '../../core/errors.ts';
import { magnitudeOf, powerOfTen } from '../../core/types/decimal.ts';
import type { Rounding } from '../../core/types/numeric.ts';
import { MAX_DECIMAL_DIGITS, type SqlType } from '../../core/types/sql-type.ts';
import { finiteRangeOf, type Range, rangeContains, rangeUnion, signedRange } from '../../core/types/value.ts';
import { overflowOf } from '../../core/types/value-errors.ts';
import type { FunctionBuilder } from '../../wasm/function-builder.ts';
import { type I64, i64 } from '../../wasm/scalars.ts';
import { asForm, type Datum, INT64, inForm, intDatum, wideDatum } from '../values/datum.ts';
import { DIGITS_38 } from '../values/digits.ts';
import {
  type Wide,
  wideAdd,
  wideConstant,
  wideDropDigits,
  wideMultiply,
  wideOutside,
  wideProduct,
  wideProductBySmall,
  wideSubtract,
  wideToF64,
  wideWithSign,
} from '../values/int128.ts';
import { bound } from './define.ts';
import type { Argument, ArgumentDomain, Emitter, Implementation, Inline } from './definition.ts';

/**
 * Exact integer arithmetic on a function's arguments, with the range of every step. The range picks the code:
 * 64 bits where they are provably enough, 128 elsewhere, and a check only where overflow is possible.
 *
 * @example
 * // date + integer
 * byFormula((date, days) => within(DATE, sum(date, days)))
 */
export interface Formula {
  /** Never more than 38 digits. */
  readonly range: Range;
  readonly canFail: boolean;
  /** Gives the value in locals, as an `int` exactly when the range fits 64 bits. */
  emit(emitter: Emitter, args: readonly Argument[]): Datum;
}

const TOO_MANY_DIGITS = fault(
  'numeric_value_out_of_range',
  `A value is out of range for DECIMAL, which holds at most ${MAX_DECIMAL_DIGITS} digits.`,
);
export const INT32: Range = signedRange(32);

export const fits64 = (range: Range): boolean => rangeContains(INT64, range);
export const lowOf = (datum: Datum): I64 => asForm('int', inForm('int', datum)).value;
export const wideOf = (datum: Datum): Wide => asForm('wide', inForm('wide', datum));

export function rangeOver(...values: readonly bigint[]): Range {
  return values.map((value): Range => ({ min: value, max: value })).reduce(rangeUnion);
}

export function largestMagnitude({ min, max }: Range): bigint {
  return rangeOver(magnitudeOf(min), magnitudeOf(max)).max;
}

/** One step, computed from its operands' values. */
export function step(
  range: Range,
  operands: readonly Formula[],
  compute: (emitter: Emitter, ...values: Datum[]) => Datum,
  canFail = false,
): Formula {
  return {
    range,
    canFail: canFail || operands.some((operand) => operand.canFail),
    emit: (emitter, args) => {
      const value = compute(emitter, ...operands.map((operand) => operand.emit(emitter, args)));
      return bound(emitter.f, inForm(fits64(range) ? 'int' : 'wide', value));
    },
  };
}

/** A step whose operands and result all fit 64 bits. */
export function narrowStep(
  range: Range,
  operands: readonly Formula[],
  compute: (f: FunctionBuilder, ...values: I64[]) => I64,
): Formula {
  return step(range, operands, ({ f }, ...values) => intDatum(compute(f, ...values.map(lowOf))));
}

export function argument(domains: readonly ArgumentDomain[], index: number): Formula {
  const range = required(domains[index].range, "an argument's range");
  return { range, canFail: false, emit: (_, args) => inForm(fits64(range) ? 'int' : 'wide', args[index].datum) };
}

export function constant(value: bigint | number): Formula {
  return step(rangeOver(BigInt(value)), [], () => wideConstant(BigInt(value)));
}

export function inlineFormula({ range, canFail, emit }: Formula): Inline {
  return { kind: 'inline', range, needsLiveArguments: canFail, emit };
}

/** A function whose arguments are all counted in bigints. */
export function byFormula(build: (...args: Formula[]) => Formula): Implementation {
  return { specialize: (domains) => inlineFormula(build(...domains.map((_, index) => argument(domains, index)))) };
}

/** Fails outside the limits. */
export function limitedTo(limits: Range, fault: Fault, value: Formula): Formula {
  if (rangeContains(limits, value.range)) return value;
  const clamp = (end: bigint): bigint => (end < limits.min ? limits.min : end > limits.max ? limits.max : end);
  const range = { min: clamp(value.range.min), max: clamp(value.range.max) };
  const check = (emitter: Emitter, datum: Datum): Datum => {
    const isOutside =
      datum.form === 'int' && fits64(limits)
        ? datum.value.sub(limits.min).gtU(limits.max - limits.min)
        : wideOutside(wideOf(datum), limits);
    emitter.failIf(isOutside, fault);
    return datum;
  };
  return step(range, [value], check, true);
}

export function within(type: SqlType, value: Formula): Formula {
  const limits = required(finiteRangeOf(type), "a type's range");
  return rangeContains(limits, value.range) ? value : limitedTo(limits, overflowOf(type), value);
}

const isOnly = ({ range, canFail }: Formula, value: bigint): boolean =>
  range.min === value && range.max === value && !canFail;

// Two numbers of 38 digits can wrap past 128 bits, but then land outside 38 digits on the other side.
export function sum(a: Formula, b: Formula): Formula {
  if (isOnly(b, 0n)) return a;
  const range = { min: a.range.min + b.range.min, max: a.range.max + b.range.max };
  const add = ({ f }: Emitter, x: Datum, y: Datum): Datum =>
    fits64(range) ? intDatum(lowOf(x).add(lowOf(y))) : wideAdd(f, wideOf(x), wideOf(y));
  return limitedTo(DIGITS_38, TOO_MANY_DIGITS, step(range, [a, b], add));
}

export function difference(a: Formula, b: Formula): Formula {
  const range = { min: a.range.min - b.range.max, max: a.range.max - b.range.min };
  const subtract = ({ f }: Emitter, x: Datum, y: Datum): Datum =>
    fits64(range) ? intDatum(lowOf(x).sub(lowOf(y))) : wideSubtract(f, wideOf(x), wideOf(y));
  return limitedTo(DIGITS_38, TOO_MANY_DIGITS, step(range, [a, b], subtract));
}

export function negated(a: Formula): Formula {
  return difference(constant(0), a);
}

export function product(a: Formula, b: Formula): Formula {
  if (isOnly(b, 1n)) return a;
  const [x, y] = [a.range, b.range];
  const range = rangeOver(x.min * y.min, x.min * y.max, x.max * y.min, x.max * y.max);
  const multiply = (emitter: Emitter, left: Datum, right: Datum): Datum => {
    const { f } = emitter;
    if (fits64(range)) return intDatum(lowOf(left).mul(lowOf(right)));
    if (left.form === 'int' && right.form === 'int') {
      if (rangeContains(INT32, y)) return wideProductBySmall(f, left.value, right.value);
      if (rangeContains(INT32, x)) return wideProductBySmall(f, right.value, left.value);
      return wideProduct(f, left.value, right.value);
    }
    if (!rangeContains(DIGITS_38, range)) {
      // An estimate rules out wrapping, which starts at 1.7e38; the exact check follows.
      const estimate = wideToF64(f, wideOf(left)).mul(wideToF64(f, wideOf(right)));
      emitter.failIf(estimate.abs().gt(1.5e38), TOO_MANY_DIGITS);
    }
    return wideMultiply(f, wideOf(left), wideOf(right));
  };
  return limitedTo(DIGITS_38, TOO_MANY_DIGITS, step(range, [a, b], multiply));
}

/** Multiplies by a power of ten, or divides if `digits` is negative. */
export function shifted(value: Formula, digits: number, rounding: Rounding = 'nearest'): Formula {
  if (digits === 0) return value;
  if (digits > MAX_DECIMAL_DIGITS) return limitedTo(rangeOver(0n), TOO_MANY_DIGITS, value);
  if (digits > 0) return product(value, constant(powerOfTen(digits)));
  if (digits < -MAX_DECIMAL_DIGITS) {
    return shifted(shifted(value, -1, rounding === 'nearest' ? 'towardZero' : rounding), digits + 1, rounding);
  }
  const divisor = powerOfTen(-digits);
  // Added to the magnitude before it is truncated.
  const [ifPositive, ifNegative] = {
    nearest: [divisor / 2n, divisor / 2n],
    towardZero: [0n, 0n],
    down: [0n, divisor - 1n],
    up: [divisor - 1n, 0n],
  }[rounding];
  const round = (end: bigint): bigint => (end < 0n ? end - ifNegative : end + ifPositive) / divisor;
  const { min, max } = value.range;
  return step({ min: round(min), max: round(max) }, [value], ({ f }, datum) => {
    if (largestMagnitude(value.range) + divisor <= INT64.max) {
      const x = lowOf(datum);
      if (min >= 0n) return intDatum(x.add(ifPositive).divU(divisor));
      return intDatum(x.add(x.lt(0).select(i64(-ifNegative), i64(ifPositive))).div(divisor));
    }
    const sign = f.let(wideOf(datum).high.shr(63));
    const half = (shift: bigint): I64 => sign.isZero().select(i64(ifPositive >> shift), i64(ifNegative >> shift));
    const biased = wideAdd(f, wideWithSign(f, wideOf(datum), sign), wideDatum(half(0n), half(64n)));
    return wideWithSign(f, wideDropDigits(f, biased, -digits), sign);
  });
}

/** Divides a 64-bit value by a positive constant, rounding toward zero. */
export function quotient(value: Formula, by: bigint | number): Formula {
  const divisor = BigInt(by);
  const { min, max } = value.range;
  const range = { min: min / divisor, max: max / divisor };
  return narrowStep(range, [value], (_, x) => (min >= 0n ? x.divU(divisor) : x.div(divisor)));
}

/** What `quotient` leaves. */
export function remainder(value: Formula, by: bigint | number): Formula {
  const divisor = BigInt(by);
  const { min, max } = value.range;
  const range = { min: min < 0n ? 1n - divisor : 0n, max: max > 0n ? divisor - 1n : 0n };
  return narrowStep(range, [value], (_, x) => (min >= 0n ? x.remU(divisor) : x.rem(divisor)));
}

/** How many times a divisor must be added to make every value of the range positive. */
const liftOf = ({ min }: Range, divisor: bigint): bigint => (min >= 0n ? 0n : 1n - min / divisor);

/** Divides a value by a positive constant, rounding down. Its range must span less than 64 bits. */
export function floorQuotient(value: Formula, by: bigint | number): Formula {
  const lift = liftOf(value.range, BigInt(by));
  return sum(quotient(sum(value, constant(lift * BigInt(by))), by), constant(-lift));
}

/** What `floorQuotient` leaves. */
export function floorRemainder(value: Formula, by: bigint | number): Formula {
  return remainder(sum(value, constant(liftOf(value.range, BigInt(by)) * BigInt(by))), by);
}
