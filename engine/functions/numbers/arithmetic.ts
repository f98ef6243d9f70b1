import { DIVISION_BY_ZERO } from '../../../core/types/numeric.ts';
import {
  BIGINT,
  DOUBLE,
  decimal,
  exactType,
  INTEGER,
  NUMERIC,
  REAL,
  SMALLINT,
  type SqlType,
  scaleOf,
  wholeDigitsOf,
} from '../../../core/types/sql-type.ts';
import { type Range, rangeContains } from '../../../core/types/value.ts';
import { overflowOf } from '../../../core/types/value-errors.ts';
import type { Expr } from '../../../planner/logical/expr.ts';
import type { FunctionBuilder } from '../../../wasm/function-builder.ts';
import { load } from '../../../wasm/memory.ts';
import type { F64, I64 } from '../../../wasm/scalars.ts';
import { type Datum, floatDatum, INT64, intDatum } from '../../values/datum.ts';
import { wideFits64 } from '../../values/int128.ts';
import { alias, always, floatOf, guarded, HOSTED, harmless, NEVER_FAILS, orHost, scalar } from '../define.ts';
import type { ArgumentDomain, Emitter, Implementation, ScalarFunction } from '../definition.ts';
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
import { binaryMath } from '../math-imports.ts';
import { checkOverflow, checkUnderflow, isInfinite, roundedTo } from './floats.ts';
import { NUMERIC_DIFFERENCE, NUMERIC_PRODUCT, NUMERIC_REMAINDER, NUMERIC_SUM, onDigits } from './numeric-arithmetic.ts';
import { NUMERIC_QUOTIENT } from './quotients.ts';

// The arithmetic operators of integers, decimals and floats.

export const INTEGER_TYPES: readonly SqlType[] = [SMALLINT, INTEGER, BIGINT];

export const typeOfFirst = ([first]: readonly Expr[]): SqlType => first.type;

const commonScale = (args: readonly { type: SqlType }[]): number => Math.max(...args.map(({ type }) => scaleOf(type)));

function sumType(args: readonly Expr[]): SqlType {
  return exactType(Math.max(...args.map(({ type }) => wholeDigitsOf(type))) + 1, commonScale(args));
}

function productType([{ type: a }, { type: b }]: readonly Expr[]): SqlType {
  return exactType(wholeDigitsOf(a) + wholeDigitsOf(b), scaleOf(a) + scaleOf(b));
}

/** An operator on two DECIMALs gives NUMERIC if its result has too many decimals for one. */
function orNumeric(fixed: Implementation, numeric: Implementation): Implementation {
  return {
    specialize: (domains, result) => (result.kind === 'numeric' ? numeric : fixed).specialize(domains, result),
    host: numeric.host,
  };
}

function remainderType(args: readonly Expr[]): SqlType {
  const scale = commonScale(args);
  return decimal(Math.min(...args.map(({ type }) => wholeDigitsOf(type))) + scale, scale);
}

/** The arguments at the largest of their scales. */
function aligned(domains: readonly ArgumentDomain[]): Formula[] {
  const scale = commonScale(domains);
  return domains.map(({ type }, index) => shifted(argument(domains, index), scale - scaleOf(type)));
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
      if (!fits64(range)) emitter.failIf(x.eq(INT64.min).and(y.eq(-1)), overflowOf(result));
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
  host: NUMERIC_REMAINDER.host,
};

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
  scalar('%', ['numeric', 'numeric'], NUMERIC, NUMERIC_REMAINDER),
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
  scalar('+', ['decimal', 'decimal'], sumType, orNumeric(additive(sum), NUMERIC_SUM)),
  scalar('-', ['decimal', 'decimal'], sumType, orNumeric(additive(difference), NUMERIC_DIFFERENCE)),
  scalar('*', ['decimal', 'decimal'], productType, orNumeric(multiply, NUMERIC_PRODUCT)),
  scalar('/', ['decimal', 'decimal'], NUMERIC, NUMERIC_QUOTIENT),
  scalar('-', ['decimal'], typeOfFirst, byFormula(negated), NEVER_FAILS),
  scalar('+', ['numeric', 'numeric'], NUMERIC, NUMERIC_SUM),
  scalar('-', ['numeric', 'numeric'], NUMERIC, NUMERIC_DIFFERENCE),
  scalar('*', ['numeric', 'numeric'], NUMERIC, NUMERIC_PRODUCT),
  scalar('/', ['numeric', 'numeric'], NUMERIC, NUMERIC_QUOTIENT),
  scalar('-', ['numeric'], NUMERIC, onDigits(negated), NEVER_FAILS),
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
