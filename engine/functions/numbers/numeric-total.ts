import { divide, toNumeric } from '../../../core/types/numeric.ts';
import { NUMERIC } from '../../../core/types/sql-type.ts';
import { hosted, scalar } from '../define.ts';
import type { ScalarFunction } from '../definition.ts';

export const TOTAL_WORDS = 4;

/**
 * Finishes a sum or an average whose total has over 38 digits. It takes the total's words from the lowest, its scale,
 * and the count to divide by, or 0 for a sum.
 */
export const NUMERIC_TOTAL: ScalarFunction = scalar(
  'numeric_total',
  Array(TOTAL_WORDS + 2).fill('bigint'),
  NUMERIC,
  hosted((...args: bigint[]) => {
    const [scale, count] = args.slice(TOTAL_WORDS);
    const bits = args.slice(0, TOTAL_WORDS).reduceRight((sum, word) => (sum << 64n) | BigInt.asUintN(64, word), 0n);
    const total = { unscaled: BigInt.asIntN(64 * TOTAL_WORDS, bits), scale: Number(scale) };
    return count === 0n ? toNumeric(total) : divide(total, { unscaled: count, scale: 0 });
  }),
);
