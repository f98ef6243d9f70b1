import { powerOfTen } from '../../../core/types/decimal.ts';
import { DOUBLE, type SqlType } from '../../../core/types/sql-type.ts';
import type { Range } from '../../../core/types/value.ts';
import { overflowOf } from '../../../core/types/value-errors.ts';
import type { FunctionBuilder } from '../../../wasm/function-builder.ts';
import type { F64, I32 } from '../../../wasm/scalars.ts';
import type { Datum } from '../../values/datum.ts';
import { wideDecimalToF64 } from '../../values/int128.ts';
import type { Emitter } from '../definition.ts';
import { largestMagnitude, lowOf, wideOf } from '../formula.ts';

/** 10^22 is the last power of ten that a double holds exactly. */
export const LAST_EXACT_POWER = 22;

export const isInfinite = (value: F64): I32 => value.abs().eq(Number.POSITIVE_INFINITY);

/** Rounds a double to what the type holds. */
export function roundedTo(type: SqlType, value: F64): F64 {
  return type.kind === 'real' ? value.toF32().toF64() : value;
}

/** As in PostgreSQL, it is an error for finite operands to give an infinite result. */
export function checkOverflow(emitter: Emitter, result: F64, operands: readonly F64[], type: SqlType = DOUBLE): void {
  emitter.f.if(isInfinite(result), () => {
    const anyInfinite = operands.map(isInfinite).reduce((a, b) => a.or(b));
    emitter.failIf(anyInfinite.isZero(), overflowOf(type));
  });
}

/** It is also an error for a result to round to zero. */
export function checkUnderflow(emitter: Emitter, result: F64, cannotBeZero: I32, type: SqlType = DOUBLE): void {
  emitter.failIf(result.eq(0).and(cannotBeZero), overflowOf(type, 'A value close to zero'));
}

/** The double nearest to an integer or a decimal. */
export function exactToDouble(f: FunctionBuilder, datum: Datum, range: Range, scale: number): F64 {
  if (scale === 0 && datum.form === 'int') return datum.value.toF64();
  if (scale > LAST_EXACT_POWER || largestMagnitude(range) > 2n ** 53n) return wideDecimalToF64(f, wideOf(datum), scale);
  return lowOf(datum)
    .toF64()
    .div(Number(powerOfTen(scale)));
}
