import { required } from '../../core/errors.ts';
import type { ExactNumber } from '../../core/types/decimal.ts';
import { formatValue } from '../../core/types/format-value.ts';
import { digitsAt } from '../../core/types/numeric.ts';
import { parseValue } from '../../core/types/parse-value.ts';
import { isExactNumber, isFloat, isInteger, NUMERIC, REAL, type SqlType, scaleOf } from '../../core/types/sql-type.ts';
import { rangeOfType, type Value } from '../../core/types/value.ts';
import { overflowOf, withinType } from '../../core/types/value-errors.ts';
import type { F64 } from '../../wasm/scalars.ts';
import { asForm, boolDatum, type Form, floatDatum, formOf, intDatum } from '../values/datum.ts';
import { bytesCast } from './bytes/functions.ts';
import {
  always,
  bytesOf,
  floatOf,
  guarded,
  HOSTED,
  harmless,
  hosted,
  hostOf,
  IDENTITY,
  intOf,
  orHost,
} from './define.ts';
import type { Argument, ArgumentDomain, Emitter, HostFunction, Implementation, Inline } from './definition.ts';
import { byFormula, largestMagnitude, shifted, within } from './formula.ts';
import { JSON_FROM_TEXT } from './json/from-text.ts';
import { JSON_ORDER_KEY } from './json/order.ts';
import { jsonToScalar } from './json/to-scalar.ts';
import { PATH_FROM_TEXT } from './jsonpath/paths.ts';
import { doubleToDecimal, exactFloat } from './numbers/float-to-decimal.ts';
import { checkOverflow, checkUnderflow, exactToDouble, roundedTo } from './numbers/floats.ts';
import { EXACT_TO_NUMERIC, FLOAT_TO_NUMERIC, NUMERIC_TO_DOUBLE, toFixed } from './numbers/numeric-casts.ts';
import { textReader } from './text/read.ts';
import { plainMomentsOf, textWriter } from './text/write.ts';
import { betweenTimes } from './time/casts.ts';
import { forUsualRange } from './usual-range.ts';

// The code of every cast, chosen by its two types.

/** How to compute a cast that `canCast` allows, or the one that `inSqlOrder` makes. */
export function castImplementation(from: SqlType, to: SqlType): Implementation {
  if (from.kind === 'null') return hosted(() => null);
  if (isExactNumber(from) && isExactNumber(to)) {
    return byFormula((value) => within(to, shifted(value, scaleOf(to) - scaleOf(from))));
  }
  if (from.kind === to.kind) return IDENTITY;
  if (to.kind === 'text') return toText(from);
  if (from.kind === 'jsonb' && to.kind === 'json') return toText(from);
  if (from.kind === 'json') return JSON_FROM_TEXT;
  if (to.kind === 'jsonpath') return PATH_FROM_TEXT;
  if (from.kind === 'text' && to.kind === 'jsonb') return JSON_FROM_TEXT;
  if (from.kind === 'text') return fromText(to, (text) => parseValue(text, to));
  if (from.kind === 'jsonb') return to.kind === 'bytea' ? JSON_ORDER_KEY : jsonToScalar(to);
  if (from.kind === 'bytea' || to.kind === 'bytea') return bytesCast(from, to);
  if (to.kind === 'numeric') return isFloat(from) ? FLOAT_TO_NUMERIC : EXACT_TO_NUMERIC;
  if (from.kind === 'numeric') return fromNumeric(to);
  if (isFloat(from)) return fromFloat(from, to);
  if (isFloat(to)) return to.kind === 'real' ? exactToReal(from) : EXACT_TO_DOUBLE;
  if (to.kind === 'boolean') return always(harmless((_, [value]) => boolDatum(intOf(value).ne(0))));
  if (from.kind === 'boolean') {
    return always(harmless((_, [{ datum }]) => intDatum(asForm('bool', datum).bit.toI64U()), { min: 0n, max: 1n }));
  }
  return betweenTimes(from, to);
}

function toText(from: SqlType): Implementation {
  const written = ([domain]: readonly ArgumentDomain[]): Inline | undefined => {
    const write = textWriter(domain);
    return write && guarded((emitter, [{ datum }]) => write(emitter, datum));
  };
  const plain = plainMomentsOf(from);
  return {
    specialize: (domains, text) =>
      plain ? forUsualRange(plain, domains, 0, text, written) : (written(domains) ?? HOSTED),
    host: hostOf((value: Value) => formatValue(value, from)),
  };
}

const widestFormOf = (type: SqlType): Form => formOf({ type, range: rangeOfType(type) });

function fromText(to: SqlType, parse: (text: string) => Value): Implementation {
  const read = textReader(to);
  if (!read) return hosted(parse);
  const form = widestFormOf(to);
  return always(
    guarded((emitter, args) => orHost(emitter, args, form, (giveUp) => read(emitter.f, bytesOf(args[0]), giveUp))),
    ([text]) => parse(text as string),
  );
}

function fromNumeric(to: SqlType): Implementation {
  if (to.kind === 'real') return hosted((number: ExactNumber) => parseValue(formatValue(number, NUMERIC), REAL));
  return to.kind === 'double' ? NUMERIC_TO_DOUBLE : toFixed('nearest');
}

function doubleOf({ f }: Emitter, { datum, range, type }: Argument): F64 {
  return exactToDouble(f, datum, required(range, "a number's range"), scaleOf(type));
}

const EXACT_TO_DOUBLE: Implementation = always(harmless((emitter, [value]) => floatDatum(doubleOf(emitter, value))));

/** The bits of a double that a REAL lacks. */
const DROPPED_BITS = 2 ** 29 - 1;

/** Goes by way of a double, unless that was itself rounded to halfway between two REALs. */
function exactToReal(from: SqlType): Implementation {
  const scale = scaleOf(from);
  const direct = harmless((emitter, [value]) => floatDatum(roundedTo(REAL, doubleOf(emitter, value))));
  const checked = guarded((emitter, args) =>
    orHost(emitter, args, 'float', (giveUp) => {
      const double = emitter.f.let(doubleOf(emitter, args[0]));
      emitter.f.jumpIf(
        double
          .bits()
          .and(DROPPED_BITS)
          .eq(2 ** 28),
        giveUp,
      );
      return floatDatum(roundedTo(REAL, double));
    }),
  );
  return {
    specialize: ([{ range }]) => (scale === 0 && range && largestMagnitude(range) <= 2n ** 53n ? direct : checked),
    host: hostOf((unscaled: bigint) => parseValue(`${unscaled}e-${scale}`, REAL)),
  };
}

function fromFloat(from: SqlType, to: SqlType): Implementation {
  if (to.kind === 'double') return IDENTITY;
  if (to.kind === 'decimal') {
    const host: HostFunction = ([value]) => withinType(digitsAt(exactFloat(value as number, from, to), to.scale), to);
    return { specialize: () => (from.kind === 'double' ? doubleToDecimal(to, 'nearest') : HOSTED), host };
  }
  return always(
    guarded((emitter, [argument]) => {
      const value = floatOf(argument);
      const rounded = emitter.f.let(isInteger(to) ? value.nearest() : roundedTo(to, value));
      const range = rangeOfType(to);
      if (range) {
        const fits = rounded.ge(Number(range.min)).and(rounded.lt(-Number(range.min)));
        emitter.failIf(fits.isZero(), overflowOf(to));
        return intDatum(rounded.toI64());
      }
      checkOverflow(emitter, rounded, [value], to);
      checkUnderflow(emitter, rounded, value.ne(0), to);
      return floatDatum(rounded);
    }),
  );
}
