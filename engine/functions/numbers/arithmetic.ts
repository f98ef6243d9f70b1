import { QuoinError } from '../../../core/errors.ts';
import { powerOfTen, rescale } from '../../../core/types/decimal.ts';
import {
  BIGINT,
  DOUBLE,
  decimal,
  INTEGER,
  MAX_DECIMAL_DIGITS,
  REAL,
  SMALLINT,
  type SqlType,
  scaleOf,
  wholeDigitsOf,
} from '../../../core/types/sql-type.ts';
import { type Range, rangeContains } from '../../../core/types/value.ts';
import { outOfRangeMessage } from '../../../core/types/value-errors.ts';
import type { Expr } from '../../../planner/logical/expr.ts';
import type { FunctionBuilder } from '../../../wasm/function-builder.ts';
import { load } from '../../../wasm/memory.ts';
import type { F64, I64 } from '../../../wasm/scalars.ts';
import { type Datum, floatDatum, INT64, intDatum } from '../../values/datum.ts';
import { alias, always, floatOf, guarded, HOSTED, harmless, hostOf, NEVER_FAILS, orHost, scalar } from '../define.ts';
import type { ArgumentDomain, Emitter, HostFunction, Implementation, ScalarFunction } from '../definition.ts';
import {
  argument,
  byFormula,
  difference,
  type Formula,
  fits64,
  INT32,
  inlineFormula,
  largestMagnitude,
  lowOf,
  negated,
  product,
  rangeOver,
  shifted,
  step,
  sum,
  wideOf,
  within,
} from '../formula.ts';
import { wideFits64, wideToF64 } from '../int128.ts';
import { binaryMath } from '../math-imports.ts';
import { checkOverflow, checkUnderflow, DIVISION_BY_ZERO, isInfinite, roundedTo } from './floats.ts';

export const INTEGER_TYPES: readonly SqlType[] = [SMALLINT, INTEGER, BIGINT];

export const typeOfFirst = ([first]: readonly Expr[]): SqlType => first.type;

const commonScale = (args: readonly { type: SqlType }[]): number => Math.max(...args.map(({ type }) => scaleOf(type)));

function sumType(args: readonly Expr[]): SqlType {
  const scale = commonScale(args);
  return decimal(Math.max(...args.map(({ type }) => wholeDigitsOf(type))) + 1 + scale, scale);
}

function productType([{ type: a }, { type: b }]: readonly Expr[]): SqlType {
  const scale = scaleOf(a) + scaleOf(b);
  if (scale <= MAX_DECIMAL_DIGITS) return decimal(wholeDigitsOf(a) + wholeDigitsOf(b) + scale, scale);
  throw new QuoinError(
    'DATA',
    `A product with ${scale} decimal places is out of range for DECIMAL, which holds at most ` +
      `${MAX_DECIMAL_DIGITS} digits. Round an operand, or cast it to DOUBLE PRECISION.`,
  );
}

function remainderType(args: readonly Expr[]): SqlType {
  const scale = commonScale(args);
  return decimal(Math.min(...args.map(({ type }) => wholeDigitsOf(type))) + scale, scale);
}

/** The arguments at the largest of their scales. */
export function aligned(domains: readonly ArgumentDomain[]): Formula[] {
  const scale = commonScale(domains);
  return domains.map(({ type }, index) => shifted(argument(domains, index), scale - scaleOf(type)));
}

/** The same for a JS function. Arguments other than DECIMAL stay as they are. */
export function onAligned(compute: (...args: bigint[]) => bigint): HostFunction {
  return (args, types, result) => {
    const scale = Math.max(...types.map(scaleOf));
    const values = args.map((value, index) =>
      types[index].kind === 'decimal' ? rescale(value as bigint, scaleOf(types[index]), scale) : value,
    );
    return hostOf(compute)(values, types, result);
  };
}

function additive(combine: (a: Formula, b: Formula) => Formula): Implementation {
  return {
    specialize: (domains, result) => {
      const [a, b] = aligned(domains);
      return inlineFormula(within(result, combine(a, b)));
    },
  };
}

const multiply: Implementation = {
  specialize: (domains, result) => inlineFormula(within(result, product(argument(domains, 0), argument(domains, 1)))),
};

