import { isNumericValue, nearestDouble } from '../../core/types/numeric.ts';
import { type SqlType, scaleOf } from '../../core/types/sql-type.ts';
import type { Value } from '../../core/types/value.ts';

/** Where the values of a number, date or time lie. A DECIMAL is measured in whole units, whatever its scale. */
export interface Spread {
  readonly mean: number;
  readonly deviation: number;
  /** Present when the values are taken to be uniform between these. Otherwise they are taken to be normal. */
  readonly bounds?: Bounds;
}

export interface Bounds {
  readonly min: number;
  readonly max: number;
}

/** A normal curve says little about its far tails, so no share taken from one is smaller than this. */
const THINNEST_TAIL = 1e-4;

export function toNumber(value: Value, type: SqlType): number | undefined {
  if (typeof value === 'bigint') return Number(value) / 10 ** scaleOf(type);
  if (isNumericValue(value)) return nearestDouble(value);
  return typeof value === 'number' && Number.isFinite(value) ? value : undefined;
}

export function uniform(min: number, max: number): Spread | undefined {
  if (!Number.isFinite(max - min)) return;
  return { mean: min + (max - min) / 2, deviation: (max - min) / Math.sqrt(12), bounds: { min, max } };
}

function normal(mean: number, variance: number): Spread | undefined {
  return Number.isFinite(mean + variance) ? { mean, deviation: Math.sqrt(Math.max(variance, 0)) } : undefined;
}

/** The spread of `a op b`, for independent operands. */
export function spreadOfArithmetic(op: string, a: Spread, b: Spread): Spread | undefined {
  switch (op) {
    case '+':
      return add(a, b);
    case '-':
      return add(a, stretch(b, -1, 0));
    case '*':
      if (a.deviation === 0) return stretch(b, a.mean, 0);
      if (b.deviation === 0) return stretch(a, b.mean, 0);
      return normal(a.mean * b.mean, meanSquare(a) * meanSquare(b) - (a.mean * b.mean) ** 2);
    case '/':
      return b.deviation === 0 ? stretch(a, 1 / b.mean, 0) : undefined;
    default:
      return;
  }
}

function meanSquare({ mean, deviation }: Spread): number {
  return mean ** 2 + deviation ** 2;
}

function add(a: Spread, b: Spread | undefined): Spread | undefined {
  if (!b) return;
  if (a.deviation === 0) return stretch(b, 1, a.mean);
  if (b.deviation === 0) return stretch(a, 1, b.mean);
  return normal(a.mean + b.mean, a.deviation ** 2 + b.deviation ** 2);
}

function stretch(spread: Spread, factor: number, shift: number): Spread | undefined {
  if (!spread.bounds) return normal(spread.mean * factor + shift, (spread.deviation * factor) ** 2);
  const from = spread.bounds.min * factor + shift;
  const to = spread.bounds.max * factor + shift;
  return uniform(Math.min(from, to), Math.max(from, to));
}

/** The spread of a sum over groups that have `size` rows on average, at least one, and Poisson-many more. */
export function spreadOfSum(term: Spread, size: number): Spread | undefined {
  return normal(size * term.mean, size * term.deviation ** 2 + (size - 1) * term.mean ** 2);
}

export function spreadOfAverage(term: Spread, size: number): Spread | undefined {
  return normal(term.mean, term.deviation ** 2 / size);
}

/** The chance that a value from `a` is less than an independent one from `b`. */
export function chanceOfLess(a: Spread, b: Spread): number {
  if (b.deviation === 0 && a.bounds) return shareBelow(a.bounds, b.mean);
  if (a.deviation === 0 && b.bounds) return 1 - shareBelow(b.bounds, a.mean);
  if (a.mean === b.mean) return 0.5;
  const z = (b.mean - a.mean) / Math.hypot(a.deviation, b.deviation);
  // Page's approximation of the normal distribution function.
  const chance = 1 / (1 + Math.exp(-1.5976 * z * (1 + 0.044715 * z * z)));
  return Number.isNaN(chance) ? 0.5 : Math.min(Math.max(chance, THINNEST_TAIL), 1 - THINNEST_TAIL);
}

function shareBelow({ min, max }: Bounds, limit: number): number {
  if (limit <= min) return 0;
  return limit >= max ? 1 : (limit - min) / (max - min);
}
