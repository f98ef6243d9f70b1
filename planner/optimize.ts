/** The logical passes, in order. Each takes a logical plan and gives one with the same rows. */

import type { PlanContext } from './context.ts';
import { decorrelate } from './decorrelate/decorrelate.ts';
import type { Estimator } from './estimate/estimator.ts';
import { orderJoins } from './join-order/order-joins.ts';
import { censusOf, type Feature } from './logical/census.ts';
import type { LogicalPlan, Query } from './logical/plan.ts';
import { rewriteWithSources } from './logical/traverse.ts';
import { aggregateBeforeJoin } from './rewrite/aggregate-before-join.ts';
import { dropDeterminedKeys } from './rewrite/drop-determined-keys.ts';
import { filterSharedSources } from './rewrite/filter-shared-sources.ts';
import { foldConstants } from './rewrite/fold-constants.ts';
import { inheritOrder } from './rewrite/inherit-order.ts';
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

type Rewrite = (typeof REWRITES)[number];

/** The rewrites that only make a query faster. `PlanContext.disabled` may name any of them. */
export const OPTIONAL_REWRITES: readonly string[] = REWRITES;

export function optimize(query: Query, context: PlanContext, estimator: Estimator): Query {
  let plan = decorrelate(query.plan, context);
  let features = censusOf(plan);
  const has = (...wanted: Feature[]): boolean => wanted.some((feature) => features.has(feature));
  const isOn = (name: Rewrite): boolean => !context.disabled.has(name);
  const onEachTree = (rewrite: (tree: LogicalPlan) => LogicalPlan): void => {
    plan = has('shared') ? rewriteWithSources(plan, rewrite) : rewrite(plan);
  };
  /** For a rewrite that may begin to share a source. */
  const onEachTreeWithCensus = (rewrite: (tree: LogicalPlan) => LogicalPlan): void => {
    const before = plan;
    onEachTree(rewrite);
    if (plan !== before) features = censusOf(plan);
  };
  const fold = (): void => {
    const before = plan;
    if (isOn('fold-constants')) plan = foldConstants(plan, context);
    if (isOn('simplify-expressions') && plan !== before) onEachTree(simplifyExpressions);
  };

  if (has('shared')) plan = inlineShared(plan, context);
  if (has('sort') && has('aggregate', 'window')) onEachTree(inheritOrder);
  if (isOn('lift-projections')) onEachTree(liftProjections);
  if (isOn('simplify-expressions')) onEachTree(simplifyExpressions);
  fold();
  if (isOn('reduce-outer-joins') && has('left', 'right', 'full')) onEachTree((tree) => reduceOuterJoins(tree, context));
  if (isOn('push-down-predicates') && has('filter', 'join')) onEachTree((tree) => pushDownPredicates(tree, context));
  if (isOn('filter-shared-sources') && has('shared')) plan = filterSharedSources(plan, context);
  // A predicate that has moved into a branch may have met a constant there.
  if (has('unionAll')) fold();
  if (isOn('propagate-empty')) onEachTree(propagateEmpty);
  if (isOn('share-subquery-joins') && has('lookup'))
    onEachTreeWithCensus((tree) => shareSubqueryJoins(tree, estimator, context));
  if (has('aggregate')) onEachTreeWithCensus((tree) => splitDistinctAggregates(tree, context));
  if (isOn('prune-unused')) plan = pruneUnused(plan, query.outputs);
  if (has('shared')) plan = inlineShared(plan, context);

  if (has('join')) onEachTree((tree) => orderJoins(tree, estimator, context));
  if (isOn('aggregate-before-join') && has('join')) onEachTree((tree) => aggregateBeforeJoin(tree, estimator, context));
  const ordered = { plan, outputs: query.outputs };
  return isOn('drop-determined-keys') && has('aggregate') ? dropDeterminedKeys(ordered, context) : ordered;
}
