import type { Cells } from './cells.ts';
import { isoDaysAt } from './dates.ts';
import { POWERS_OF_TEN } from './numbers.ts';

/* The loops that most of a large file goes through. Each gives NaN for a cell that is NULL or spelled otherwise. */

const ZERO = 0x30;
const MINUS = 0x2d;
const POINT = 0x2e;
/** Nine digits fit a 32-bit integer. */
const LONGEST_NUMBER = 9;
const DATE_LENGTH = 10;

/** Reads short numbers such as `-12.5`, multiplied by ten to the `scale`, if that is whole and within the limit. */
export function readPlainNumbers(
  { bytes, bounds, first, stride }: Cells,
  scale: number,
  limit: number,
  into: Float64Array,
): void {
  const powers = POWERS_OF_TEN;
  into.fill(Number.NaN);
  for (let row = 0, cell = first; row < into.length; row++, cell += stride) {
    const end = bounds[cell + 1];
    if (bounds[cell] < 0 || bounds[cell] === end) continue;
    const isNegative = bytes[bounds[cell]] === MINUS;
    const start = bounds[cell] + (isNegative ? 1 : 0);
    let point = end;
    let unscaled = 0;
    let at = start;
    for (; at < end; at++) {
      const digit = bytes[at] - ZERO;
      if (digit >>> 0 <= 9) unscaled = (Math.imul(unscaled, 10) + digit) | 0;
      else if (digit === POINT - ZERO && point === end) point = at;
      else break;
    }
    const shift = scale - (point === end ? 0 : end - point - 1);
    const isWellFormed =
      at === end && point > start && point !== end - 1 && (point === start + 1 || bytes[start] !== ZERO);
    if (!isWellFormed || end - start > LONGEST_NUMBER || shift < 0 || shift >= powers.length) continue;
    const value = unscaled * powers[shift];
    if (value <= limit) into[row] = isNegative ? -value : value;
  }
}

export function readIsoDates({ bytes, bounds, first, stride }: Cells, into: Float64Array): void {
  for (let row = 0, cell = first; row < into.length; row++, cell += stride) {
    const start = bounds[cell];
    into[row] = start >= 0 && bounds[cell + 1] - start === DATE_LENGTH ? isoDaysAt(bytes, start) : Number.NaN;
  }
}
