import { isBytes } from '../../core/types/sql-type.ts';
import type { Estimator } from '../estimate/estimator.ts';
import { smallSideOf } from '../join-order/sides.ts';
import type { LogicalPlan } from '../logical/plan.ts';
import { inputsOf, outputsOf } from '../logical/traverse.ts';

// A query that does not fit in memory runs in passes, each over one *share* of its keys' hashes.

/** Each time that a share does not fit, it is cut this much finer, until there are `MAX_SHARES`. */
export const SHARE_FACTOR = 4;
export const MAX_SHARES = 256;

/** The keys whose hash leaves the remainder `index` when it is divided by `count`. */
export interface HashShare {
  readonly index: number;
  readonly count: number;
}

export function sharesOf(count: number): HashShare[] {
  return Array.from({ length: count }, (_, index) => ({ index, count }));
}

/** Shares that together hold exactly the keys of this one. */
export function finerShares({ index, count }: HashShare): HashShare[] {
  return Array.from({ length: SHARE_FACTOR }, (_, part) => ({
    index: index + part * count,
    count: count * SHARE_FACTOR,
  }));
}

/** Passes nest, so their number is the product over everything that is split. */
const MAX_SPLIT = 3;

/**
 * Says into how many shares of the hash range to split an aggregate, a partitioned window or a join's small side.
 * Only the largest few are split, and only those that would outweigh one share of the very largest.
 */
export function sharesFor(root: LogicalPlan, estimator: Estimator, shares: number): (hashed: LogicalPlan) => number {
  if (shares === 1) return () => 1;
  const sizes = new Map<LogicalPlan, number>();
  const measure = (hashed: LogicalPlan): void => {
    const rowBytes = outputsOf(hashed).reduce((sum, { type }) => sum + (isBytes(type) ? 32 : 8), 16);
    sizes.set(hashed, estimator.rows(hashed) * rowBytes);
  };
  const visited = new Set<LogicalPlan>();
  const visit = (plan: LogicalPlan): void => {
    if (visited.has(plan)) return;
    visited.add(plan);
    if (plan.kind === 'aggregate' && plan.keys.length > 0) measure(plan);
    if (plan.kind === 'window' && plan.partitionBy.length > 0) measure(plan);
    if (plan.kind === 'join') measure(plan.type === 'lookup' ? plan.right : plan[smallSideOf(plan, estimator)]);
    (plan.kind === 'shared' ? [plan.source] : inputsOf(plan)).forEach(visit);
  };
  visit(root);
  const largest = [...sizes].sort(([, a], [, b]) => b - a).slice(0, MAX_SPLIT);
  const split = new Set(largest.filter(([, bytes]) => bytes * shares >= largest[0][1]).map(([plan]) => plan));
  return (hashed) => (split.has(hashed) ? shares : 1);
}
