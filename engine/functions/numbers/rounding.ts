import {
  DOUBLE,
  decimal,
  MAX_DECIMAL_DIGITS,
  REAL,
  type SqlType,
  scaleOf,
  wholeDigitsOf,
} from '../../../core/types/sql-type.ts';
import type { Expr } from '../../../planner/logical/expr.ts';
import { type F64, f64 } from '../../../wasm/scalars.ts';
import { floatDatum, intDatum } from '../../values/datum.ts';
import { alias, always, floatOf, HOSTED, harmless, NEVER_FAILS, scalar } from '../define.ts';
import type { Implementation, ScalarFunction } from '../definition.ts';
import {
  argument,
  byFormula,
  type Formula,
  fits64,
  inlineFormula,
  largestMagnitude,
  lowOf,
  type Rounding,
  shifted,
  step,
  wideOf,
  within,
} from '../formula.ts';
import { wideWithSign } from '../int128.ts';
import { INTEGER_TYPES, typeOfFirst } from './arithmetic.ts';
import { type DecimalRounding, doubleToDecimal, floatToDecimal, roundExact } from './float-to-decimal.ts';

/** The scale of a rounded DOUBLE when the number of places varies by row. */
const VARYING_SCALE = 9;

function onFloat(compute: (value: F64) => F64): Implementation {
  return always(harmless((_, [value]) => floatDatum(compute(floatOf(value)))));
}

function magnitude(value: Formula): Formula {
  if (value.range.min >= 0n) return value;
  const range = { min: 0n, max: largestMagnitude(value.range) };
  return step(range, [value], ({ f }, datum) => {
    const sign = f.let(wideOf(datum).high.shr(63));
    return fits64(range) ? intDatum(lowOf(datum).xor(sign).sub(sign)) : wideWithSign(f, wideOf(datum), sign);
  });
}

function signOf(value: Formula): Formula {
  return step({ min: -1n, max: 1n }, [value], (_, datum) => {
    const { low, high } = wideOf(datum);
    return intDatum(high.shr(63).or(low.or(high).ne(0).toI64U()));
  });
}

const floatSign = (value: F64): F64 => value.gt(0).select(f64(1), value.lt(0).select(f64(-1), f64(0)));

function toWhole(name: string, rounding: Rounding, onDouble: (value: F64) => F64): ScalarFunction[] {
  const exact: Implementation = {
    specialize: (domains) => inlineFormula(shifted(argument(domains, 0), -scaleOf(domains[0].type), rounding)),
  };
  return [
    scalar(name, ['decimal'], ([{ type }]) => decimal(wholeDigitsOf(type) + 1, 0), exact, NEVER_FAILS),
    scalar(name, ['double'], DOUBLE, onFloat(onDouble), NEVER_FAILS),
  ];
}

function roundedType([{ type }, places]: readonly Expr[]): SqlType {
  const wholeDigits = type.kind === 'double' ? MAX_DECIMAL_DIGITS : wholeDigitsOf(type) + 1;
  const varying = type.kind === 'double' ? VARYING_SCALE : scaleOf(type);
  const scale = places.kind === 'literal' ? Math.min(Math.max(Number(places.value), 0), MAX_DECIMAL_DIGITS) : varying;
  return decimal(wholeDigits + scale, scale);
}

function toPlaces(name: string, rounding: DecimalRounding): ScalarFunction[] {
  const exact: Implementation = {
    specialize: (domains, result) => {
      const [{ type }, { constant }] = domains;
      if (constant === undefined) return HOSTED;
      const kept = Math.max(Math.min(Number(constant), scaleOf(type)), -MAX_DECIMAL_DIGITS - 1);
      const rounded = shifted(argument(domains, 0), kept - scaleOf(type), rounding);
      return inlineFormula(within(result, shifted(rounded, scaleOf(result) - kept)));
    },
    host: ([value, places], [type], result) =>
      roundExact(value as bigint, scaleOf(type), Number(places), rounding, result),
  };
  const float: Implementation = {
    specialize: ([, { constant }], result) =>
      constant === BigInt(scaleOf(result)) ? doubleToDecimal(result, rounding) : HOSTED,
    host: ([value, places], [type], result) => floatToDecimal(value as number, type, Number(places), rounding, result),
  };
  return [
    ...INTEGER_TYPES.map(({ kind }) => scalar(name, [kind, 'integer'], roundedType, exact)),
    scalar(name, ['decimal', 'integer'], roundedType, exact),
    scalar(name, ['double', 'integer'], roundedType, float),
  ];
}

const ceilings = toWhole('ceil', 'up', (value) => value.ceil());
const floatMagnitude = onFloat((value) => value.abs());

const magnitudes: readonly ScalarFunction[] = [
  ...INTEGER_TYPES.map((type) => {
    const checked = byFormula((value) => within(type, magnitude(value)));
    return scalar('abs', [type.kind], type, checked);
  }),
  scalar('abs', ['decimal'], typeOfFirst, byFormula(magnitude), NEVER_FAILS),
  scalar('abs', ['real'], REAL, floatMagnitude, NEVER_FAILS),
  scalar('abs', ['double'], DOUBLE, floatMagnitude, NEVER_FAILS),
];

export const ROUNDING: readonly ScalarFunction[] = [
  ...magnitudes,
  ...magnitudes.map((overload) => alias('@', overload)),
  scalar('sign', ['decimal'], decimal(1, 0), byFormula(signOf), NEVER_FAILS),
  scalar('sign', ['double'], DOUBLE, onFloat(floatSign), NEVER_FAILS),
  ...ceilings,
  ...ceilings.map((overload) => alias('ceiling', overload)),
  ...toWhole('floor', 'down', (value) => value.floor()),
  ...toWhole('round', 'nearest', (value) => value.nearest()),
  ...toWhole('trunc', 'towardZero', (value) => value.trunc()),
  ...toPlaces('round', 'nearest'),
  ...toPlaces('trunc', 'towardZero'),
];
