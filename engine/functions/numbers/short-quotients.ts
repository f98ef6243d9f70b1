import { powerOfTen } from '../../../core/types/decimal.ts';
import { GROUP_DIGITS, QUOTIENT_DIGITS } from '../../../core/types/numeric.ts';
import type { FunctionBuilder, Label } from '../../../wasm/function-builder.ts';
import { load } from '../../../wasm/memory.ts';
import { type F64, type I32, type I64, i32 } from '../../../wasm/scalars.ts';
import { type DatumOf, wideDatum } from '../../values/datum.ts';
import { smallWide } from '../../values/digits.ts';
import { wideAdd, wideOutside, wideWithSign } from '../../values/int128.ts';
import type { Argument, Emitter } from '../definition.ts';
import { largestMagnitude, wideOf } from '../formula.ts';
import { type Fixed, scaleOfArgument, withScale } from './numeric-operands.ts';

// The exact quotient of two numbers of everyday size, with no loop. A double gives its first fifteen digits. What that
// leaves over is small, so it can be found modulo 2^64, and one machine division gives the other digits.

export const MOST_SHORT_SCALE = 12;
const [LARGEST_DIVIDEND, LARGEST_DIVISOR] = [10n ** 15n - 1n, 10n ** 12n - 1n];
/** Below this, the double's error is within the bits that are dropped from it. */
const LARGEST_ESTIMATE = 2 ** 69;
const DROPPED_BITS = 20;

/** Each power of ten as a double, and modulo 2^64. */
const POWERS = Buffer.alloc(64 * 16);
for (let exponent = 0; exponent < 64; exponent++) {
  const power = 10n ** BigInt(exponent);
  POWERS.writeDoubleLE(Number(power), 16 * exponent);
  POWERS.writeBigUInt64LE(BigInt.asUintN(64, power), 16 * exponent + 8);
}

/** The first group of digits that is not zero, and its place, of a magnitude at a scale. */
function leadingGroup(
  f: FunctionBuilder,
  powers: I32,
  magnitude: F64,
  { digits, maxScale }: Fixed,
): { place: I32; group: F64 } {
  const padding = -maxScale & (GROUP_DIGITS - 1);
  const starts = [1, 2, 3, 4].map((group) => powerOfTen(GROUP_DIGITS * group - padding));
  const reached = starts.filter((start) => start <= largestMagnitude(digits.range));
  const groups = f.let(reached.reduce((count, start) => count.add(magnitude.ge(Number(start))), i32(0)));
  // Divided without its padding, which could take it past a double's digits.
  const unit = load.f64(powers.add(f.let(groups.mul(GROUP_DIGITS).sub(padding)).max(0).mul(16)));
  return {
    place: magnitude.eq(0).select(i32(0), groups.sub((maxScale + padding) / GROUP_DIGITS)),
    group: groups.select(magnitude.div(unit).floor(), magnitude.mul(10 ** padding)),
  };
}

/** Jumps to `tooLong` for longer numbers, and for a divisor of zero. */
export function divideShort(
  emitter: Emitter,
  tooLong: Label,
  operands: readonly Fixed[],
  args: readonly Argument[],
): DatumOf<'loose'> {
  const { f } = emitter;
  const powers = emitter.constantBytes(POWERS);
  const signed = [LARGEST_DIVIDEND, LARGEST_DIVISOR].map((max, index): I64 => {
    const { digits } = operands[index];
    const value = wideOf(digits.emit(emitter, args));
    if (largestMagnitude(digits.range) > max) f.jumpIf(wideOutside(value, { min: -max, max }), tooLong);
    return value.low;
  });
  const [a, b] = signed.map((value) => f.let(value.xor(value.shr(63)).sub(value.shr(63))));
  const [x, y] = [a, b].map((value) => f.let(value.toF64()));
  const ratio = f.let(x.div(y));
  const [top, bottom] = [x, y].map((value, index) => leadingGroup(f, powers, value, operands[index]));
  const place = top.place.sub(bottom.place).sub(top.group.le(bottom.group));
  const wanted = f.let(i32(QUOTIENT_DIGITS).sub(place.mul(GROUP_DIGITS)));
  const scale = args.reduce((most, arg) => f.let(most.max(scaleOfArgument(arg))), wanted);
  const zeros = f.let(scale.add(operands[1].maxScale - operands[0].maxScale));
  f.jumpIf(zeros.geU(POWERS.length / 16), tooLong);
  const power = f.let(powers.add(zeros.mul(16)));
  const estimate = f.let(ratio.mul(load.f64(power)));
  f.jumpIf(estimate.lt(LARGEST_ESTIMATE).isZero(), tooLong);
  const upper = f.let(
    estimate
      .mul(2 ** -DROPPED_BITS)
      .toI64()
      .sub(1),
  );
  const below = wideDatum(f.let(upper.shl(DROPPED_BITS)), upper.shr(64 - DROPPED_BITS));
  const left = a.mul(load.i64(power, 8)).sub(below.low.mul(b));
  const magnitude = wideAdd(f, below, smallWide(left.add(b.shrU(1)).divU(b)));
  return withScale(wideWithSign(f, magnitude, f.let(signed[0].xor(signed[1]).shr(63))), scale);
}
