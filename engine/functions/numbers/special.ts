import { errorOf } from '../../../core/errors.ts';
import { DOUBLE } from '../../../core/types/sql-type.ts';
import { overflowOf } from '../../../core/types/value-errors.ts';
import { hosted, NEVER_FAILS, scalar } from '../define.ts';
import type { ScalarFunction } from '../definition.ts';
import {
  exponential,
  logarithm,
  minus,
  over,
  PI,
  type Precise,
  plus,
  precise,
  scaled,
  series,
  times,
} from './double-double.ts';

// The error and gamma functions, by their textbook series at twice a double's precision.

const ONE = precise(1);
const ROOT_OF_PI: Precise = [1.772453850905516, -7.666586499825799e-17];
/** Below this the error function's series is used, and above it its complement's continued fraction. */
const SERIES_LIMIT = 3;
const FRACTION_DEPTH = 60;
/** Past this, the complement is below the least double. */
const NO_TAIL = 28;

/** `factor × e^(-x²) / √π`. */
function underBell(x: number, factor: Precise): Precise {
  const { near, twos } = exponential(times(precise(x), precise(-x)));
  const [head, rest] = over(times(near, factor), ROOT_OF_PI);
  return [scaled(head, twos), scaled(rest, twos)];
}

const errorNearZero = (x: number): Precise =>
  underBell(
    x,
    times(
      precise(2 * x),
      series(times(precise(x), precise(x)), (n) => n + 0.5),
    ),
  );

function tail(x: number): Precise {
  if (x > NO_TAIL) return precise(0);
  let fraction = precise(x);
  for (let n = FRACTION_DEPTH; n > 0; n--) fraction = plus(precise(x), over(precise(n / 2), fraction));
  return underBell(x, over(ONE, fraction));
}

function erf(x: number): number {
  if (x === 0 || Number.isNaN(x)) return x;
  return Math.abs(x) < SERIES_LIMIT ? errorNearZero(x)[0] : Math.sign(x) * minus(ONE, tail(Math.abs(x)))[0];
}

function erfc(x: number): number {
  if (Number.isNaN(x)) return x;
  if (Math.abs(x) < SERIES_LIMIT) return minus(ONE, errorNearZero(x))[0];
  return (x > 0 ? tail(x) : minus(precise(2), tail(-x)))[0];
}

/** Stirling's series has B(2n) / (2n (2n - 1)) over the odd powers of x, and is precise enough from `STIRLING_START`. */
const STIRLING = [
  [1, 12],
  [-1, 360],
  [1, 1260],
  [-1, 1680],
  [1, 1188],
  [-691, 360_360],
  [1, 156],
  [-3617, 122_400],
];
const STIRLING_START = 30;
const HALF_LOG_OF_TWO_PI: Precise = [0.9189385332046728, -3.8782941580672414e-17];

function logGammaOfPositive(start: Precise): Precise {
  let [x, skipped] = [start, ONE];
  for (; x[0] < STIRLING_START; x = plus(x, ONE)) skipped = times(skipped, x);
  const inverse = over(ONE, x);
  const correction = STIRLING.reduceRight(
    (later, [top, bottom]) => plus(over(precise(top), precise(bottom)), times(later, times(inverse, inverse))),
    precise(0),
  );
  const main = minus(times(minus(x, precise(0.5)), logarithm(x)), x);
  return minus(plus(plus(main, HALF_LOG_OF_TWO_PI), times(correction, inverse)), logarithm(skipped));
}

/** Of the magnitude. A negative number is reflected: Γ(x) Γ(1 - x) = π / sin πx. */
function logGamma(x: number): Precise {
  if (x <= 0 && Number.isInteger(x)) throw errorOf(overflowOf(DOUBLE));
  if (x > 0) return logGammaOfPositive(precise(x));
  const distance = precise(Math.abs(x - Math.round(x)));
  const angle = times(PI, distance);
  const sineOverPi = times(
    distance,
    series(times(angle, angle), (n) => -2 * n * (2 * n + 1)),
  );
  return minus(precise(0), plus(logarithm(sineOverPi), logGammaOfPositive(minus(ONE, precise(x)))));
}

function finite(result: number): number {
  if (Number.isFinite(result)) return result;
  throw errorOf(overflowOf(DOUBLE));
}

/** Past this, a product of the precise numbers would overflow, and only the leading term counts. */
const HUGE = 1e290;

function lgamma(x: number): number {
  if (!Number.isFinite(x)) return Math.abs(x);
  if (x === 1 || x === 2) return 0;
  return finite(x > HUGE ? x * (Math.log(x) - 1) : logGamma(x)[0]);
}

const LAST_FINITE_GAMMA = 172;

function gamma(x: number): number {
  if (Number.isNaN(x) || x === Infinity) return x;
  if (x > LAST_FINITE_GAMMA || x === -Infinity) throw errorOf(overflowOf(DOUBLE));
  const log = logGamma(x);
  const { near, twos } = exponential(log[0] < -1000 ? precise(-1000) : log);
  const magnitude = finite(scaled(near[0], twos));
  if (magnitude === 0) throw errorOf(overflowOf(DOUBLE, 'A value close to zero'));
  return x < 0 && Math.floor(x) % 2 !== 0 ? -magnitude : magnitude;
}

export const SPECIAL_FUNCTIONS: readonly ScalarFunction[] = [
  scalar('erf', ['double'], DOUBLE, hosted(erf), NEVER_FAILS),
  scalar('erfc', ['double'], DOUBLE, hosted(erfc), NEVER_FAILS),
  scalar('gamma', ['double'], DOUBLE, hosted(gamma)),
  scalar('lgamma', ['double'], DOUBLE, hosted(lgamma)),
];
