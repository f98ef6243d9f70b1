import type { ExactNumber } from '../../../core/types/decimal.ts';
import {
  atCommonScale,
  digitsAt,
  exactOf,
  MAX_NUMERIC_SCALE,
  type Rounding,
  toNumeric,
} from '../../../core/types/numeric.ts';
import { scaleOf } from '../../../core/types/sql-type.ts';
import { withinType } from '../../../core/types/value-errors.ts';
import type { FunctionBuilder, Label } from '../../../wasm/function-builder.ts';
import { type I32, i32 } from '../../../wasm/scalars.ts';
import {
  alignedDatum,
  asForm,
  type Datum,
  type DatumOf,
  type Form,
  ifAlignable,
  inForm,
  intDatum,
  looseDatum,
  ownScale,
  wideDatum,
} from '../../values/datum.ts';
import { appendZeros, DIGITS_38 } from '../../values/digits.ts';
import { type Wide, wideOutside } from '../../values/int128.ts';
import { isNumericDatum } from '../../values/numeric-order.ts';
import { bound, guarded, harmless, orHost } from '../define.ts';
import type { Argument, ArgumentDomain, Emitter, HostFunction, Inline } from '../definition.ts';
import { argument, type Formula, lowOf, shifted, wideOf } from '../formula.ts';

// How NUMERIC's functions see their arguments, which may also be integers or DECIMALs, and choose their results' form.

/** A number that is computed as a DECIMAL is: `digits` are at `maxScale`. */
export interface Fixed {
  readonly digits: Formula;
  readonly minScale: number;
  readonly maxScale: number;
}

/** Undefined if the argument is loose. */
export function fixedArgument(domains: readonly ArgumentDomain[], index: number): Fixed | undefined {
  const { type, alignment } = domains[index];
  const scale = scaleOf(type);
  if (type.kind !== 'numeric') return { digits: argument(domains, index), minScale: scale, maxScale: scale };
  if (!alignment) return undefined;
  const { range, minScale, maxScale } = alignment;
  const emit: Formula['emit'] = (_, args) => intDatum(asForm('aligned', args[index].datum).value);
  return { digits: { range, canFail: false, emit }, minScale, maxScale };
}

/** The digits at a scale that may be smaller. */
export function fixedAt({ digits, maxScale }: Fixed, scale: number, rounding?: Rounding): Formula {
  return shifted(digits, scale - maxScale, rounding);
}

export function scaleOfArgument({ type, datum }: Argument): I32 {
  return datum.form === 'aligned' ? ownScale(datum) : datum.form === 'loose' ? datum.scale : i32(scaleOf(type));
}

/** In locals, with its own scale. */
export function looseOf({ f }: Emitter, argument: Argument): DatumOf<'loose'> {
  const { datum } = argument;
  if (isNumericDatum(datum)) return bound(f, asForm('loose', inForm('loose', datum)));
  return bound(f, withScale(wideOf(datum), scaleOfArgument(argument)));
}

export const withScale = ({ low, high }: Wide, scale: I32): DatumOf<'loose'> => looseDatum(low, high, scale);
export const digitsOf = ({ low, high }: DatumOf<'loose'>): Wide => wideDatum(low, high);

/** The code of a fixed result, unless it might have to be rounded or would need a wide division to be loose. */
export function inlineFixed(result: Fixed, scaleIn: (args: readonly Argument[]) => I32): Inline | undefined {
  const { digits, minScale, maxScale } = result;
  if (digits.canFail || maxScale > MAX_NUMERIC_SCALE) return undefined;
  const alignment = ifAlignable({ minScale, maxScale, range: digits.range });
  if (alignment) {
    const code = harmless((emitter, args) => alignedDatum(lowOf(digits.emit(emitter, args)), scaleIn(args), alignment));
    return { ...code, alignment };
  }
  if (minScale < maxScale) return undefined;
  return harmless((emitter, args) => withScale(wideOf(digits.emit(emitter, args)), i32(maxScale)));
}

/** Code over loose arguments, which leaves a row to the host by jumping to `giveUp`. */
export function inlineLoose(
  form: Form,
  compute: (emitter: Emitter, giveUp: Label, ...numbers: DatumOf<'loose'>[]) => Datum,
): Inline {
  return guarded((emitter, args) =>
    orHost(emitter, args, form, (giveUp) => compute(emitter, giveUp, ...args.map((arg) => looseOf(emitter, arg)))),
  );
}

/** The digits of two numbers at the larger of their scales. */
export function atLargerScale(
  f: FunctionBuilder,
  giveUp: Label,
  numbers: readonly DatumOf<'loose'>[],
): { digits: Wide[]; scale: I32 } {
  const scale = f.let(numbers[0].scale.max(numbers[1].scale));
  const digits = numbers.map((number) => {
    const [low, high] = [f.variable(number.low), f.variable(number.high)];
    f.if(number.scale.ne(scale), () => {
      const [longer, fits] = appendZeros(f, number, scale.sub(number.scale));
      f.jumpIf(fits.isZero().or(wideOutside(longer, DIGITS_38)), giveUp);
      f.set(low, longer.low);
      f.set(high, longer.high);
    });
    return wideDatum(low, high);
  });
  return { digits, scale };
}

/** Adapts a JS function of exact numbers. Its result is rounded to what the call's type holds. */
export function onNumbers(compute: (...numbers: ExactNumber[]) => ExactNumber): HostFunction {
  return (args, types, result) => {
    const number = compute(...args.map((value, index) => exactOf(value, types[index])));
    return result.kind === 'numeric' ? toNumeric(number) : withinType(digitsAt(number, scaleOf(result)), result);
  };
}

/** The same, for a function of the digits at the largest of the arguments' scales, which is also its result's. */
export function onCommonScale(compute: (...digits: bigint[]) => bigint): HostFunction {
  return onNumbers((...numbers) => {
    const { digits, scale } = atCommonScale(numbers);
    return { unscaled: compute(...digits), scale };
  });
}
