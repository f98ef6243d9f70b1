import type { FunctionBuilder, Label } from '../../wasm/function-builder.ts';
import type { F64, I64 } from '../../wasm/scalars.ts';

/*
 * Programs write a double with up to 17 digits, which is more than a double holds exactly, so one division no longer
 * finds it again. The division's remainder is therefore computed without rounding, by Dekker's method of splitting each
 * factor into halves whose products are exact, and corrects the quotient.
 */

/** Far more than the relative error of a correction. */
const MARGIN = 2 ** -30;

function halvesOf(f: FunctionBuilder, value: F64): [high: F64, low: F64] {
  const scaled = f.let(value.mul(2 ** 27 + 1));
  const high = f.let(scaled.sub(scaled.sub(value)));
  return [high, f.let(value.sub(high))];
}

/** `digits - quotient * power`, where the two sides are close. */
function remainderOf(f: FunctionBuilder, digits: I64, quotient: F64, power: F64): F64 {
  const [[a, b], [c, d]] = [halvesOf(f, quotient), halvesOf(f, power)];
  const product = f.let(quotient.mul(power));
  const productError = a.mul(c).sub(product).add(a.mul(d)).add(b.mul(c)).add(b.mul(d));
  const rounded = f.let(digits.toF64());
  return f.let(rounded.sub(product).sub(productError).add(digits.sub(rounded.toI64()).toF64()));
}

/**
 * The double nearest to `digits / power`, for up to 18 digits and a power of ten that is exact. It jumps to `leave` if
 * that is too close to call, or if the double `mustKeepDigits` and would not give the same ones back.
 */
export function nearestDouble(f: FunctionBuilder, digits: I64, power: F64, leave: Label, mustKeepDigits: boolean): F64 {
  const quotient = f.let(digits.toF64().div(power));
  const remainder = remainderOf(f, digits, quotient, power);
  const correction = f.let(remainder.div(power));
  const nearest = f.let(quotient.add(correction.mul(1 + MARGIN)));
  f.jumpIf(nearest.ne(quotient.add(correction.mul(1 - MARGIN))), leave);
  const errorInLastDigit = remainder.sub(nearest.sub(quotient).mul(power));
  if (mustKeepDigits) f.jumpIf(errorInLastDigit.abs().gt(0.5 - MARGIN), leave);
  return nearest;
}
