import { required } from '../../core/errors.ts';
import type { SqlType } from '../../core/types/sql-type.ts';
import { finiteRangeOf, type Range, rangeIntersection, rangeUnion } from '../../core/types/value.ts';

// Code is made for bounds that are rounded outward, so that it outlasts appends. A value that keeps growing, such as an
// id or a time, outgrows them only a few times each time that it doubles.

/** Beyond this, a bound is rounded to a quarter of its leading power of two, since a table may be sized by it. */
const FINE_BEYOND = 4096;
const FEWEST_ROWS = 255;

export function rowBoundOf(rowCount: number): number {
  return Math.max(FEWEST_ROWS, 2 ** Math.ceil(Math.log2(rowCount + 1)) - 1);
}

/** Of a dictionary. */
export function capacityOf(size: number): number {
  const step = 2 ** Math.ceil(Math.log2(size)) / (size > FINE_BEYOND ? 8 : 1);
  return Math.ceil(size / step) * step;
}

/** It keeps each end's sign, and fits every width that the range does. */
export function roundedOutward({ min, max }: Range): Range {
  const span = max - min;
  const bits = BigInt(span.toString(2).length - (span > FINE_BEYOND ? 3 : 1));
  return { min: (min >> bits) << bits, max: (((max >> bits) + 1n) << bits) - 1n };
}

/** The range of a column of that type. It stays clear of the infinities unless the column has one. */
export function lastingRange(range: Range, type: SqlType): Range {
  const finite = required(finiteRangeOf(type), "a type's range");
  return rangeUnion(range, rangeIntersection(roundedOutward(range), finite));
}
