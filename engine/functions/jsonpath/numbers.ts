// Arithmetic on JSON numbers, which have PostgreSQL's whole range and not just a NUMERIC's 38 digits.

import { required } from '../../../core/errors.ts';
import { JSON_LIMITS } from '../../../core/json/tape.ts';
import type { Arithmetic } from '../../../core/jsonpath/tree.ts';
import { type ExactNumber, formatDecimal, readExactNumber, rescale } from '../../../core/types/decimal.ts';
import { atCommonScale, compareNumbers, unboundedQuotient } from '../../../core/types/numeric.ts';
import { PathFault } from './faults.ts';

/** Numbers of up to so many characters are different doubles if they differ. */
const DOUBLE_DIGITS = 15;

export const exactOfJson = (json: string): ExactNumber => required(readExactNumber(json), 'a JSON number');

export function jsonOfExact({ unscaled, scale }: ExactNumber): string {
  const kept = Math.min(scale, JSON_LIMITS.fractionDigits);
  const json = formatDecimal(rescale(unscaled, scale, kept), kept);
  if (json.length <= JSON_LIMITS.wholeDigits || json.replace(/^-|\..*/g, '').length <= JSON_LIMITS.wholeDigits)
    return json;
  throw new PathFault('numeric_value_out_of_range', 'a number has too many digits.');
}

export function compareJsonNumbers(a: string, b: string): number {
  if (a.length <= DOUBLE_DIGITS && b.length <= DOUBLE_DIGITS) return Number(a) - Number(b);
  return compareNumbers(exactOfJson(a), exactOfJson(b));
}

export function calculate(operator: Arithmetic, left: string, right: string): string {
  const [a, b] = [exactOfJson(left), exactOfJson(right)];
  if (operator === '*') return jsonOfExact({ unscaled: a.unscaled * b.unscaled, scale: a.scale + b.scale });
  if ((operator === '/' || operator === '%') && b.unscaled === 0n) {
    throw new PathFault('division_by_zero', 'there is a division by zero.');
  }
  if (operator === '/') return jsonOfExact(unboundedQuotient(a, b));
  const { digits, scale } = atCommonScale([a, b]);
  const [x, y] = digits;
  return jsonOfExact({ unscaled: operator === '+' ? x + y : operator === '-' ? x - y : x % y, scale });
}
