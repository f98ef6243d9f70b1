import type { PlanContext } from '../context.ts';
import type { Estimator } from '../estimate/estimator.ts';
import { type ColumnId, columnsIn } from '../logical/expr.ts';
import type { LogicalPlan } from '../logical/plan.ts';
import { expressionsOf, inputsOf, mapInputs, outputsOf } from '../logical/traverse.ts';
import { searchExhaustively } from './dphyp.ts';
import { searchGreedily } from './greedy.ts';
import { rebuild } from './rebuild.ts';
import { collectBlock, extractRelations } from './relations.ts';
import { type JoinTree, SearchSpace } from './search-space.ts';

/** Up to this many relations, even a clique takes only a few thousand steps to search in full. */
const ALWAYS_EXHAUSTIVE = 8;
/** Beyond that, a step of search must be justified by this many nanoseconds of the greedy plan's cost. */
const COST_PER_STEP = 1000;
const MOST_STEPS = 40_000;

/**
 * Reorders every block of inner, semi, anti, mark and lookup joins in a tree. Any other node is a barrier: it is one
 * relation to the block above it, and its inputs are ordered in turn. Afterwards the right input of an inner join
 * is its small side. The tree may output more columns than before, in another order.
 *
 * With `join-order` disabled, joins stay as they were written.
 */
export function orderJoins(tree: LogicalPlan, estimator: Estimator, context: PlanContext): LogicalPlan {
  if (context.disabled.has('join-order') || !hasJoin(tree)) return tree;
  estimator.useSamples();
  // Ids are unique in a query, so one growing set can serve every block on the way down.
  const wanted = new Set<ColumnId>(outputsOf(tree).map(({ id }) => id));
  const order = (plan: LogicalPlan): LogicalPlan => {
    if (!hasJoin(plan)) return plan;
    const written = collectBlock(plan);
    if (!written) {
      for (const id of columnsIn(expressionsOf(plan)).keys()) wanted.add(id);
      return mapInputs(plan, order);
    }
    const inputs = written.inputs.map((input) => ({ ...input, plan: order(input.plan) }));
    const block = extractRelations({ inputs, conditions: written.conditions });
    return rebuild(block, cheapestTree(new SearchSpace(block, estimator, wanted)));
  };
  return order(tree);
}

function hasJoin(plan: LogicalPlan): boolean {
  return plan.kind === 'join' || inputsOf(plan).some(hasJoin);
}

function cheapestTree(space: SearchSpace): JoinTree {
  const exact = space.leaves.length <= ALWAYS_EXHAUSTIVE && searchExhaustively(space, Infinity);
  if (exact) return exact;
  const greedy = searchGreedily(space);
  return searchExhaustively(space, Math.min(greedy.cost / COST_PER_STEP, MOST_STEPS)) ?? greedy;
}
