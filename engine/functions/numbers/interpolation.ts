import { decimal } from '../../../core/types/sql-type.ts';
import { hosted, NEVER_FAILS, scalar } from '../define.ts';
import type { ScalarFunction } from '../definition.ts';

const SHARE_BITS = 64n;

/** The whole number that lies a share of the way from one to another, rounded toward zero. */
function between(low: bigint, high: bigint, share: number): bigint {
  const offset = (high - low) * BigInt(Math.round(share * 2 ** Number(SHARE_BITS)));
  return ((low << SHARE_BITS) + offset) / (1n << SHARE_BITS);
}

/** For a quantile of a DECIMAL that does not fit 64 bits. */
export const WIDE_INTERPOLATION: ScalarFunction = scalar(
  'interpolate',
  ['decimal', 'decimal', 'double'],
  decimal(38, 0),
  hosted(between),
  NEVER_FAILS,
);
