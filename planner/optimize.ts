/** The logical passes, in order. Each takes a logical plan and gives one with the same rows. */

import type { PlanContext } from './context.ts';
import { decorrelate } from './decorrelate/decorrelate.ts';
import type { Estimator } from './estimate/estimator.ts';
import { orderJoins } from './join-order/order-joins.ts';
import { censusOf, type Feature } from './logical/census.ts';
import type { LogicalPlan, Query } from './logical/plan.ts';
import { rewriteWithSources } from './logical/traverse.ts';
import { aggregateBeforeJoin } from './rewrite/aggregate-before-join.ts';
import { shareCommonSubplans } from './rewrite/common-subplans/share-common-subplans.ts';
import { dropDeterminedKeys } from './rewrite/drop-determined-keys.ts';
import { filterSharedSources } from './rewrite/filter-shared-sources.ts';
import { foldConstants } from './rewrite/fold-constants.ts';
import { fuseQuotients } from './rewrite/fuse-quotients.ts';
import { groupWholePartitions } from './rewrite/group-whole-partitions.ts';
import { inlineShared } from './rewrite/inline-shared.ts';
import { liftProjections } from './rewrite/lift-projections.ts';
import { propagateEmpty } from './rewrite/propagate-empty.ts';
import { pruneUnused } from './rewrite/prune-unused.ts';
import { pushDownPredicates } from './rewrite/push-down-predicates.ts';
import { reduceOuterJoins } from './rewrite/reduce-outer-joins.ts';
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
  'fuse-quotients',
  'share-common-subplans',
  'prune-unused',
  'group-whole-partitions',
  'join-order',
  'aggregate-before-join',
  'drop-determined-keys',
] as const;

type Rewrite = (typeof REWRITES)[number];

/** The rewrites that only make a query faster. `PlanContext.disabled` may name any of them. */
export const OPTIONAL_REWRITES: readonly string[] = REWRITES;

/** A plan on its way through passes, which are skipped when it has nothing that they look for. */
class Passes {
  private features: ReadonlySet<Feature>;

  constructor(
    public plan: LogicalPlan,
    private readonly context: PlanContext,
  ) {
    this.features = censusOf(plan);
  }

  has(...wanted: Feature[]): boolean {
    return wanted.some((feature) => this.features.has(feature));
  }

  /** Whether to run an optional rewrite, which looks for any of these features. */
  wants(name: Rewrite, ...features: Feature[]): boolean {
    return !this.context.disabled.has(name) && (features.length === 0 || this.has(...features));
  }

  onEachTree(rewrite: (tree: LogicalPlan) => LogicalPlan): void {
    this.plan = this.has('shared') ? rewriteWithSources(this.plan, rewrite) : rewrite(this.plan);
  }

  /** For a rewrite that may begin to share a source. */
  onEachTreeWithCensus(rewrite: (tree: LogicalPlan) => LogicalPlan): void {
    const before = this.plan;
    this.onEachTree(rewrite);
    if (this.plan !== before) this.features = censusOf(this.plan);
  }
}

/** The passes that look at the values of constants. They run for every query. */
export function normalize(query: Query, context: PlanContext): Query {
  const passes = new Passes(decorrelate(query.plan, context), context);
  const fold = (): void => {
    const before = passes.plan;
    if (passes.wants('fold-constants')) passes.plan = foldConstants(before, context);
    if (passes.wants('simplify-expressions') && passes.plan !== before) passes.onEachTree(simplifyExpressions);
  };
  if (passes.has('shared')) passes.plan = inlineShared(passes.plan, context);
  if (passes.wants('lift-projections')) passes.onEachTree(liftProjections);
  if (passes.wants('simplify-expressions')) passes.onEachTree(simplifyExpressions);
  fold();
  if (passes.wants('reduce-outer-joins', 'left', 'right', 'full')) {
    passes.onEachTree((tree) => reduceOuterJoins(tree, context));
  }
  if (passes.wants('push-down-predicates', 'filter', 'join')) {
    passes.onEachTree((tree) => pushDownPredicates(tree, context));
  }
  if (passes.wants('filter-shared-sources', 'shared')) passes.plan = filterSharedSources(passes.plan, context);
  // A predicate that has moved into a branch may have met a constant there.
  if (passes.has('unionAll')) fold();
  if (passes.wants('propagate-empty')) passes.onEachTree(propagateEmpty);
  if (passes.wants('fuse-quotients')) passes.onEachTree((tree) => fuseQuotients(tree, context));
  return { plan: passes.plan, outputs: query.outputs };
}

/** The passes that follow, whose result serves every query that differs only in its placeholders. */
export function optimize({ plan, outputs }: Query, context: PlanContext, estimator: Estimator, shares = 1): Query {
  const passes = new Passes(plan, context);
  // Shared rows must fit in memory whole, which a query that runs in passes has no room for.
  if (shares === 1 && passes.wants('share-common-subplans', 'inner', 'aggregate')) {
    passes.onEachTreeWithCensus((tree) => shareCommonSubplans(tree, estimator, context));
  }
  if (passes.has('aggregate')) passes.onEachTreeWithCensus((tree) => splitDistinctAggregates(tree, context));
  if (passes.wants('prune-unused')) passes.plan = pruneUnused(passes.plan, outputs);
  if (passes.has('shared')) passes.plan = inlineShared(passes.plan, context);
  if (passes.wants('group-whole-partitions', 'window')) {
    passes.onEachTreeWithCensus((tree) => groupWholePartitions(tree, estimator, context));
  }
  if (passes.has('join')) passes.onEachTree((tree) => orderJoins(tree, estimator, context));
  if (passes.wants('aggregate-before-join', 'join')) {
    passes.onEachTree((tree) => aggregateBeforeJoin(tree, estimator, context));
  }
  const ordered = { plan: passes.plan, outputs };
  return passes.wants('drop-determined-keys', 'aggregate') ? dropDeterminedKeys(ordered, context) : ordered;
}