const holds = ({ min, max }: Range, value: bigint): boolean => min <= value && value <= max;

/** A processor multiplies several times faster than it divides, so a constant divisor becomes its reciprocal. */
function divideByConstant(emitter: Emitter, dividend: I64, divisor: bigint): I64 {
  const shift = 31n + BigInt((divisor - 1n).toString(2).length);
  const factors = BigInt64Array.of((1n << shift) / divisor + 1n, shift);
  const address = emitter.constantBytes(new Uint8Array(factors.buffer));
  return dividend.mul(load.i64(address)).shr(load.i64(address, 8)).sub(dividend.shr(63));
}

function suitsReciprocal(dividend: Range, divisor: ArgumentDomain['constant']): divisor is bigint {
  return typeof divisor === 'bigint' && divisor > 1n && divisor <= INT32.max && rangeContains(INT32, dividend);
}

function quotientRange(dividend: Range, divisor: Range): Range {
  const divisors = [divisor.min, divisor.max, -1n, 1n].filter((value) => value !== 0n && holds(divisor, value));
  if (divisors.length === 0) return rangeOver(0n);
  return rangeOver(...divisors.flatMap((value) => [dividend.min / value, dividend.max / value]));
}

const integerDivision: Implementation = {
  specialize: (domains, result) => {
    const [a, b] = aligned(domains);
    const known = domains[1].constant;
    const range = quotientRange(a.range, b.range);
    const byReciprocal = suitsReciprocal(a.range, known);
    const divide = (emitter: Emitter, dividend: Datum, divisor: Datum): Datum => {
      const [x, y] = [lowOf(dividend), lowOf(divisor)];
      if (byReciprocal) return intDatum(divideByConstant(emitter, x, known));
      emitter.failIf(y.isZero(), DIVISION_BY_ZERO);
      if (!fits64(range)) emitter.failIf(x.eq(INT64.min).and(y.eq(-1)), outOfRangeMessage(result));
      return intDatum(x.div(y));
    };
    return inlineFormula(within(result, step(range, [a, b], divide, !byReciprocal)));
  },
};

/** A remainder has its dividend's sign, and is smaller than its divisor. */
function remainderRange({ min, max }: Range, divisor: Range): Range {
  const limit = rangeOver(largestMagnitude(divisor) - 1n, 0n).max;
  return { min: min >= 0n ? 0n : rangeOver(min, -limit).max, max: max <= 0n ? 0n : rangeOver(max, limit).min };
}

const exactRemainder: Implementation = {
  specialize: (domains) => {
    const [a, b] = aligned(domains);
    if (a.canFail || b.canFail) return HOSTED;
    const known = scaleOf(domains[1].type) === commonScale(domains) ? domains[1].constant : undefined;
    const range = remainderRange(a.range, b.range);
    if (suitsReciprocal(a.range, known)) {
      return inlineFormula(
        step(range, [a, b], (emitter, x, y) =>
          intDatum(lowOf(x).sub(divideByConstant(emitter, lowOf(x), known).mul(lowOf(y)))),
        ),
      );
    }
    return guarded((emitter, args) => {
      const [x, y] = [a.emit(emitter, args), b.emit(emitter, args)];
      const narrowRemainder = (): Datum => {
        emitter.failIf(lowOf(y).isZero(), DIVISION_BY_ZERO);
        return intDatum(lowOf(x).rem(lowOf(y)));
      };
      if (x.form === 'int' && y.form === 'int') return narrowRemainder();
      return orHost(emitter, args, 'wide', (giveUp) => {
        for (const operand of [x, y]) emitter.f.jumpIf(wideFits64(wideOf(operand)).isZero(), giveUp);
        return narrowRemainder();
      });
    }, range);
  },
  host: (args, types, result) => {
    const [a, b] = args.map((value, index) => rescale(value as bigint, scaleOf(types[index]), scaleOf(result)));
    if (b === 0n) throw new QuoinError('DATA', DIVISION_BY_ZERO);
    return a % b;
  },
};

