import { powerOfTen } from '../../../core/types/decimal.ts';
import {
  compareNumbers,
  DIVISION_BY_ZERO,
  digitsAt,
  divide,
  GROUP_DIGITS,
  MAX_QUOTIENT_SCALE,
  QUOTIENT_DIGITS,
  type Rounding,
} from '../../../core/types/numeric.ts';
import { INTEGER, MAX_DECIMAL_DIGITS, NUMERIC, type SqlType, scaleOf } from '../../../core/types/sql-type.ts';
import { rangeIntersection, rangeOfType } from '../../../core/types/value.ts';
import type { FunctionBuilder, Label } from '../../../wasm/function-builder.ts';
import { routine } from '../../../wasm/routine.ts';
import { I32, I64, i32, i64 } from '../../../wasm/scalars.ts';
import {
  type Datum,
  type DatumOf,
  formOf,
  INT64,
  intDatum,
  LAST_NARROW_POWER,
  looseDatum,
  tenToThe,
} from '../../values/datum.ts';
import {
  countDigits,
  divideWide,
  isHalfOrMore,
  rescaled,
  roundsOutward,
  smallWide,
  splitSign,
} from '../../values/digits.ts';
import { type Wide, wideAdd, wideMultiply, wideOutside, wideWithSign } from '../../values/int128.ts';
import { compareNumerics } from '../../values/numeric-order.ts';
import { always, datumVariable, guarded, orHost, scalar } from '../define.ts';
import type { Emitter, Implementation, ScalarFunction } from '../definition.ts';
import { inlineFormula, largestMagnitude, lowOf, shifted, step, wideOf, within } from '../formula.ts';
import { looseToFixed, roughDouble } from './numeric-casts.ts';
import { fixedArgument, inlineLoose, looseOf, onNumbers, withScale } from './numeric-operands.ts';
import { divideShort, MOST_SHORT_SCALE } from './short-quotients.ts';

// Exact division, with the scale that `divide` in core/types/numeric.ts defines, and shortcuts that skip its digits.

/** With a divisor of so few digits, each step of a long division is one of the processor's own. */
const SHORT_DIVISOR_DIGITS = 12;

/** The first group of digits that is not zero, and its place. */
function leadingGroup(f: FunctionBuilder, magnitude: Wide, count: I32, scale: I32): { place: I32; digits: I64 } {
  const exponent = f.let(count.sub(scale).sub(1));
  const dropped = f.let(count.sub(exponent.and(GROUP_DIGITS - 1)).sub(1));
  const digits = f.variable(i64(0));
  f.if(
    dropped.le(LAST_NARROW_POWER).and(magnitude.high.isZero()),
    () => {
      const appended = tenToThe(f.let(i32(0).sub(dropped).max(0)), GROUP_DIGITS - 1);
      f.set(digits, magnitude.low.divU(tenToThe(f.let(dropped.max(0)))).mul(appended));
    },
    () => f.set(digits, rescaled(f, withScale(magnitude, dropped), i32(0), 'towardZero')[0].low),
  );
  return { place: count.select(exponent.shr(2), i32(0)), digits };
}

