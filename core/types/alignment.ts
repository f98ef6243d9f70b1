import { type ExactNumber, powerOfTen } from './decimal.ts';
import { type Range, rangeUnion } from './value.ts';

/**
 * What is certain of some NUMERIC values: the bounds on their scales, and their range once all are *aligned*, or brought
 * to the largest scale. 12.5 and 9.99 are 1250 and 999. Aligned values are held and computed as a DECIMAL's are.
 */
export interface Alignment {
  readonly minScale: number;
  readonly maxScale: number;
  readonly range: Range;
}

export function alignmentOfNumber({ unscaled, scale }: ExactNumber): Alignment {
  return { minScale: scale, maxScale: scale, range: { min: unscaled, max: unscaled } };
}

/** The range at a scale that is no smaller. */
export function rangeAtScale({ maxScale, range }: Alignment, scale: number): Range {
  const factor = powerOfTen(scale - maxScale);
  return { min: range.min * factor, max: range.max * factor };
}

export function alignmentUnion(a: Alignment, b: Alignment): Alignment {
  const maxScale = Math.max(a.maxScale, b.maxScale);
  const range = rangeUnion(rangeAtScale(a, maxScale), rangeAtScale(b, maxScale));
  return { minScale: Math.min(a.minScale, b.minScale), maxScale, range };
}

export function hasOneScale({ minScale, maxScale }: Alignment): boolean {
  return minScale === maxScale;
}
