import { powerOfTen } from '../types/decimal.ts';
import { nearestDouble } from '../types/numeric.ts';
import { looseScale, roughDigits } from './numerics.ts';
import { isValid, numericAt, type VectorOf, wordsOf } from './read.ts';
import { LOOSE_BYTES } from './vector.ts';

/** 10^22 is the last power of ten that a double holds exactly. */
const POWERS = Array.from({ length: 23 }, (_, exponent) => Number(powerOfTen(exponent)));
/** The most by which the correction of a quotient can err, as a share of itself. */
const DOUBT = 2 ** -30;

/** The double nearest to each row of a loose NUMERIC vector. */
export function nearestDoubles(vector: VectorOf<'numeric'>): Float64Array {
  const words = wordsOf(vector.values);
  const doubles = new Float64Array(vector.values.length / LOOSE_BYTES);
  for (let row = 0; row < doubles.length; row++) {
    if (!isValid(vector.validity, row)) continue;
    const digits = roughDigits(words, row);
    const power = POWERS[looseScale(words, row)] ?? Number.NaN;
    const quick = Number.isSafeInteger(digits) ? digits / power : preciseQuotient(words, row, power);
    doubles[row] = Number.isNaN(quick) ? nearestDouble(numericAt(vector, row)) : quick;
  }
  return doubles;
}

/** Divides digits below 2^84 at twice a double's precision. NaN if they are longer, or the rounding is in doubt. */
function preciseQuotient(words: Int32Array, row: number, divisor: number): number {
  const at = (row * LOOSE_BYTES) / 4;
  const top = (words[at + 3] * 2 ** 32 + (words[at + 2] >>> 0)) * 2 ** 32 + (words[at + 1] >>> 0);
  if (Math.abs(top) >= 2 ** 52) return Number.NaN;
  const [upper, lower] = [top * 2 ** 32, words[at] >>> 0];
  const dividend = upper + lower;
  const estimate = dividend / divisor;
  const left = dividend - estimate * divisor - productError(estimate, divisor) + (lower - (dividend - upper));
  const correction = left / divisor;
  const result = estimate + correction * (1 + DOUBT);
  return result === estimate + correction * (1 - DOUBT) ? result : Number.NaN;
}

/** What rounding took from `a * b`, exactly (Dekker's product). */
function productError(a: number, b: number): number {
  const [a1, b1] = [topHalf(a), topHalf(b)];
  const [a0, b0] = [a - a1, b - b1];
  return a1 * b1 - a * b + a1 * b0 + a0 * b1 + a0 * b0;
}

function topHalf(value: number): number {
  const spread = value * (2 ** 27 + 1);
  return spread - (spread - value);
}