/** The scale is negative if the host must take over: for a zero divisor, or about 38 digits. */
const DIVIDE = routine('divideNumerics', [I64, I64, I32, I64, I64, I32], [I64, I64, I32], (f, ...parts) => {
  const [aLow, aHigh, aScale, bLow, bHigh, bScale] = parts;
  const [a, aSign] = splitSign(f, { low: aLow, high: aHigh });
  const [b, bSign] = splitSign(f, { low: bLow, high: bHigh });
  const [aCount, bCount] = [countDigits(f, a), countDigits(f, b)];
  const [top, bottom] = [leadingGroup(f, a, aCount, aScale), leadingGroup(f, b, bCount, bScale)];
  const place = top.place.sub(bottom.place).sub(top.digits.le(bottom.digits));
  const scale = f.let(f.let(f.let(i32(QUOTIENT_DIGITS).sub(place.mul(GROUP_DIGITS))).max(aScale)).max(bScale));
  const zeros = f.variable(scale.sub(aScale).add(bScale));
  const isLong = aCount
    .add(zeros)
    .sub(bCount)
    .ge(MAX_DECIMAL_DIGITS - 1);
  const isOutside = bCount
    .sub(1)
    .geU(MAX_DECIMAL_DIGITS - 1)
    .or(scale.gt(MAX_QUOTIENT_SCALE));
  f.if(isLong.or(isOutside), () => f.return(i64(0), i64(0), i32(-1)));

  const room = f.let(bCount.le(SHORT_DIVISOR_DIGITS).select(i32(19), i32(MAX_DECIMAL_DIGITS)).sub(bCount));
  const [[quotient, setQuotient], [rest, setRest]] = [datumVariable(f, 'wide'), datumVariable(f, 'wide')];
  const first = divideWide(f, a, b);
  setQuotient(first[0]);
  setRest(first[1]);
  f.while(zeros.gt(0), () => {
    const step = f.let(f.let(zeros.minU(room)).minU(LAST_NARROW_POWER));
    const factor = smallWide(f.let(tenToThe(step)));
    const [digits, left] = divideWide(f, wideMultiply(f, rest, factor), b);
    setQuotient(wideAdd(f, wideMultiply(f, quotient, factor), digits));
    setRest(left);
    f.set(zeros, zeros.sub(step));
  });
  const carry = smallWide(f.let(isHalfOrMore(f, rest, b).toI64U()));
  const result = wideWithSign(f, wideAdd(f, quotient, carry), f.let(aSign.xor(bSign)));
  f.return(result.low, result.high, scale);
});

export function divideLoose(
  f: FunctionBuilder,
  giveUp: Label,
  a: DatumOf<'loose'>,
  b: DatumOf<'loose'>,
): DatumOf<'loose'> {
  const [low, high, scale] = f.call(DIVIDE, a.low, a.high, a.scale, b.low, b.high, b.scale);
  f.jumpIf(scale.lt(0), giveUp);
  return looseDatum(low, high, scale);
}

const LONG_QUOTIENT = inlineLoose('loose', ({ f }, giveUp, a, b) => divideLoose(f, giveUp, a, b));

export const NUMERIC_QUOTIENT: Implementation = {
  specialize: (domains) => {
    const operands = domains.flatMap((_, index) => fixedArgument(domains, index) ?? []);
    if (operands.length < 2 || operands.some(({ maxScale }) => maxScale > MOST_SHORT_SCALE)) return LONG_QUOTIENT;
    return guarded((emitter, args) => {
      const { f } = emitter;
      const [result, assign] = datumVariable(f, 'loose');
      f.block((done) => {
        f.block((tooLong) => {
          assign(divideShort(emitter, tooLong, operands, args));
          f.jump(done);
        });
        assign(LONG_QUOTIENT.emit(emitter, args));
      });
      return result;
    });
  },
  host: onNumbers(divide),
};

/**
 * A quotient is first rounded to 16 digits or more. With a dividend below 10^16, that cannot move it onto or past a
 * point where a second rounding turns, so one integer division gives the same answer.
 */
const ROUNDS_ONCE = powerOfTen(QUOTIENT_DIGITS) - 1n;

