import type { ExactNumber } from '../../../core/types/decimal.ts';
import { digitsAt, MAX_NUMERIC_SCALE, type Rounding, trimScale } from '../../../core/types/numeric.ts';
import {
  DOUBLE,
  decimal,
  exactType,
  INTEGER,
  isExactNumber,
  MAX_DECIMAL_DIGITS,
  NUMERIC,
  REAL,
  type SqlType,
  wholeDigitsOf,
} from '../../../core/types/sql-type.ts';
import type { Expr } from '../../../planner/logical/expr.ts';
import { type F64, f64 } from '../../../wasm/scalars.ts';
import { floatDatum, intDatum } from '../../values/datum.ts';
import { DIGITS_38, rescaled } from '../../values/digits.ts';
import { wideOutside, wideWithSign } from '../../values/int128.ts';
import { alias, always, floatOf, HOSTED, harmless, hosted, NEVER_FAILS, scalar } from '../define.ts';
import type { Implementation, ScalarFunction } from '../definition.ts';
import {
  byFormula,
  type Formula,
  fits64,
  inlineFormula,
  largestMagnitude,
  lowOf,
  shifted,
  step,
  wideOf,
  within,
} from '../formula.ts';
import { INTEGER_TYPES, typeOfFirst } from './arithmetic.ts';
import { type DecimalRounding, doubleToDecimal, exactFloat } from './float-to-decimal.ts';
import { looseDigits, onDigits } from './numeric-arithmetic.ts';
import { toFixed } from './numeric-casts.ts';
import { fixedArgument, fixedAt, inlineLoose, onNumbers, scaleOfArgument, withScale } from './numeric-operands.ts';

// Rounding numbers, and the functions of a number's sign and scale.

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
  return [
    scalar(name, ['decimal'], ([{ type }]) => decimal(wholeDigitsOf(type) + 1, 0), toFixed(rounding), NEVER_FAILS),
    scalar(name, ['numeric'], decimal(MAX_DECIMAL_DIGITS, 0), toFixed(rounding), NEVER_FAILS),
    scalar(name, ['double'], DOUBLE, onFloat(onDouble), NEVER_FAILS),
  ];
}

/** A DECIMAL, if the places are known. */
function roundedType([{ type }, places]: readonly Expr[]): SqlType {
  if (places.kind !== 'literal') return NUMERIC;
  const wholeDigits = isExactNumber(type) ? wholeDigitsOf(type) + 1 : MAX_DECIMAL_DIGITS;
  return exactType(wholeDigits, Math.max(Number(places.value), 0));
}

function roundNumber(number: ExactNumber, places: number, rounding: Rounding): ExactNumber {
  // Further out, every double rounds to zero, and no NUMERIC has room for more zeros.
  const finest = number.unscaled === 0n ? MAX_NUMERIC_SCALE : Math.max(number.scale, 0) + MAX_DECIMAL_DIGITS;
  const scale = Math.max(Math.min(places, finest, MAX_NUMERIC_SCALE), -400);
  return { unscaled: digitsAt(number, scale, rounding), scale };
}

function toPlaces(name: string, rounding: DecimalRounding): ScalarFunction[] {
  const host = onNumbers((number, places) => roundNumber(number, Number(places.unscaled), rounding));
  const toVaryingScale = inlineLoose('loose', ({ f }, giveUp, value, places) => {
    f.jumpIf(places.low.gtU(MAX_NUMERIC_SCALE), giveUp);
    const scale = f.let(places.low.toI32());
    const [digits, fits] = rescaled(f, value, scale, rounding);
    f.jumpIf(fits.isZero().or(wideOutside(digits, DIGITS_38)), giveUp);
    return withScale(digits, scale);
  });
  const exact: Implementation = {
    specialize: (domains, result) => {
      if (result.kind === 'numeric') return toVaryingScale;
      const places = Number(domains[1].constant);
      if (places >= 0) return toFixed(rounding).specialize(domains, result);
      const fixed = fixedArgument(domains, 0);
      if (!fixed || !(places >= -MAX_DECIMAL_DIGITS)) return HOSTED;
      return inlineFormula(within(result, shifted(fixedAt(fixed, places, rounding), -places)));
    },
    host,
  };
  const float: Implementation = {
    specialize: ([, { constant }], result) =>
      result.kind === 'decimal' && constant === BigInt(result.scale) ? doubleToDecimal(result, rounding) : HOSTED,
    host: ([value, places], [type], result) =>
      host([exactFloat(value as number, type, result), places], [NUMERIC, INTEGER], result),
  };
  return [
    ...INTEGER_TYPES.map(({ kind }) => scalar(name, [kind, 'integer'], roundedType, exact)),
    scalar(name, ['decimal', 'integer'], roundedType, exact),
    scalar(name, ['numeric', 'integer'], roundedType, exact),
    scalar(name, ['double', 'integer'], roundedType, float),
  ];
}

const numericSign: Implementation = {
  specialize: (domains) => inlineFormula(signOf(fixedArgument(domains, 0)?.digits ?? looseDigits)),
};

const ownScale: Implementation = always(
  harmless((_, [value]) => intDatum(scaleOfArgument(value).toI64U()), { min: 0n, max: BigInt(MAX_NUMERIC_SCALE) }),
);

const ceilings = toWhole('ceil', 'up', (value) => value.ceil());
const floatMagnitude = onFloat((value) => value.abs());

const magnitudes: readonly ScalarFunction[] = [
  ...INTEGER_TYPES.map((type) => {
    const checked = byFormula((value) => within(type, magnitude(value)));
    return scalar('abs', [type.kind], type, checked);
  }),
  scalar('abs', ['decimal'], typeOfFirst, byFormula(magnitude), NEVER_FAILS),
  scalar('abs', ['numeric'], NUMERIC, onDigits(magnitude), NEVER_FAILS),
  scalar('abs', ['real'], REAL, floatMagnitude, NEVER_FAILS),
  scalar('abs', ['double'], DOUBLE, floatMagnitude, NEVER_FAILS),
];

export const ROUNDING: readonly ScalarFunction[] = [
  ...magnitudes,
  ...magnitudes.map((overload) => alias('@', overload)),
  scalar('sign', ['decimal'], decimal(1, 0), byFormula(signOf), NEVER_FAILS),
  scalar('sign', ['numeric'], decimal(1, 0), numericSign, NEVER_FAILS),
  scalar('sign', ['double'], DOUBLE, onFloat(floatSign), NEVER_FAILS),
  ...ceilings,
  ...ceilings.map((overload) => alias('ceiling', overload)),
  ...toWhole('floor', 'down', (value) => value.floor()),
  ...toWhole('round', 'nearest', (value) => value.nearest()),
  ...toWhole('trunc', 'towardZero', (value) => value.trunc()),
  ...toPlaces('round', 'nearest'),
  ...toPlaces('trunc', 'towardZero'),
  scalar('scale', ['numeric'], INTEGER, ownScale, NEVER_FAILS),
  scalar(
    'min_scale',
    ['numeric'],
    INTEGER,
    hosted((number: ExactNumber) => BigInt(trimScale(number).scale)),
    NEVER_FAILS,
  ),
  scalar(
    'trim_scale',
    ['numeric'],
    NUMERIC,
    hosted((number: ExactNumber) => trimScale(number)),
    NEVER_FAILS,
  ),
];
