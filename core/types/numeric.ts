// NUMERIC outside a kernel: up to 38 digits, and a scale of each value's own. Kernels compute the common cases
// themselves, and leave the rest to the arithmetic here, which gives PostgreSQL's digits and scales.

import { errorOf, fault } from '../errors.ts';
import { type ExactNumber, magnitudeOf, powerOfTen, rescale } from './decimal.ts';
import { MAX_DECIMAL_DIGITS, NUMERIC, type SqlType, scaleOf } from './sql-type.ts';
import type { Value } from './value.ts';
import { outOfRange } from './value-errors.ts';

/** As in PostgreSQL. */
export const MAX_NUMERIC_SCALE = 16_383;
export const MAX_QUOTIENT_SCALE = 1000;
/** A quotient has at least so many significant digits. */
export const QUOTIENT_DIGITS = 16;
/** PostgreSQL keeps a number in groups of four digits, which decide the scale of a quotient. */
export const GROUP_DIGITS = 4;

export const DIVISION_BY_ZERO = fault(
  'division_by_zero',
  'Division by zero. To get NULL instead, divide by nullif(divisor, 0).',
);

export type Rounding = 'nearest' | 'towardZero' | 'down' | 'up';

export function isNumericValue(value: Value | undefined): value is ExactNumber {
  return typeof value === 'object' && value !== null && 'unscaled' in value;
}

/** The value of an integer, a DECIMAL or a NUMERIC. */
export function exactOf(value: Value, type: SqlType): ExactNumber {
  return isNumericValue(value) ? value : { unscaled: value as bigint, scale: scaleOf(type) };
}

/** Zero has none. */
export function digitsIn(unscaled: bigint): number {
  return unscaled === 0n ? 0 : String(magnitudeOf(unscaled)).length;
}

export function fitsNumeric({ unscaled, scale }: ExactNumber): boolean {
  return unscaled === 0n || digitsIn(unscaled) - scale <= MAX_DECIMAL_DIGITS;
}

/** Rounds the fraction of a number that has over 38 digits. Throws DATA if its whole part has. */
export function toNumeric(number: ExactNumber, text?: string): ExactNumber {
  const { unscaled, scale } = number;
  if (scale >= 0 && scale <= MAX_NUMERIC_SCALE && magnitudeOf(unscaled) < powerOfTen(MAX_DECIMAL_DIGITS)) return number;
  if (!fitsNumeric(number)) throw outOfRange(NUMERIC, text);
  const kept = Math.max(Math.min(scale, scale + MAX_DECIMAL_DIGITS - digitsIn(unscaled), MAX_NUMERIC_SCALE), 0);
  // Rounding up may add a digit.
  return toNumeric({ unscaled: rescale(unscaled, scale, kept), scale: kept }, text);
}

/** The number's digits at another scale. */
export function digitsAt({ unscaled, scale }: ExactNumber, to: number, rounding: Rounding = 'nearest'): bigint {
  if (to >= scale || rounding === 'nearest') return rescale(unscaled, scale, to);
  const unit = powerOfTen(scale - to);
  const rest = unscaled % unit;
  return unscaled / unit + (rounding === 'down' && rest < 0n ? -1n : rounding === 'up' && rest > 0n ? 1n : 0n);
}

/** The digits of some numbers at the largest of their scales. */
export function atCommonScale(numbers: readonly ExactNumber[]): { digits: bigint[]; scale: number } {
  const scale = Math.max(...numbers.map((number) => number.scale));
  return { digits: numbers.map((number) => digitsAt(number, scale)), scale };
}

export function compareNumbers(a: ExactNumber, b: ExactNumber): number {
  const [x, y] = atCommonScale([a, b]).digits;
  return x < y ? -1 : x > y ? 1 : 0;
}

/** The same number without the zeros that end its fraction, down to the scale `least`. */
export function trimScale({ unscaled, scale }: ExactNumber, least = 0): ExactNumber {
  if (unscaled === 0n) return { unscaled, scale: Math.min(scale, least) };
  let [digits, kept] = [unscaled, scale];
  for (; kept > least && digits % 10n === 0n; kept--) digits /= 10n;
  return { unscaled: digits, scale: kept };
}

export function nearestDouble({ unscaled, scale }: ExactNumber): number {
  return Number(`${unscaled}e${-scale}`);
}

export function checkDivisor(divisor: bigint): bigint {
  if (divisor === 0n) throw errorOf(DIVISION_BY_ZERO);
  return divisor;
}

/** A number's first group of digits that is not zero, and its place: 0 just before the point, -1 just after it. */
function leadingGroup(number: ExactNumber): { place: number; digits: bigint } {
  if (number.unscaled === 0n) return { place: 0, digits: 0n };
  const place = Math.floor((digitsIn(number.unscaled) - number.scale - 1) / GROUP_DIGITS);
  return { place, digits: magnitudeOf(digitsAt(number, -place * GROUP_DIGITS, 'towardZero')) };
}

export function divide(a: ExactNumber, b: ExactNumber): ExactNumber {
  return toNumeric(unboundedQuotient(a, b));
}

/** With all of PostgreSQL's digits, even past 38. */
export function unboundedQuotient(a: ExactNumber, b: ExactNumber): ExactNumber {
  checkDivisor(b.unscaled);
  const [top, bottom] = [leadingGroup(a), leadingGroup(b)];
  const place = top.place - bottom.place - (top.digits <= bottom.digits ? 1 : 0);
  const scale = Math.min(Math.max(QUOTIENT_DIGITS - GROUP_DIGITS * place, a.scale, b.scale), MAX_QUOTIENT_SCALE);
  const [x, y] = atCommonScale([a, b]).digits;
  // One more digit decides the rounding.
  const longer = (x * powerOfTen(scale + 1)) / y;
  return { unscaled: rescale(longer, scale + 1, scale), scale };
}
