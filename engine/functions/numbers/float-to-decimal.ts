import { QuoinError } from '../../../core/errors.ts';
import { type ExactNumber, exactNumberOf, powerOfTen } from '../../../core/types/decimal.ts';
import { MAX_DECIMAL_DIGITS, type SqlType, scaleOf, typeName, wholeDigitsOf } from '../../../core/types/sql-type.ts';
import type { FunctionBuilder, Label } from '../../../wasm/function-builder.ts';
import { load } from '../../../wasm/memory.ts';
import type { F64, I32, I64 } from '../../../wasm/scalars.ts';
import { i32, i64 } from '../../../wasm/scalars.ts';
import { type Datum, intDatum, LAST_NARROW_POWER, looseDatum } from '../../values/datum.ts';
import { productError, wideProduct } from '../../values/int128.ts';
import { datumVariable, floatOf, guarded, orHost } from '../define.ts';
import type { Emitter, Inline } from '../definition.ts';
import { LAST_EXACT_POWER } from './floats.ts';

// A DOUBLE is read at 15 significant digits before it is rounded, so that 1.005, which is stored as 1.00499…, is 1.01.

const DOUBLE_DIGITS = 15;
const REAL_DIGITS = 6;
const POWERS = new Uint8Array(
  Float64Array.from({ length: LAST_EXACT_POWER + 1 }, (_, exponent) => Number(powerOfTen(exponent))).buffer,
);

/** The significant digits that every float of the type holds. */
export const sureDigitsOf = ({ kind }: SqlType): number => (kind === 'real' ? REAL_DIGITS : DOUBLE_DIGITS);

export type DecimalRounding = 'nearest' | 'towardZero';

/** A float on its way to an exact type. */
export function exactFloat(value: number, from: SqlType, to: SqlType): ExactNumber {
  if (!Number.isFinite(value))
    throw new QuoinError('numeric_value_out_of_range', `${typeName(to)} cannot hold ${value}.`);
  return exactNumberOf(value, sureDigitsOf(from));
}

/** The integer nearest to the exact product, which is below 10^15. */
function nearestProduct(f: FunctionBuilder, size: F64, power: F64): F64 {
  const scaled = f.let(size.mul(power));
  const nearest = f.variable(scaled.nearest());
  f.if(scaled.sub(nearest).abs().eq(0.5), () => {
    const error = f.let(productError(f, size, power));
    f.if(error.ne(0), () => f.set(nearest, error.gt(0).select(scaled.ceil(), scaled.floor())));
  });
  return nearest;
}

/** A positive double as `digits / 10^scale`, with 15 digits. Gives up outside about 1e-8 to 1e15. */
function significantDigits(
  f: FunctionBuilder,
  size: F64,
  powerAt: (exponent: I32) => F64,
  giveUp: Label,
): { digits: I64; scale: I32 } {
  const binaryExponent = size.bits().shrU(52).toI32().sub(1023);
  // 1233 / 4096 is log10(2). The estimate is the decimal exponent or one less.
  const estimate = binaryExponent.mul(1233).shr(12);
  const scale = f.variable(estimate.mul(-1).add(DOUBLE_DIGITS - 1));
  f.jumpIf(scale.sub(1).geU(LAST_EXACT_POWER), giveUp);
  f.set(scale, scale.sub(size.mul(powerAt(scale)).ge(10 ** DOUBLE_DIGITS)));
  return { digits: f.let(nearestProduct(f, size, f.let(powerAt(scale))).toI64()), scale };
}

function roundInline(emitter: Emitter, value: F64, rounding: DecimalRounding, type: SqlType, giveUp: Label): Datum {
  const { f } = emitter;
  const powers = emitter.constantBytes(POWERS);
  const powerAt = (exponent: I32): F64 => load.f64(powers.add(exponent.shl(3)));
  const places = scaleOf(type);
  const size = f.let(value.abs());
  const [result, assign] = datumVariable(f, 'wide');
  // The host decides values that might round up to the type's limit, and NaN.
  const limit = Number(powerOfTen(Math.min(wholeDigitsOf(type), MAX_DECIMAL_DIGITS))) * (1 - 1e-14) - 10 ** -places;
  f.jumpIf(size.lt(limit).isZero(), giveUp);
  f.if(size.ge(0.4 * 10 ** -places), () => {
    const { digits, scale } = significantDigits(f, size, powerAt, giveUp);
    const excess = f.let(scale.sub(places));
    const distance = f.let(excess.lt(0).select(excess.mul(-1), excess));
    f.jumpIf(distance.gt(LAST_NARROW_POWER), giveUp);
    const power = f.let(powerAt(distance).toI64());
    const signed = (magnitude: I64): I64 => f.let(value.lt(0).select(magnitude.mul(-1), magnitude));
    const half = rounding === 'nearest' ? power.shrU(1) : 0;
    f.if(
      excess.gt(0),
      () => assign(intDatum(signed(digits.add(half).divU(power)))),
      () => assign(wideProduct(f, signed(digits), power)),
    );
  });
  return result;
}

/** Rounds a DOUBLE, the first argument, to the scale of `type`. The definition's host takes the extreme values. */
export function doubleToDecimal(type: SqlType, rounding: DecimalRounding): Inline {
  return guarded((emitter, args) =>
    orHost(emitter, args, 'wide', (giveUp) => roundInline(emitter, floatOf(args[0]), rounding, type, giveUp)),
  );
}

export function doubleToNumeric(emitter: Emitter, value: F64, giveUp: Label): Datum {
  const { f } = emitter;
  const powers = emitter.constantBytes(POWERS);
  const [digits, scale] = [f.variable(i64(0)), f.variable(i32(0))];
  f.if(value.ne(0), () => {
    const read = significantDigits(f, f.let(value.abs()), (exponent) => load.f64(powers.add(exponent.shl(3))), giveUp);
    f.set(digits, read.digits);
    f.set(scale, read.scale);
    for (const zeros of [8, 4, 2, 1]) {
      const shorter = f.let(digits.divU(powerOfTen(zeros)));
      const drops = f.let(shorter.mul(powerOfTen(zeros)).eq(digits).and(scale.ge(zeros)));
      f.set(digits, drops.select<I64>(shorter, digits));
      f.set(scale, scale.sub(drops.mul(zeros)));
    }
  });
  const signed = f.let(value.lt(0).select<I64>(digits.mul(-1), digits));
  return looseDatum(signed, signed.shr(63), scale);
}
