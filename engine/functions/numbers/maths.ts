import { errorOf, type Fault, fault, QuoinError } from '../../../core/errors.ts';
import { magnitudeOf } from '../../../core/types/decimal.ts';
import { BIGINT, DOUBLE, decimal, INTEGER, NUMERIC } from '../../../core/types/sql-type.ts';
import { outOfRange } from '../../../core/types/value-errors.ts';
import { routine } from '../../../wasm/routine.ts';
import { F64, f64, I32 } from '../../../wasm/scalars.ts';
import { floatDatum } from '../../values/datum.ts';
import { productError } from '../../values/int128.ts';
import { alias, always, floatOf, guarded, harmless, hosted, hostedWithTypes, NEVER_FAILS, scalar } from '../define.ts';
import type { Emitter, ScalarFunction } from '../definition.ts';
import { binaryMath, type UnaryMath, unaryMath } from '../math-imports.ts';
import { anyPower, ELEMENTARY } from './elementary.ts';
import { checkOverflow, checkUnderflow, isInfinite } from './floats.ts';
import { WHOLE_QUOTIENT } from './numeric-arithmetic.ts';
import { onCommonScale } from './numeric-operands.ts';

// Mathematical functions, such as roots, powers and logarithms.

const RADIANS_PER_DEGREE = Math.PI / 180;
const NOT_POSITIVE = fault('invalid_argument_for_logarithm', 'A logarithm takes only numbers above zero.');

function onDoubles(name: string, arity: number, compute: (emitter: Emitter, ...args: F64[]) => F64): ScalarFunction {
  const code = guarded((emitter, args) => floatDatum(compute(emitter, ...args.map(floatOf))));
  return scalar(name, Array(arity).fill('double'), DOUBLE, always(code));
}

/** A function of one number, with the arguments that PostgreSQL refuses. */
function fromMath(name: UnaryMath, isRefused?: (x: F64) => I32, refusal?: Fault): ScalarFunction {
  return onDoubles(name, 1, (emitter, x) => {
    if (isRefused)
      emitter.failIf(
        isRefused(x),
        refusal ?? fault('numeric_value_out_of_range', `The argument of ${name} is out of range.`),
      );
    const own: Partial<Record<UnaryMath, typeof ELEMENTARY.exp>> = ELEMENTARY;
    return own[name]?.(emitter, x) ?? emitter.f.call(unaryMath[name], x)[0];
  });
}

function scaled(name: string, compute: (x: F64) => F64): ScalarFunction {
  return onDoubles(name, 1, (emitter, x) => {
    const result = emitter.f.let(compute(x));
    checkOverflow(emitter, result, [x]);
    checkUnderflow(emitter, result, x.ne(0));
    return result;
  });
}

const squareRoot = onDoubles('sqrt', 1, (emitter, x) => {
  emitter.failIf(x.lt(0), fault('invalid_argument_for_power_function', 'A negative number has no square root.'));
  return x.sqrt();
});

const exponential = onDoubles('exp', 1, (emitter, x) => {
  const result = ELEMENTARY.exp(emitter, x);
  checkOverflow(emitter, result, [x]);
  checkUnderflow(emitter, result, isInfinite(x).isZero());
  return result;
});

const MOST_FACTORS = 256;

/** Repeated squaring at twice a double's precision. `Math.pow` is slower, and misses powers as plain as 10^-5. */
const wholePower = routine('wholePower', [F64, I32], [F64], (f, base, exponent) => {
  const count = f.let(exponent.lt(0).select(exponent.mul(-1), exponent));
  const [high, low] = [f.variable(f64(1)), f.variable(f64(0))];
  const multiplyBy = (factor: F64, factorLow: F64): void => {
    const rounded = f.let(high.mul(factor));
    const rest = f.let(productError(f, high, factor).add(high.mul(factorLow)).add(low.mul(factor)));
    f.set(high, rounded.add(rest));
    f.set(low, rest.sub(high.sub(rounded)));
  };
  f.forRange(count.leadingZeros(), 32, (bit) => {
    multiplyBy(high, low);
    f.if(count.shl(bit).lt(0), () => multiplyBy(base, f64(0)));
  });
  f.if(exponent.ge(0), () => f.return(high));
  const inverse = f.let(f64(1).div(high));
  const left = f64(1)
    .sub(inverse.mul(high))
    .sub(productError(f, inverse, high))
    .sub(inverse.mul(low));
  f.return(inverse.add(left.mul(inverse)));
});

