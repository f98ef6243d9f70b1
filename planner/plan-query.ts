import type { PlanContext } from './context.ts';
import { Estimator } from './estimate/estimator.ts';
import type { Query } from './logical/plan.ts';
import { optimize } from './optimize.ts';
import { cutIntoFragments, type FragmentGraph } from './physical/fragments.ts';
import { placeJoinFilters } from './physical/join-filters.ts';
import { lower, type PhysicalOptions } from './physical/lower.ts';
import type { Result } from './physical/operators.ts';

export interface QueryPlan extends FragmentGraph, PhysicalOptions {
  readonly root: Result;
  readonly outputs: Query['outputs'];
}

export interface PlanOptions extends PhysicalOptions {
  /** People will read the estimates, so they are worth making with care even where no choice depends on them. */
  readonly explained?: boolean;
}

/** From a bound query to the fragments that the engine runs. */
export function planQuery(query: Query, context: PlanContext, options: PlanOptions): QueryPlan {
  const estimator = new Estimator(context);
  if (options.explained) estimator.useSamples();
  const optimized = optimize(query, context, estimator);
  const root = lower(optimized, context, estimator, options);
  // A hash map that holds one share of its keys would filter out the other shares' rows.
  const filtersJoins = options.shares === 1 && !context.disabled.has('join-filters');
  const graph = cutIntoFragments(root, filtersJoins ? placeJoinFilters(root.input) : new Map());
  return { ...graph, joinMode: options.joinMode, shares: options.shares, root, outputs: optimized.outputs };
}
