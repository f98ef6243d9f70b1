import { powerOfTen } from '../../core/types/decimal.ts';
import type { Range } from '../../core/types/value.ts';
import type { FunctionBuilder } from '../../wasm/function-builder.ts';
import { routine } from '../../wasm/routine.ts';
import { F64, f64, type I32, I64, i64 } from '../../wasm/scalars.ts';
import { type DatumOf, wideDatum } from './datum.ts';

// Signed 128-bit integers in two registers. Arithmetic wraps. Operands are read more than once, so pass locals.

export type Wide = DatumOf<'wide'>;

const LOW_32_BITS = 0xffff_ffff;

export function wideConstant(value: bigint): Wide {
  return wideDatum(i64(value), i64(value >> 64n));
}

export function wideAdd(f: FunctionBuilder, a: Wide, b: Wide): Wide {
  const low = f.let(a.low.add(b.low));
  return wideDatum(low, f.let(a.high.add(b.high).add(low.ltU(a.low).toI64U())));
}

export function wideSubtract(f: FunctionBuilder, a: Wide, b: Wide): Wide {
  return wideDatum(f.let(a.low.sub(b.low)), f.let(a.high.sub(b.high).sub(a.low.ltU(b.low).toI64U())));
}

/** Negates where `sign` is -1, and not where it is 0. */
export function wideWithSign(f: FunctionBuilder, a: Wide, sign: I64): Wide {
  return wideSubtract(f, wideDatum(a.low.xor(sign), a.high.xor(sign)), wideDatum(sign, sign));
}

export function wideLess(a: Wide, b: Wide): I32 {
  return a.high.eq(b.high).select(a.low.ltU(b.low), a.high.lt(b.high));
}

export function wideOutside(a: Wide, { min, max }: Range): I32 {
  return wideLess(a, wideConstant(min)).or(wideLess(wideConstant(max), a));
}

export function wideFits64(a: Wide): I32 {
  return a.high.eq(a.low.shr(63));
}

/** The whole product of two signed 64-bit integers. */
export function wideProduct(f: FunctionBuilder, a: I64, b: I64): Wide {
  return wideDatum(f.let(a.mul(b)), highProduct(f, a, b, 'shr'));
}

/** The same in half the steps, when `small` fits 32 signed bits. */
export function wideProductBySmall(f: FunctionBuilder, a: I64, small: I64): Wide {
  const carry = a.and(LOW_32_BITS).mul(small).shr(32);
  return wideDatum(f.let(a.mul(small)), f.let(a.shr(32).mul(small).add(carry).shr(32)));
}

export function wideMultiply(f: FunctionBuilder, a: Wide, b: Wide): Wide {
  const high = highProduct(f, a.low, b.low, 'shrU').add(a.low.mul(b.high)).add(a.high.mul(b.low));
  return wideDatum(f.let(a.low.mul(b.low)), f.let(high));
}

/** Long multiplication in 32-bit digits. The shift says whether the operands are signed. */
function highProduct(f: FunctionBuilder, a: I64, b: I64, shift: 'shr' | 'shrU'): I64 {
  const [a0, a1, b0, b1] = [a.and(LOW_32_BITS), a[shift](32), b.and(LOW_32_BITS), b[shift](32)].map((digit) =>
    f.let(digit),
  );
  const first = f.let(a1.mul(b0).add(a0.mul(b0).shrU(32)));
  const second = a0.mul(b1).add(first.and(LOW_32_BITS));
  return f.let(a1.mul(b1).add(first[shift](32)).add(second[shift](32)));
}

/** Divides an unsigned number by a divisor below 2^32. */
const divideUnsigned = routine('divideUnsigned', [I64, I64, I64], [I64, I64], (f, low, high, divisor) => {
  const middle = f.let(high.remU(divisor).shl(32).or(low.shrU(32)));
  const bottom = middle.remU(divisor).shl(32).or(low.and(LOW_32_BITS));
  f.return(middle.divU(divisor).shl(32).or(bottom.divU(divisor)), high.divU(divisor));
});

