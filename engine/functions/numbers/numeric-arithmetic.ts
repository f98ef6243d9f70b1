import { atCommonScale, checkDivisor, MAX_NUMERIC_SCALE } from '../../../core/types/numeric.ts';
import type { FunctionBuilder } from '../../../wasm/function-builder.ts';
import type { I32, I64 } from '../../../wasm/scalars.ts';
import type { Datum, Form } from '../../values/datum.ts';
import { DIGITS_38, divideWide, isWideZero, LARGEST_PRODUCT, splitSign } from '../../values/digits.ts';
import {
  type Wide,
  wideAdd,
  wideMultiply,
  wideOutside,
  wideSubtract,
  wideToF64,
  wideWithSign,
} from '../../values/int128.ts';
import { always, harmless } from '../define.ts';
import type { ArgumentDomain, HostFunction, Implementation, Inline } from '../definition.ts';
import { difference, type Formula, product, sum, wideOf } from '../formula.ts';
import {
  atLargerScale,
  digitsOf,
  type Fixed,
  fixedArgument,
  fixedAt,
  inlineFixed,
  inlineLoose,
  looseOf,
  onCommonScale,
  onNumbers,
  scaleOfArgument,
  withScale,
} from './numeric-operands.ts';

// Sums, products and remainders whose type is NUMERIC. Where ranges prove that no digit is lost, the code is DECIMAL's.

function fixedPair(domains: readonly ArgumentDomain[]): [Fixed, Fixed] | undefined {
  const [a, b] = [fixedArgument(domains, 0), fixedArgument(domains, 1)];
  return a && b && [a, b];
}

function additive(
  combine: (a: Formula, b: Formula) => Formula,
  combineWide: (f: FunctionBuilder, a: Wide, b: Wide) => Wide,
  host: HostFunction,
): Implementation {
  const fixed = ([a, b]: [Fixed, Fixed]): Inline | undefined => {
    const [minScale, maxScale] = [Math.max(a.minScale, b.minScale), Math.max(a.maxScale, b.maxScale)];
    const digits = combine(fixedAt(a, maxScale), fixedAt(b, maxScale));
    return inlineFixed({ digits, minScale, maxScale }, ([x, y]) => scaleOfArgument(x).max(scaleOfArgument(y)));
  };
  const loose = inlineLoose('loose', ({ f }, giveUp, ...numbers) => {
    const { digits, scale } = atLargerScale(f, giveUp, numbers);
    const result = combineWide(f, digits[0], digits[1]);
    f.jumpIf(wideOutside(result, DIGITS_38), giveUp);
    return withScale(result, scale);
  });
  return {
    specialize: (domains) => {
      const pair = fixedPair(domains);
      return (pair && fixed(pair)) ?? loose;
    },
    host,
  };
}

export const NUMERIC_SUM: Implementation = additive(
  sum,
  wideAdd,
  onCommonScale((a, b) => a + b),
);
export const NUMERIC_DIFFERENCE: Implementation = additive(
  difference,
  wideSubtract,
  onCommonScale((a, b) => a - b),
);

function fixedProduct([a, b]: [Fixed, Fixed]): Inline | undefined {
  const [minScale, maxScale] = [a.minScale + b.minScale, a.maxScale + b.maxScale];
  const digits = product(a.digits, b.digits);
  return inlineFixed({ digits, minScale, maxScale }, ([x, y]) => scaleOfArgument(x).add(scaleOfArgument(y)));
}

const LOOSE_PRODUCT = inlineLoose('loose', ({ f }, giveUp, a, b) => {
  const scale = f.let(a.scale.add(b.scale));
  const estimate = wideToF64(f, digitsOf(a)).mul(wideToF64(f, digitsOf(b)));
  f.jumpIf(estimate.abs().gt(LARGEST_PRODUCT).or(scale.gt(MAX_NUMERIC_SCALE)), giveUp);
  const result = wideMultiply(f, digitsOf(a), digitsOf(b));
  f.jumpIf(wideOutside(result, DIGITS_38), giveUp);
  return withScale(result, scale);
});

export const NUMERIC_PRODUCT: Implementation = {
  specialize: (domains) => {
    const pair = fixedPair(domains);
    return (pair && fixedProduct(pair)) ?? LOOSE_PRODUCT;
  },
  host: onNumbers((a, b) => ({ unscaled: a.unscaled * b.unscaled, scale: a.scale + b.scale })),
};

/** Divides at one scale. `finish` gets the magnitudes of the quotient and of what is left, and the operands' signs. */
function wholeDivision(
  form: Form,
  finish: (f: FunctionBuilder, parts: Wide[], signs: I64[], scale: I32) => Datum,
): Inline {
  return inlineLoose(form, ({ f }, giveUp, ...numbers) => {
    const { digits, scale } = atLargerScale(f, giveUp, numbers);
    f.jumpIf(isWideZero(digits[1]), giveUp);
    const [[a, aSign], [b, bSign]] = digits.map((value) => splitSign(f, value));
    return finish(f, divideWide(f, a, b), [aSign, bSign], scale);
  });
}

export const NUMERIC_REMAINDER: Implementation = always(
  wholeDivision('loose', (f, [, rest], [sign], scale) => withScale(wideWithSign(f, rest, sign), scale)),
  onCommonScale((a, b) => a % checkDivisor(b)),
);

/** Gives a DECIMAL(38,0). */
export const WHOLE_QUOTIENT: Implementation = always(
  wholeDivision('wide', (f, [quotient], [aSign, bSign]) => wideWithSign(f, quotient, f.let(aSign.xor(bSign)))),
  onNumbers((...numbers) => {
    const [a, b] = atCommonScale(numbers).digits;
    return { unscaled: a / checkDivisor(b), scale: 0 };
  }),
);

/** A function that changes the digits and keeps the scale. */
export function onDigits(change: (digits: Formula) => Formula): Implementation {
  return {
    specialize: (domains) => {
      const value = fixedArgument(domains, 0);
      const fixed = value && inlineFixed({ ...value, digits: change(value.digits) }, ([x]) => scaleOfArgument(x));
      const digits = change(looseDigits);
      return (
        fixed ?? harmless((emitter, args) => withScale(wideOf(digits.emit(emitter, args)), scaleOfArgument(args[0])))
      );
    },
  };
}

/** The digits of the first argument, at its own scale. */
export const looseDigits: Formula = {
  range: DIGITS_38,
  canFail: false,
  emit: (emitter, [value]) => digitsOf(looseOf(emitter, value)),
};
