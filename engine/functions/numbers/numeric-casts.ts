import { required } from '../../../core/errors.ts';
import { powerOfTen } from '../../../core/types/decimal.ts';
import { formatValue } from '../../../core/types/format-value.ts';
import { digitsAt, exactOf, type Rounding, toNumeric, trimScale } from '../../../core/types/numeric.ts';
import { parseValue } from '../../../core/types/parse-value.ts';
import { DOUBLE, NUMERIC, type SqlType, scaleOf } from '../../../core/types/sql-type.ts';
import { rangeOfType } from '../../../core/types/value.ts';
import { withinType } from '../../../core/types/value-errors.ts';
import type { FunctionBuilder, Label } from '../../../wasm/function-builder.ts';
import { routine } from '../../../wasm/routine.ts';
import { F64, f64, I32, I64, i32 } from '../../../wasm/scalars.ts';
import { asForm, type DatumOf, floatDatum, formOf, intDatum, wideDatum } from '../../values/datum.ts';
import { rescaled } from '../../values/digits.ts';
import { preciseQuotient, productError, type Wide, wideFits64, wideOutside, wideToF64 } from '../../values/int128.ts';
import { byValue, isNumericDatum } from '../../values/numeric-order.ts';
import { floatOf, guarded, HOSTED, harmless, orHost } from '../define.ts';
import type { Argument, Implementation } from '../definition.ts';
import { inlineFormula, wideOf, within } from '../formula.ts';
import { doubleToNumeric, exactFloat } from './float-to-decimal.ts';
import { exactToDouble, LAST_EXACT_POWER } from './floats.ts';
import { onDigits } from './numeric-arithmetic.ts';
import { fixedArgument, fixedAt, inlineLoose, withScale } from './numeric-operands.ts';

// Casts to and from NUMERIC, and the steps of them that other functions share.

/** Two exact doubles multiply to any power of ten up to this. */
const LAST_PRECISE_POWER = 2 * LAST_EXACT_POWER;

/** Exact up to 10^22. */
function floatPowerOfTen(exponent: I32): F64 {
  const factors = [1, 2, 4, 8, 16, 32].map((bit) => exponent.and(bit).select(f64(Number(powerOfTen(bit))), f64(1)));
  return factors.reduce((a, b) => a.mul(b));
}

const NEAREST_DOUBLE = routine('numericToDouble', [I64, I64, I32], [F64], (f, low, high, scale) => {
  const exponent = f.let(scale.minU(LAST_EXACT_POWER));
  const first = f.let(floatPowerOfTen(exponent));
  const isExact = wideFits64(wideDatum(low, high)).and(low.add(2 ** 53).leU(2 ** 54));
  f.if(isExact.and(exponent.eq(scale)), () => f.return(low.toF64().div(first)));
  const second = f.let(floatPowerOfTen(f.let(scale.sub(exponent))));
  f.return(f.call(preciseQuotient, low, high, first.mul(second), productError(f, first, second))[0]);
});

/** Within a few units in the last place of any exact number. */
export function roughDouble(f: FunctionBuilder, giveUp: Label, { datum, type }: Argument): F64 {
  const { low, high, scale } = isNumericDatum(datum) ? byValue(datum) : withScale(wideOf(datum), i32(scaleOf(type)));
  f.jumpIf(scale.gt(LAST_PRECISE_POWER), giveUp);
  const digits = datum.form === 'int' || datum.form === 'aligned' ? low.toF64() : wideToF64(f, wideDatum(low, high));
  return f.let(digits.div(floatPowerOfTen(scale)));
}

/** A loose number as an integer or a DECIMAL. */
export function looseToFixed(
  f: FunctionBuilder,
  giveUp: Label,
  value: DatumOf<'loose'>,
  type: SqlType,
  rounding: Rounding,
): Wide {
  const [digits, fits] = rescaled(f, value, i32(scaleOf(type)), rounding);
  f.jumpIf(fits.isZero().or(wideOutside(digits, required(rangeOfType(type), "a type's range"))), giveUp);
  return digits;
}

/** Rounds the first argument to the scale of the call's type, which is an integer or a DECIMAL. */
export function toFixed(rounding: Rounding): Implementation {
  return {
    specialize: (domains, type) => {
      const fixed = fixedArgument(domains, 0);
      if (fixed) return inlineFormula(within(type, fixedAt(fixed, scaleOf(type), rounding)));
      const form = formOf({ type, range: rangeOfType(type) });
      return inlineLoose(form, ({ f }, giveUp, value) => looseToFixed(f, giveUp, value, type, rounding));
    },
    host: ([value], [from], type) => withinType(digitsAt(exactOf(value, from), scaleOf(type), rounding), type),
  };
}

export const EXACT_TO_NUMERIC: Implementation = onDigits((digits) => digits);

export const NUMERIC_TO_DOUBLE: Implementation = {
  specialize: ([{ alignment }]) => {
    if (alignment) {
      return harmless(({ f }, [{ datum }]) => {
        const digits = intDatum(asForm('aligned', datum).value);
        return floatDatum(exactToDouble(f, digits, alignment.range, alignment.maxScale));
      });
    }
    return inlineLoose('float', ({ f }, giveUp, { low, high, scale }) => {
      f.jumpIf(scale.gt(LAST_PRECISE_POWER), giveUp);
      return floatDatum(f.call(NEAREST_DOUBLE, low, high, scale)[0]);
    });
  },
  host: ([value], [type]) => parseValue(formatValue(value, type), DOUBLE),
};

/** As in PostgreSQL, a float is read at the digits that it is sure of, less the zeros that end them. */
export const FLOAT_TO_NUMERIC: Implementation = {
  specialize: ([{ type }]) => {
    if (type.kind === 'real') return HOSTED;
    return guarded((emitter, args) =>
      orHost(emitter, args, 'loose', (giveUp) => doubleToNumeric(emitter, floatOf(args[0]), giveUp)),
    );
  },
  host: ([value], [type]) => toNumeric(trimScale(exactFloat(value as number, type, NUMERIC))),
};