/** Divides an unsigned number by a power of ten, rounding down. */
export function wideDropDigits(f: FunctionBuilder, a: Wide, digits: number): Wide {
  const [low, high] = [f.variable(a.low), f.variable(a.high)];
  f.if(
    high.isZero(),
    () => f.set(low, digits > 19 ? i64(0) : low.divU(powerOfTen(digits))),
    () => {
      for (let left = digits; left > 0; left -= 9) {
        const quotient = f.call(divideUnsigned, low, high, i64(powerOfTen(Math.min(left, 9))));
        f.set(low, quotient[0]);
        f.set(high, quotient[1]);
      }
    },
  );
  return wideDatum(low, high);
}

/** Exact up to 2^53, and within a unit in the last place beyond. */
export function wideToF64(f: FunctionBuilder, a: Wide): F64 {
  const result = f.variable(a.low.toF64());
  f.if(wideFits64(a).isZero(), () => {
    const high = a.high.toF64().mul(2 ** 64);
    f.set(result, high.add(a.low.toF64U()));
  });
  return result;
}

/** What rounding took from `a * b`, exactly (Dekker's product). */
export function productError(f: FunctionBuilder, a: F64, b: F64): F64 {
  const halves = (value: F64): [F64, F64] => {
    const spread = f.let(value.mul(2 ** 27 + 1));
    const top = f.let(spread.sub(spread.sub(value)));
    return [top, f.let(value.sub(top))];
  };
  const [[a1, a0], [b1, b0]] = [halves(a), halves(b)];
  return a1.mul(b1).sub(a.mul(b)).add(a1.mul(b0)).add(a0.mul(b1)).add(a0.mul(b0));
}

/** What rounding took from `a + b`, exactly (Knuth's sum). */
function sumError(f: FunctionBuilder, a: F64, b: F64): F64 {
  const sum = f.let(a.add(b));
  const fromB = f.let(sum.sub(a));
  return a.sub(sum.sub(fromB)).add(b.sub(fromB));
}

/** Divides at twice a double's precision. The divisor is `divisor + divisorRest`. */
export const preciseQuotient = routine(
  'preciseQuotient',
  [I64, I64, F64, F64],
  [F64],
  (f, low, high, divisor, divisorRest) => {
    const piece = (bits: I64, exponent: number): F64 => f.let(bits.toF64().mul(2 ** exponent));
    const top = piece(high.shr(22), 86);
    const middle = piece(high.shl(42).shrU(21).or(low.shrU(43)), 43);
    const bottom = piece(low.shl(21).shrU(21), 0);
    const upper = f.let(top.add(middle));
    const dividend = f.let(upper.add(bottom));
    const dividendRest = sumError(f, top, middle).add(sumError(f, upper, bottom));
    const estimate = f.let(dividend.div(divisor));
    const left = dividend.sub(estimate.mul(divisor)).sub(productError(f, estimate, divisor));
    f.return(estimate.add(left.add(dividendRest).sub(estimate.mul(divisorRest)).div(divisor)));
  },
);

/** The double nearest to `a / 10^scale`, which is what reading the decimal's text would give. */
export function wideDecimalToF64(f: FunctionBuilder, a: Wide, scale: number): F64 {
  const divisor = Number(powerOfTen(scale));
  const rest = Number(powerOfTen(scale) - BigInt(divisor));
  const precise = (): F64 => f.call(preciseQuotient, a.low, a.high, f64(divisor), f64(rest))[0];
  if (rest !== 0) return precise();
  const result = f.variable(a.low.toF64().div(divisor));
  const isRounded = a.low.add(2 ** 53).gtU(2 ** 54);
  f.if(isRounded.or(wideFits64(a).isZero()), () => f.set(result, precise()));
  return result;
}
