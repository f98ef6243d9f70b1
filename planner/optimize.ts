/** The logical passes, in order. Each takes a logical plan and gives one with the same rows. */

import type { PlanContext } from './context.ts';
import { decorrelate } from './decorrelate/decorrelate.ts';
import type { Estimator } from './estimate/estimator.ts';
import { orderJoins } from './join-order/order-joins.ts';
import type { LogicalPlan, Query } from './logical/plan.ts';
import { rewriteWithSources } from './logical/traverse.ts';
import { aggregateBeforeJoin } from './rewrite/aggregate-before-join.ts';
import { dropDeterminedKeys } from './rewrite/drop-determined-keys.ts';
import { filterSharedSources } from './rewrite/filter-shared-sources.ts';
import { foldConstants } from './rewrite/fold-constants.ts';
import { inlineShared } from './rewrite/inline-shared.ts';
import { liftProjections } from './rewrite/lift-projections.ts';
import { propagateEmpty } from './rewrite/propagate-empty.ts';
import { pruneUnused } from './rewrite/prune-unused.ts';
import { pushDownPredicates } from './rewrite/push-down-predicates.ts';
import { reduceOuterJoins } from './rewrite/reduce-outer-joins.ts';
import { shareSubqueryJoins } from './rewrite/share-subquery-joins.ts';
import { simplifyExpressions } from './rewrite/simplify-expressions.ts';
import { splitDistinctAggregates } from './rewrite/split-distinct-aggregates.ts';

const REWRITES = [
  'lift-projections',
  'simplify-expressions',
  'fold-constants',
  'reduce-outer-joins',
  'push-down-predicates',
  'derive-predicates',
  'filter-shared-sources',
  'propagate-empty',
  'share-subquery-joins',
  'prune-unused',
  'join-order',
  'aggregate-before-join',
  'drop-determined-keys',
] as const;

/** The rewrites that only make a query faster. `PlanContext.disabled` may name any of them. */
export const OPTIONAL_REWRITES: readonly string[] = REWRITES;

export function optimize(query: Query, context: PlanContext, estimator: Estimator): Query {
  let { plan } = query;
  const isOn = (name: (typeof REWRITES)[number]): boolean => !context.disabled.has(name);
  const onEachTree = (name: (typeof REWRITES)[number], rewrite: (tree: LogicalPlan) => LogicalPlan): void => {
    if (isOn(name)) plan = rewriteWithSources(plan, rewrite);
  };
  const fold = (): boolean => {
    const before = plan;
    if (isOn('fold-constants')) plan = foldConstants(plan, context);
    return plan !== before;
  };

  plan = inlineShared(decorrelate(plan, context), context);
  onEachTree('lift-projections', liftProjections);
  onEachTree('simplify-expressions', simplifyExpressions);
  if (fold()) onEachTree('simplify-expressions', simplifyExpressions);
  onEachTree('reduce-outer-joins', (tree) => reduceOuterJoins(tree, context));
  onEachTree('push-down-predicates', (tree) => pushDownPredicates(tree, context));
  if (isOn('filter-shared-sources')) plan = filterSharedSources(plan, context);
  // A predicate that has moved into a branch of a UNION ALL may have met a constant there.
  if (fold()) onEachTree('simplify-expressions', simplifyExpressions);
  onEachTree('propagate-empty', propagateEmpty);
  plan = rewriteWithSources(plan, (tree) => splitDistinctAggregates(tree, context));
  onEachTree('share-subquery-joins', (tree) => shareSubqueryJoins(tree, estimator, context));
  if (isOn('prune-unused')) plan = pruneUnused(plan, query.outputs);
  plan = inlineShared(plan, context);

  onEachTree('join-order', (tree) => orderJoins(tree, estimator, context));
  onEachTree('aggregate-before-join', (tree) => aggregateBeforeJoin(tree, estimator, context));
  const ordered = { plan, outputs: query.outputs };
  return isOn('drop-determined-keys') ? dropDeterminedKeys(ordered, context) : ordered;
}
