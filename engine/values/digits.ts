import { powerOfTen } from '../../core/types/decimal.ts';
import type { Rounding } from '../../core/types/numeric.ts';
import { MAX_DECIMAL_DIGITS } from '../../core/types/sql-type.ts';
import type { Range } from '../../core/types/value.ts';
import type { FunctionBuilder } from '../../wasm/function-builder.ts';
import { type Routine, routine } from '../../wasm/routine.ts';
import { f64, I32, I64, i32, i64 } from '../../wasm/scalars.ts';
import { type DatumOf, LAST_NARROW_POWER, tenToThe, wideDatum } from './datum.ts';
import { type Wide, wideAdd, wideLess, wideMultiply, wideSubtract, wideToF64, wideWithSign } from './int128.ts';

// Decimal digits of 128-bit integers, as routines that NUMERIC's functions share. Each ends after a few steps and never
// traps, whatever bits it is given, since the value under a NULL may be anything.

/** A product up to this does not wrap, and neither does its sum with a number of 38 digits land within 38 digits. */
export const LARGEST_PRODUCT = 1.2e38;

export const DIGITS_38: Range = { min: 1n - powerOfTen(MAX_DECIMAL_DIGITS), max: powerOfTen(MAX_DECIMAL_DIGITS) - 1n };

export const isWideZero = ({ low, high }: Wide): I32 => low.or(high).isZero();
export const smallWide = (value: I64): Wide => wideDatum(value, i64(0));

/** The magnitude, and the sign as 0 or -1. */
export function splitSign(f: FunctionBuilder, { low, high }: Pick<Wide, 'low' | 'high'>): [Wide, I64] {
  const sign = f.let(high.shr(63));
  return [wideWithSign(f, wideDatum(low, high), sign), sign];
}

const APPEND_ZEROS = routine('appendZeros', [I64, I64, I32], [I64, I64, I32], (f, firstLow, firstHigh, count) => {
  const [low, high, left] = [f.variable(firstLow), f.variable(firstHigh), f.variable(count)];
  const estimate = f.variable(wideToF64(f, wideDatum(low, high)).abs());
  f.while(left.gt(0).and(estimate.ne(0)), () => {
    const step = f.let(left.minU(LAST_NARROW_POWER));
    const factor = f.let(tenToThe(step));
    f.set(estimate, estimate.mul(factor.toF64()));
    f.if(estimate.gt(LARGEST_PRODUCT), () => f.return(low, high, i32(0)));
    const product = wideMultiply(f, wideDatum(low, high), smallWide(factor));
    f.set(low, product.low);
    f.set(high, product.high);
    f.set(left, left.sub(step));
  });
  f.return(low, high, i32(1));
});

/** Multiplies by a power of ten. A count below one changes nothing. The result means nothing unless it `fits`. */
export function appendZeros(f: FunctionBuilder, value: Pick<Wide, 'low' | 'high'>, count: I32): [Wide, fits: I32] {
  const [low, high, fits] = f.call(APPEND_ZEROS, value.low, value.high, count);
  return [wideDatum(low, high), fits];
}

/** For an exponent of up to 38. */
export function widePowerOfTen(f: FunctionBuilder, exponent: I32): Wide {
  return appendZeros(f, smallWide(i64(1)), exponent)[0];
}

const COUNT_DIGITS = routine('countDigits', [I64, I64], [I32], (f, low, high) => {
  const zeros = high.isZero().select(low.leadingZeros().add(64), high.leadingZeros());
  // 1233 / 4096 is log10(2), so this is the count or one less.
  const least = f.let(i32(128).sub(zeros.toI32()).mul(1233).shr(12));
  f.if(least.le(LAST_NARROW_POWER), () => f.return(least.add(low.geU(tenToThe(least)))));
  f.return(least.add(wideLess(wideDatum(low, high), widePowerOfTen(f, least)).isZero()));
});

/** Of a magnitude. Zero has none. */
export function countDigits(f: FunctionBuilder, { low, high }: Wide): I32 {
  return f.call(COUNT_DIGITS, low, high)[0];
}