const power = onDoubles('power', 2, (emitter, base, exponent) => {
  const { f } = emitter;
  emitter.failIf(
    base.eq(0).and(exponent.lt(0)),
    fault('invalid_argument_for_power_function', 'Zero has no negative power.'),
  );
  emitter.failIf(
    base.lt(0).and(exponent.floor().lt(exponent)),
    fault('invalid_argument_for_power_function', 'A negative number has no fractional power.'),
  );
  const result = f.variable(base.mul(base));
  // JS gives NaN where C gives 1, which is also the square of the base.
  const isOne = base.eq(1).or(base.eq(-1).and(isInfinite(exponent)));
  f.block((done) => {
    f.jumpIf(exponent.eq(2).or(isOne), done);
    f.if(exponent.trunc().eq(exponent).and(exponent.abs().le(MOST_FACTORS)), () => {
      f.set(result, f.call(wholePower, base, exponent.toI64().toI32())[0]);
      // Near the ends of the range, the extra precision overflows or is lost.
      f.jumpIf(result.abs().gt(1e-250).and(result.abs().lt(1e250)), done);
    });
    f.set(result, anyPower(emitter, base, exponent));
  });
  checkOverflow(emitter, result, [base, exponent]);
  checkUnderflow(emitter, result, base.ne(0).and(isInfinite(base).or(isInfinite(exponent)).isZero()));
  return result;
});

function logarithm(base: number, x: number): number {
  if (base <= 0 || x <= 0) throw errorOf(NOT_POSITIVE);
  if (base === 1) throw new QuoinError('division_by_zero', 'A logarithm cannot have the base 1.');
  const ratio = Math.log(x) / Math.log(base);
  // The ratio of two rounded logarithms can miss a whole answer.
  return (base ** Math.round(ratio) === x ? Math.round(ratio) : ratio) + 0;
}

const gcd = (a: bigint, b: bigint): bigint => (b === 0n ? magnitudeOf(a) : gcd(b, a % b));
const lcm = (a: bigint, b: bigint): bigint => (a * b === 0n ? 0n : magnitudeOf(a * b) / gcd(a, b));

const WHOLE_DECIMAL = decimal(38, 0);

function factorial(count: bigint): bigint {
  if (count < 0n) throw new QuoinError('numeric_value_out_of_range', 'A negative number has no factorial.');
  if (count > 38n) throw outOfRange(WHOLE_DECIMAL);
  return count === 0n ? 1n : count * factorial(count - 1n);
}

const isNotPositive = (x: F64): I32 => x.le(0);
const exceedsOne = (x: F64): I32 => x.abs().gt(1);
const log10 = fromMath('log10', isNotPositive, NOT_POSITIVE);
const cubeRoot = fromMath('cbrt');

export const MATHS: readonly ScalarFunction[] = [
  squareRoot,
  alias('|/', squareRoot),
  cubeRoot,
  alias('||/', cubeRoot),
  exponential,
  power,
  alias('pow', power),
  alias('^', power),
  fromMath('ln', isNotPositive, NOT_POSITIVE),
  log10,
  alias('log', log10),
  scalar('log', ['double', 'double'], DOUBLE, hosted(logarithm)),
  ...(['sin', 'cos', 'tan'] as const).map((name) => fromMath(name, isInfinite)),
  ...(['asin', 'acos', 'atanh'] as const).map((name) => fromMath(name, exceedsOne)),
  ...(['atan', 'sinh', 'cosh', 'tanh', 'asinh'] as const).map((name) => fromMath(name)),
  fromMath('acosh', (x) => x.lt(1)),
  onDoubles('atan2', 2, ({ f }, y, x) => f.call(binaryMath.atan2, y, x)[0]),
  onDoubles('cot', 1, (emitter, x) => {
    emitter.failIf(isInfinite(x), fault('numeric_value_out_of_range', 'The argument of cot is out of range.'));
    return f64(1).div(ELEMENTARY.tan(emitter, x));
  }),
  scaled('degrees', (x) => x.div(RADIANS_PER_DEGREE)),
  scaled('radians', (x) => x.mul(RADIANS_PER_DEGREE)),
  scalar('pi', [], DOUBLE, always(harmless(() => floatDatum(f64(Math.PI)))), NEVER_FAILS),
  scalar('div', ['numeric', 'numeric'], WHOLE_DECIMAL, WHOLE_QUOTIENT),
  scalar('factorial', ['bigint'], WHOLE_DECIMAL, hosted(factorial)),
  ...[INTEGER, BIGINT].flatMap((type) => [
    scalar('gcd', [type.kind, type.kind], type, hosted(gcd)),
    scalar('lcm', [type.kind, type.kind], type, hosted(lcm)),
  ]),
  scalar('gcd', ['numeric', 'numeric'], NUMERIC, hostedWithTypes(onCommonScale(gcd))),
  scalar('lcm', ['numeric', 'numeric'], NUMERIC, hostedWithTypes(onCommonScale(lcm))),
];