/** `a / b`, rounded to the scale of the call's type, which is an integer or a DECIMAL. */
function roundedQuotient(rounding: Rounding): Implementation {
  const inTwoSteps = ({ f }: Emitter, giveUp: Label, [a, b]: readonly DatumOf<'loose'>[], type: SqlType): Datum =>
    looseToFixed(f, giveUp, divideLoose(f, giveUp, a, b), type, rounding);
  return {
    specialize: (domains, type) => {
      const [a, b] = [fixedArgument(domains, 0), fixedArgument(domains, 1)];
      const shift = a && b && scaleOf(type) + b.maxScale - a.maxScale;
      const dividend = a && shifted(a.digits, Math.max(shift ?? 0, 0));
      const divisor = b && shifted(b.digits, Math.max(-(shift ?? 0), 0));
      const widest = formOf({ type, range: rangeOfType(type) });
      if (!dividend || !divisor || dividend.canFail || divisor.canFail) {
        return inlineLoose(widest, (emitter, giveUp, ...numbers) => inTwoSteps(emitter, giveUp, numbers, type));
      }
      const largest = largestMagnitude(dividend.range);
      const range = { min: -largest, max: largest };
      const isNarrow = largest <= ROUNDS_ONCE && largestMagnitude(divisor.range) <= INT64.max;
      const inOneStep = (emitter: Emitter, x: Datum, y: Datum): Datum =>
        intDatum(divideRounding(emitter, lowOf(x), lowOf(y), rounding));
      if (isNarrow) return inlineFormula(within(type, step(range, [dividend, divisor], inOneStep, true)));
      return guarded((emitter, args) =>
        orHost(emitter, args, widest, (giveUp) => {
          const { f } = emitter;
          const [x, y] = [dividend, divisor].map((operand) => wideOf(operand.emit(emitter, args)));
          const [result, assign] = datumVariable(f, widest);
          const safe = rangeIntersection({ min: -ROUNDS_ONCE, max: ROUNDS_ONCE }, rangeOfType(type) ?? INT64);
          f.if(
            wideOutside(x, safe)
              .or(wideOutside(y, { min: -INT64.max, max: INT64.max }))
              .or(x.low.eq(safe.min)),
            () =>
              assign(
                inTwoSteps(
                  emitter,
                  giveUp,
                  args.map((arg) => looseOf(emitter, arg)),
                  type,
                ),
              ),
            () => assign(inOneStep(emitter, x, y)),
          );
          return result;
        }),
      );
    },
    host: (args, types, type) =>
      onNumbers((a, b) => ({ unscaled: digitsAt(divide(a, b), scaleOf(type), rounding), scale: scaleOf(type) }))(
        args,
        types,
        type,
      ),
  };
}

function divideRounding(emitter: Emitter, dividend: I64, divisor: I64, rounding: Rounding): I64 {
  const { f } = emitter;
  emitter.failIf(divisor.isZero(), DIVISION_BY_ZERO);
  const [a, b] = [dividend, divisor].map((value) => f.let(value.xor(value.shr(63)).sub(value.shr(63))));
  const sign = f.let(dividend.xor(divisor).shr(63));
  const quotient = f.let(a.divU(b));
  const rest = f.let(a.sub(quotient.mul(b)));
  const carry = roundsOutward(rounding, sign, rest.ne(0), () => rest.geU(b.sub(rest)));
  return quotient.add(carry.toI64U()).xor(sign).sub(sign);
}

/** Far more than a double's quotient and an exact one's last digit can differ by. */
const CLEAR_GAP = 1e-13;

/** The sign of `a / b - c`. Doubles settle it unless the two are nearly equal. */
const compareQuotient: Implementation = always(
  {
    ...guarded((emitter, args) =>
      orHost(emitter, args, 'int', (giveUp) => {
        const { f } = emitter;
        const [a, b, c] = args.map((arg) => roughDouble(f, giveUp, arg));
        f.jumpIf(b.eq(0), giveUp);
        const gap = f.let(a.div(b).sub(c));
        const sign = f.variable(gap.gt(0).sub(gap.lt(0)));
        f.if(gap.abs().le(c.abs().mul(CLEAR_GAP)).and(c.ne(0)), () => {
          const [x, y] = args.slice(0, 2).map((arg) => looseOf(emitter, arg));
          f.set(sign, compareNumerics(f, divideLoose(f, giveUp, x, y), args[2].datum));
        });
        return intDatum(sign.toI64());
      }),
    ),
    range: { min: -1n, max: 1n },
  },
  onNumbers((a, b, c) => ({ unscaled: BigInt(compareNumbers(divide(a, b), c)), scale: 0 })),
);

const ROUNDINGS: readonly Rounding[] = ['nearest', 'towardZero', 'down', 'up'];

/** What `planner/rewrite/fuse-quotients.ts` calls. It gives each call its type. */
export const FUSED_QUOTIENTS: readonly ScalarFunction[] = [
  ...ROUNDINGS.map((rounding) => scalar(`quotient_${rounding}`, ['any', 'any'], NUMERIC, roundedQuotient(rounding))),
  scalar('compare_quotient', ['any', 'any', 'numeric'], INTEGER, compareQuotient),
];
