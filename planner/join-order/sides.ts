import type { Estimator } from '../estimate/estimator.ts';
import { Matching } from '../estimate/join-estimate.ts';
import { splitConditions } from '../logical/join-keys.ts';
import type { Join, LogicalPlan } from '../logical/plan.ts';
import { isUniqueOn } from '../logical/properties.ts';
import { derived, inputsOf, tablesScannedBy } from '../logical/traverse.ts';
import { joinCost, onlyTests } from './cost.ts';

/** A join alone does not say which of its columns are needed above it. */
const TYPICAL_WIDTH = 16;
/** Nothing tells how many rounds a recursion has. Hashing this many rows wastes a few milliseconds if they are few. */
const MOST_ROWS_HASHED_ONCE = 262_144;
/** In a larger table, a few rounds of lookups by a declared key cost far less than a hash map. */
const MOST_KEYED_ROWS_HASHED_ONCE = 8192;

/**
 * Which input of a join to hash. An inner join has its small side on the right once it is ordered, unless a recursion
 * says otherwise, and so has every lookup. The other types cannot swap their inputs, but the engine can hash either.
 */
export function smallSideOf(join: Join, estimator: Estimator): 'left' | 'right' {
  if (join.type === 'lookup' || isHashedOnce(join, 'right', estimator)) return 'right';
  if (join.type === 'inner') return isHashedOnce(join, 'left', estimator) ? 'left' : 'right';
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

/** In a recursion, the side that stays the same can be hashed once for all rounds, which then only probe it. */
function isHashedOnce(join: Join, side: 'left' | 'right', estimator: Estimator): boolean {
  const [lasting, changing] = side === 'left' ? [join.left, join.right] : [join.right, join.left];
  if (!readsRound(changing) || readsRound(lasting) || join.type === 'full') return false;
  const keys = splitConditions(join).keys.map((key) => key[side]);
  const tables = tablesScannedBy(lasting);
  const keyIds = new Set(keys.flatMap((key) => (key.kind === 'column' ? key.id : [])));
  const isKeyed = tables.some(({ declaredKeys }) => declaredKeys.length > 0) && isUniqueOn(lasting, keyIds);
  const rows = Math.max(estimator.rows(lasting), ...tables.map(({ estimates }) => estimates.rowCount));
  return keys.length > 0 && rows <= (isKeyed ? MOST_KEYED_ROWS_HASHED_ONCE : MOST_ROWS_HASHED_ONCE);
}

const readsRound: (plan: LogicalPlan) => boolean = derived(
  (plan) => plan.kind === 'workingTable' || (plan.kind !== 'recursion' && inputsOf(plan).some(readsRound)),
);
