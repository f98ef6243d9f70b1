import { passThrough } from '../logical/construct.ts';
import type { Aggregate } from '../logical/plan.ts';
import { outputIdsOf } from '../logical/traverse.ts';
import { ANYWHERE, keysAmong, renamed } from './distribution.ts';
import type { Needed } from './exchange.ts';
import type { Placed, Placing } from './placing.ts';
import { regrouped } from './placing.ts';
import { splitCalls } from './split-calls.ts';

/** With more groups than this for each row, aggregating before sending saves too little. */
const MOST_GROUPS_PER_ROW = 0.5;

/** The input is spread. Each node aggregates its own rows, and unless that gives whole groups, the parts are merged. */
export function placeAggregate(
  placing: Placing,
  aggregate: Aggregate,
  input: Placed,
  needed: Needed,
  groups: number,
): Placed {
  const { keys, leading } = aggregate;
  const over = (whole: Placed, node: Aggregate): Placed => ({
    plan: { ...node, input: whole.plan },
    distribution: renamed(whole.distribution, (id) => (keys.some((key) => key.id === id) ? [id] : [])),
    rows: groups,
  });
  if (keysAmong(input.distribution, keys)) return over(input, aggregate);

  const shrinks = keys.length === 0 || groups <= input.rows * MOST_GROUPS_PER_ROW || !placing.heedsSizes;
  const split = shrinks ? splitCalls(aggregate.calls, placing.context) : undefined;
  if (!split || (split.mayOverflow && !placing.options.risksOverflow)) {
    return over(regrouped(placing, input, needed, keys), aggregate);
  }
  placing.hasRiskedOverflow ||= split.mayOverflow;
  const partial: Aggregate = { kind: 'aggregate', input: input.plan, keys, calls: split.partials, leading };
  const rows = Math.min(input.rows, groups * placing.options.nodeCount);
  const parts = regrouped(placing, { plan: partial, distribution: ANYWHERE, rows }, outputIdsOf(partial), keys);
  const merged = over(parts, { ...aggregate, calls: split.merges });
  const assignments = [...keys.map(passThrough), ...split.results];
  return { ...merged, plan: { kind: 'project', input: merged.plan, assignments } };
}