/** Long division in digits of up to 49 bits, which a double's quotient gives, made a little too small to be safe. */
const DIVIDE = routine('divideWide', [I64, I64, I64, I64], [I64, I64, I64, I64], (f, aLow, aHigh, bLow, bHigh) => {
  const divisor = wideDatum(bLow, bHigh);
  f.if(isWideZero(divisor).or(aHigh.or(bHigh).lt(0)), () => f.return(i64(0), i64(0), i64(0), i64(0)));
  const [quotientLow, quotientHigh, restLow, restHigh] = [i64(0), i64(0), aLow, aHigh].map((word) => f.variable(word));
  const rest = wideDatum(restLow, restHigh);
  const inverse = f.let(f64(1 - 2 ** -49).div(wideToF64(f, divisor)));
  f.while(wideLess(rest, divisor).isZero(), () => {
    const estimate = f.let(wideToF64(f, rest).mul(inverse));
    const high = f.let(estimate.mul(2 ** -64).toI64());
    const below = f.let(estimate.sub(high.toF64().mul(2 ** 64)));
    const low = f.let(below.lt(2 ** 63).select(below.toI64(), below.mul(0.5).toI64().shl(1)));
    const digit = wideDatum(f.let(low.or(low.or(high).isZero().toI64U())), high);
    const sum = wideAdd(f, wideDatum(quotientLow, quotientHigh), digit);
    const left = wideSubtract(f, rest, wideMultiply(f, digit, divisor));
    f.set(quotientLow, sum.low);
    f.set(quotientHigh, sum.high);
    f.set(restLow, left.low);
    f.set(restHigh, left.high);
  });
  f.return(quotientLow, quotientHigh, restLow, restHigh);
});

/** Divides one magnitude by another. */
export function divideWide(f: FunctionBuilder, dividend: Wide, divisor: Wide): [quotient: Wide, rest: Wide] {
  const [low, high, restLow, restHigh] = [0, 0, 0, 0].map((word) => f.variable(i64(word)));
  f.if(
    dividend.high.or(divisor.high).isZero().and(divisor.low.ne(0)),
    () => {
      f.set(low, dividend.low.divU(divisor.low));
      f.set(restLow, dividend.low.sub(low.mul(divisor.low)));
    },
    () => {
      const words = f.call(DIVIDE, dividend.low, dividend.high, divisor.low, divisor.high);
      for (const [index, word] of [low, high, restLow, restHigh].entries()) f.set(word, words[index]);
    },
  );
  return [wideDatum(low, high), wideDatum(restLow, restHigh)];
}

/** Whether what a division left is at least half of its divisor. */
export function isHalfOrMore(f: FunctionBuilder, rest: Wide, divisor: Wide): I32 {
  return wideLess(rest, wideSubtract(f, divisor, rest)).isZero();
}

/** Whether a quotient's magnitude is to be raised by one. */
export function roundsOutward(rounding: Rounding, sign: I64, isInexact: I32, isHalfOrMore: () => I32): I32 {
  if (rounding === 'nearest') return isHalfOrMore();
  return rounding === 'towardZero' ? i32(0) : isInexact.and(rounding === 'down' ? sign.ne(0) : sign.isZero());
}

function rescaler(rounding: Rounding): Routine<[I64, I64, I32], [I64, I64, I32]> {
  return routine(`rescale_${rounding}`, [I64, I64, I32], [I64, I64, I32], (f, low, high, shift) => {
    f.if(shift.ge(0), () => f.return(...f.call(APPEND_ZEROS, low, high, shift)));
    const [magnitude, sign] = splitSign(f, { low, high });
    const dropped = f.let(i32(0).sub(shift));
    // 10^38 leaves the same quotient as any greater power, but not the same half.
    const unit = widePowerOfTen(f, dropped.minU(MAX_DECIMAL_DIGITS));
    const [quotient, rest] = divideWide(f, magnitude, unit);
    const isHalf = (): I32 => isHalfOrMore(f, rest, unit).and(dropped.leU(MAX_DECIMAL_DIGITS));
    const carry = f.let(roundsOutward(rounding, sign, isWideZero(rest).isZero(), isHalf).toI64U());
    const result = wideWithSign(f, wideAdd(f, quotient, smallWide(carry)), sign);
    f.return(result.low, result.high, i32(1));
  });
}

const RESCALE = {
  nearest: rescaler('nearest'),
  towardZero: rescaler('towardZero'),
  down: rescaler('down'),
  up: rescaler('up'),
} as const;

/** A NUMERIC's digits at another scale. They mean nothing unless they `fit` 128 bits. */
export function rescaled(
  f: FunctionBuilder,
  value: DatumOf<'loose'>,
  scale: I32,
  rounding: Rounding = 'nearest',
): [Wide, fits: I32] {
  const [low, high, fits] = f.call(RESCALE[rounding], value.low, value.high, scale.sub(value.scale));
  return [wideDatum(low, high), fits];
}