/** Divides the aligned integers and not two rounded doubles, so that 0.3 / 0.1 is 3. */
const decimalDivision: Implementation = always(
  guarded((emitter, args) => {
    const scale = commonScale(args);
    const [a, b] = args.map(({ datum, type }) => {
      const unscaled = datum.form === 'int' ? datum.value.toF64() : wideToF64(emitter.f, wideOf(datum));
      const digits = scale - scaleOf(type);
      return emitter.f.let(digits === 0 ? unscaled : unscaled.mul(Number(powerOfTen(digits))));
    });
    emitter.failIf(b.eq(0), DIVISION_BY_ZERO);
    // Adding zero turns -0, which no decimal is, into 0.
    return floatDatum(a.div(b).add(0));
  }),
);

function floatOperator(operation: 'add' | 'sub' | 'mul' | 'div', type: SqlType): Implementation {
  return always(
    guarded((emitter, args) => {
      const [a, b] = args.map(floatOf);
      if (operation === 'div') emitter.failIf(b.eq(0).and(a.eq(a)), DIVISION_BY_ZERO);
      const result = emitter.f.let(roundedTo(type, a[operation](b)));
      checkOverflow(emitter, result, [a, b], type);
      if (operation === 'mul') checkUnderflow(emitter, result, a.ne(0).and(b.ne(0)), type);
      if (operation === 'div') checkUnderflow(emitter, result, a.ne(0).and(isInfinite(b).isZero()), type);
      return floatDatum(result);
    }),
  );
}

/** JS numbers load as DOUBLE, so whole operands are common, and they need no call. */
function floatRemainder(f: FunctionBuilder, a: F64, b: F64): F64 {
  const result = f.variable(a);
  const isWhole = (value: F64) => value.trunc().eq(value).and(value.abs().lt(1e18));
  f.if(
    isWhole(a).and(isWhole(b)),
    () => f.set(result, a.toI64().rem(b.toI64()).toF64().copySign(a)),
    () => f.set(result, f.call(binaryMath.remainder, a, b)[0]),
  );
  return result;
}

const doubleRemainder: Implementation = always(
  guarded((emitter, args) => {
    const [a, b] = args.map(floatOf);
    emitter.failIf(b.eq(0).and(a.eq(a)), DIVISION_BY_ZERO);
    return floatDatum(floatRemainder(emitter.f, a, b));
  }),
);

const remainders: readonly ScalarFunction[] = [
  ...INTEGER_TYPES.map((type) => scalar('%', [type.kind, type.kind], type, exactRemainder)),
  scalar('%', ['decimal', 'decimal'], remainderType, exactRemainder),
  scalar('%', ['double', 'double'], DOUBLE, doubleRemainder),
];

export const ARITHMETIC: readonly ScalarFunction[] = [
  ...INTEGER_TYPES.flatMap((type) => {
    const pair = [type.kind, type.kind];
    const negate = byFormula((value) => within(type, negated(value)));
    return [
      scalar('+', pair, type, additive(sum)),
      scalar('-', pair, type, additive(difference)),
      scalar('*', pair, type, multiply),
      scalar('/', pair, type, integerDivision),
      scalar('-', [type.kind], type, negate),
    ];
  }),
  scalar('+', ['decimal', 'decimal'], sumType, additive(sum)),
  scalar('-', ['decimal', 'decimal'], sumType, additive(difference)),
  scalar('*', ['decimal', 'decimal'], productType, multiply),
  scalar('/', ['decimal', 'decimal'], DOUBLE, decimalDivision),
  scalar('-', ['decimal'], typeOfFirst, byFormula(negated), NEVER_FAILS),
  ...[REAL, DOUBLE].flatMap((type) => {
    const pair = [type.kind, type.kind];
    return [
      scalar('+', pair, type, floatOperator('add', type)),
      scalar('-', pair, type, floatOperator('sub', type)),
      scalar('*', pair, type, floatOperator('mul', type)),
      scalar('/', pair, type, floatOperator('div', type)),
      scalar('-', [type.kind], type, always(harmless((_, [a]) => floatDatum(floatOf(a).neg()))), NEVER_FAILS),
    ];
  }),
  ...remainders,
  ...remainders.map((overload) => alias('mod', overload)),
];
