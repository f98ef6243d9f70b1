import type { Value } from '../core/types/value.ts';
import type { PlanContext } from './context.ts';
import { Estimator } from './estimate/estimator.ts';
import type { Query } from './logical/plan.ts';
import { normalize, optimize } from './optimize.ts';
import { SIZE_THRESHOLDS } from './physical/fast-paths.ts';
import { cutIntoFragments, type FragmentGraph } from './physical/fragments.ts';
import { placeJoinFilters } from './physical/join-filters.ts';
import { lower, type PhysicalOptions } from './physical/lower.ts';
import type { Result } from './physical/operators.ts';

/** A plan that is right for any values of its placeholders. */
export interface GenericPlan extends FragmentGraph, PhysicalOptions {
  readonly root: Result;
  readonly outputs: Query['outputs'];
}

export interface QueryPlan extends GenericPlan {
  /** Of the placeholders, by slot. */
  readonly values: readonly Value[];
}

/**
 * From a bound query to the fragments that the engine runs, for these very constants, and with estimates that are
 * made with care even where no choice depends on them. EXPLAIN plans so; other queries go through a `PlanCache`.
 */
export function planQuery(query: Query, context: PlanContext, options: PhysicalOptions): QueryPlan {
  const estimator = new Estimator(context);
  estimator.useSamples();
  return { ...planNormalized(normalize(query, context), context, estimator, options), values: [] };
}

export function planNormalized(
  query: Query,
  context: PlanContext,
  estimator: Estimator,
  options: PhysicalOptions,
): GenericPlan {
  const optimized = optimize(query, context, estimator, options.shares);
  const root = lower(optimized, context, estimator, options);
  // A hash map that holds one share of its keys would filter out the other shares' rows.
  const filtersJoins = options.shares === 1 && !context.disabled.has('join-filters');
  const graph = cutIntoFragments(
    root,
    filtersJoins ? placeJoinFilters(root.input, context.disabled.has(SIZE_THRESHOLDS)) : new Map(),
  );
  return { ...graph, ...options, root, outputs: optimized.outputs };
}
