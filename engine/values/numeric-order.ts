import { alignmentUnion } from '../../core/types/alignment.ts';
import { powerOfTen } from '../../core/types/decimal.ts';
import { MAX_NUMERIC_SCALE } from '../../core/types/numeric.ts';
import type { FunctionBuilder } from '../../wasm/function-builder.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, I64, i32, i64 } from '../../wasm/scalars.ts';
import { MIXER } from './byte-strings.ts';
import { asForm, type Datum, type DatumOf, ifAlignable, inForm, looseDatum, wideDatum } from './datum.ts';
import { appendZeros, countDigits, isWideZero, rescaled, splitSign } from './digits.ts';
import { type Wide, wideLess } from './int128.ts';

// Order and hashes of NUMERIC values, which are the same for equal numbers whatever their scales and forms.

export type NumericDatum = DatumOf<'aligned' | 'loose'>;

export function isNumericDatum(datum: Datum): datum is NumericDatum {
  return datum.form === 'aligned' || datum.form === 'loose';
}

/** The same number, which for an aligned one is at its largest scale, and so needs no division. */
export function byValue(datum: Datum): DatumOf<'loose'> {
  if (datum.form !== 'aligned') return asForm('loose', datum);
  return looseDatum(datum.value, datum.value.shr(63), i32(datum.alignment.maxScale));
}

/** Two numbers as integers of one scale, if both are aligned and fit 64 bits there. */
export function atOneScale(a: NumericDatum, b: Datum): I64[] | undefined {
  if (a.form !== 'aligned' || b.form !== 'aligned') return undefined;
  const common = ifAlignable(alignmentUnion(a.alignment, b.alignment));
  return common && [a, b].map((datum) => asForm('aligned', inForm(common, datum)).value);
}

const COMPARE = routine('compareNumerics', [I64, I64, I32, I64, I64, I32], [I32], (f, ...parts) => {
  const [aLow, aHigh, aScale, bLow, bHigh, bScale] = parts;
  const giveOrder = (a: Wide, b: Wide): void => f.return(wideLess(b, a).sub(wideLess(a, b)));
  const [a, b] = [wideDatum(aLow, aHigh), wideDatum(bLow, bHigh)];
  f.if(aScale.eq(bScale), () => giveOrder(a, b));
  // A number that outgrows 128 bits is the larger in magnitude, so its sign decides.
  f.if(aScale.lt(bScale), () => {
    const [longer, fits] = appendZeros(f, a, bScale.sub(aScale));
    f.if(fits, () => giveOrder(longer, b));
    f.return(aHigh.shr(63).or(1).toI32());
  });
  const [longer, fits] = appendZeros(f, b, aScale.sub(bScale));
  f.if(fits, () => giveOrder(a, longer));
  f.return(bHigh.shr(63).or(1).toI32().mul(-1));
});

/** Negative, zero or positive. */
export function compareNumerics(f: FunctionBuilder, first: Datum, second: Datum): I32 {
  const [a, b] = [byValue(first), byValue(second)];
  return f.call(COMPARE, a.low, a.high, a.scale, b.low, b.high, b.scale)[0];
}

const LEADING_DIGITS = 14;

const ORDERED_WORD = routine('orderedNumeric', [I64, I64, I32], [I64], (f, low, high, scale) => {
  const [magnitude, sign] = splitSign(f, { low, high });
  f.if(isWideZero(magnitude), () => f.return(i64(0)));
  const count = countDigits(f, magnitude);
  const [leading] = rescaled(f, looseDatum(magnitude.low, magnitude.high, count), i32(LEADING_DIGITS), 'towardZero');
  const exponent = count.sub(scale).add(MAX_NUMERIC_SCALE).toI64();
  f.return(exponent.mul(powerOfTen(LEADING_DIGITS)).add(leading.low).xor(sign).sub(sign));
});

/** The place of the number's first digit, followed by its first digits, under its sign. */
export function orderedNumericWord(f: FunctionBuilder, datum: NumericDatum): I64 {
  const { low, high, scale } = byValue(datum);
  return f.call(ORDERED_WORD, low, high, scale)[0];
}

/** Multiplying by this divides by five, modulo 2^64. */
const FIFTH = 0xcccc_cccc_cccc_cccdn;

const FIFTH_TO_THE = routine('fifthToThe', [I32], [I64], (f, exponent) => {
  const [power, square, left] = [f.variable(i64(1)), f.variable(i64(FIFTH)), f.variable(exponent)];
  f.while(left.ne(0), () => {
    f.set(power, left.and(1).select<I64>(power.mul(square), power));
    f.set(square, square.mul(square));
    f.set(left, left.shrU(1));
  });
  f.return(power);
});

/**
 * A number is an odd integer times powers of two and five. Modulo 2^64 the fives divide out exactly, and the twos are
 * counted, so 15 / 10 and 150 / 100 give one word, with no zeros to strip.
 */
export function numericHashWord(f: FunctionBuilder, datum: NumericDatum): I64 {
  const { low, high, scale } = byValue(datum);
  const fifths =
    datum.form === 'aligned' ? i64(FIFTH ** BigInt(datum.alignment.maxScale)) : f.call(FIFTH_TO_THE, scale)[0];
  const [bottom, top] = [f.let(low.isZero().select(high, low)), low.isZero().select(high.shr(63), high)];
  const twos = f.let(bottom.trailingZeros());
  const odd = bottom.shrU(twos).or(top.shl(1).shl(twos.xor(63)));
  const exponent = twos.add(low.isZero().toI64U().shl(6)).sub(scale.toI64());
  return bottom.isZero().select(i64(0), odd.mul(fifths).add(exponent.mul(MIXER)));
}
