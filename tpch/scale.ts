import { QuoinError } from '../api/index.ts';

/** Beyond this, part keys outgrow 32 bits, and soon the reference generator changes its random source. */
const MAX_SCALE = 10_000;

/** The row counts that a scale factor gives. */
export interface Sizes {
  readonly suppliers: number;
  readonly parts: number;
  readonly customers: number;
  readonly orders: number;
  readonly clerks: number;
}

export function checkScale(scale: number): void {
  if (typeof scale === 'number' && scale >= 0.001 && scale <= MAX_SCALE) return;
  throw new QuoinError('INPUT', `The TPC-H scale must be a number from 0.001 to ${MAX_SCALE}, not ${String(scale)}.`);
}

/** As in dbgen, a scale counts in whole thousandths below 1, and in whole numbers from there up. */
export function sizesAt(scale: number): Sizes {
  checkScale(scale);
  const thousandths = scale < 1 ? Math.trunc(1000 * scale) : 1000 * Math.trunc(scale);
  return {
    suppliers: 10 * thousandths,
    parts: 200 * thousandths,
    customers: 150 * thousandths,
    orders: 1500 * thousandths,
    clerks: Math.max(1000, thousandths),
  };
}
