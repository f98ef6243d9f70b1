import type { Estimator } from '../estimate/estimator.ts';
import { Matching } from '../estimate/join-estimate.ts';
import { splitConditions } from '../logical/join-keys.ts';
import type { Join } from '../logical/plan.ts';
import { joinCost, onlyTests } from './cost.ts';

/** A join alone does not say which of its columns are needed above it. */
const TYPICAL_WIDTH = 16;

/**
 * Which input of a join to hash. An inner join has its small side on the right once it is ordered, and so has every
 * lookup. The other types cannot swap their inputs, but the engine can hash either.
 */
export function smallSideOf(join: Join, estimator: Estimator): 'left' | 'right' {
  if (join.type === 'inner' || join.type === 'lookup') return 'right';
  estimator.useSamples();
  const leftRows = estimator.estimate(join.left);
  const rightRows = estimator.estimate(join.right);
  const matching = new Matching(splitConditions(join), leftRows, rightRows);
  const matches = matching.hasKeys ? leftRows.rows * rightRows.rows * matching.keyShare : undefined;
  const left = { rows: leftRows.rows, width: TYPICAL_WIDTH };
  const right = { rows: rightRows.rows, width: onlyTests(join.type) ? 0 : TYPICAL_WIDTH };
  const costOf = (small: 'left' | 'right'): number => joinCost(join.type, left, right, small, matches);
  return costOf('left') < costOf('right') ? 'left' : 'right';
}
