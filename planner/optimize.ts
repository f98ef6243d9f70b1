/** The logical passes, in order. Each takes a logical plan and gives one with the same rows. */

import type { PlanContext } from './context.ts';
import { decorrelate } from './decorrelate/decorrelate.ts';
import { Estimator } from './estimate/estimator.ts';
import { orderJoins } from './join-order/order-joins.ts';
import { censusOf, type Feature } from './logical/census.ts';
import type { LogicalPlan, Query } from './logical/plan.ts';
import { rewriteWithSources } from './logical/traverse.ts';
import { aggregateBeforeJoin } from './rewrite/aggregate-before-join.ts';
import { shareCommonSubplans } from './rewrite/common-subplans/share-common-subplans.ts';
import { computeBeforeJoin } from './rewrite/compute-before-join.ts';
import { dropDeterminedKeys } from './rewrite/drop-determined-keys.ts';
import { factorSums } from './rewrite/factor-sums.ts';
import { filterSharedSources } from './rewrite/filter-shared-sources.ts';
import { foldConstants } from './rewrite/fold-constants.ts';
import { fuseQuotients } from './rewrite/fuse-quotients.ts';
import { groupWholePartitions } from './rewrite/group-whole-partitions.ts';
import { inlineShared } from './rewrite/inline-shared.ts';
import { liftProjections } from './rewrite/lift-projections.ts';
import { limitGroups } from './rewrite/limit-groups.ts';
import { propagateEmpty } from './rewrite/propagate-empty.ts';
import { pruneUnused } from './rewrite/prune-unused.ts';
import { pushDownPredicates } from './rewrite/push-down-predicates.ts';
import { reduceOuterJoins } from './rewrite/reduce-outer-joins.ts';
import { readShreds } from './rewrite/shreds/read-shreds.ts';
import { simplifyExpressions } from './rewrite/simplify-expressions.ts';
import { splitDistinctAggregates } from './rewrite/split-distinct-aggregates.ts';

/** What a pass may consult. */
interface Setting {
  readonly context: PlanContext;
  readonly estimator: Estimator;
  /** In how many passes over the hash range the query will run. */
  readonly shares: number;
  readonly features: ReadonlySet<Feature>;
}

type Rewrite = (query: Query, setting: Setting) => Query;

interface Pass {
  /** A pass with a name only makes a query faster, and `PlanContext.disabled` may leave it out. */
  readonly name?: string;
  /** It is skipped unless the plan has one of these. */
  readonly when?: readonly Feature[];
  readonly run: Rewrite;
}

function onPlan(rewrite: (plan: LogicalPlan, context: PlanContext) => LogicalPlan): Rewrite {
  return ({ plan, outputs }, { context }) => ({ plan: rewrite(plan, context), outputs });
}

/** On the plan and, once each, on the sources that it shares. */
function onTrees(rewrite: (tree: LogicalPlan, context: PlanContext) => LogicalPlan): Rewrite {
  return ({ plan, outputs }, { context, features }) => {
    const onTree = (tree: LogicalPlan): LogicalPlan => rewrite(tree, context);
    return { plan: features.has('shared') ? rewriteWithSources(plan, onTree) : onTree(plan), outputs };
  };
}

function byCost(rewrite: (tree: LogicalPlan, estimator: Estimator, context: PlanContext) => LogicalPlan): Rewrite {
  return (query, setting) => onTrees((tree, context) => rewrite(tree, setting.estimator, context))(query, setting);
}

/** What has been folded may leave more to simplify. */
const foldAndSimplify: Rewrite = (query, setting) => {
  const folded = onPlan(foldConstants)(query, setting);
  const simplifies = folded.plan !== query.plan && !setting.context.disabled.has('simplify-expressions');
  return simplifies ? onTrees(simplifyExpressions)(folded, setting) : folded;
};

/** A cast of a shred may leave more to simplify. */
const readShredsIfAllowed: Rewrite = (query, setting) => {
  const { disabled } = setting.context;
  const read = disabled.has('shredding') ? query : onTrees(readShreds)(query, setting);
  return read.plan === query.plan || disabled.has('simplify-expressions')
    ? read
    : onTrees(simplifyExpressions)(read, setting);
};

/** Shared rows must fit in memory whole, which a query that runs in passes has no room for. */
const shareIfInOnePass: Rewrite = (query, setting) =>
  setting.shares === 1 ? byCost(shareCommonSubplans)(query, setting) : query;

/** These look at the values of constants, and so run for each binding of a query. */
const NORMALIZING: readonly Pass[] = [
  { when: ['shared'], run: onPlan(inlineShared) },
  { name: 'lift-projections', run: onTrees(liftProjections) },
  { name: 'simplify-expressions', run: onTrees(simplifyExpressions) },
  { name: 'fold-constants', run: foldAndSimplify },
  { name: 'reduce-outer-joins', when: ['left', 'right', 'full'], run: onTrees(reduceOuterJoins) },
  { run: readShredsIfAllowed },
  { name: 'push-down-predicates', when: ['filter', 'join'], run: onTrees(pushDownPredicates) },
  { name: 'filter-shared-sources', when: ['shared'], run: onPlan(filterSharedSources) },
  // A predicate that has moved into a branch may have met a constant there.
  { name: 'fold-constants', when: ['unionAll'], run: foldAndSimplify },
  { name: 'propagate-empty', run: onTrees(propagateEmpty) },
  { name: 'fuse-quotients', run: onTrees(fuseQuotients) },
];

/** These follow, and their result serves every query that differs only in its placeholders. */
const OPTIMIZING: readonly Pass[] = [
  { name: 'share-common-subplans', when: ['inner', 'aggregate'], run: shareIfInOnePass },
  { name: 'factor-sums', when: ['aggregate'], run: onTrees(factorSums) },
  { when: ['aggregate'], run: onTrees(splitDistinctAggregates) },
  { name: 'prune-unused', run: ({ plan, outputs }) => ({ plan: pruneUnused(plan, outputs), outputs }) },
  { when: ['shared'], run: onPlan(inlineShared) },
  { name: 'group-whole-partitions', when: ['window'], run: byCost(groupWholePartitions) },
  { when: ['join'], run: byCost(orderJoins) },
  { name: 'aggregate-before-join', when: ['join'], run: byCost(aggregateBeforeJoin) },
  {
    name: 'drop-determined-keys',
    when: ['aggregate'],
    run: (query, { context }) => dropDeterminedKeys(query, context),
  },
  { name: 'limit-groups', when: ['aggregate'], run: byCost(limitGroups) },
  { name: 'compute-before-join', when: ['join'], run: byCost(computeBeforeJoin) },
];

/** The rewrites that only make a query faster. Pushing predicates down and ordering joins each consult one of their own. */
export const OPTIONAL_REWRITES: readonly string[] = [
  ...new Set([...NORMALIZING, ...OPTIMIZING].flatMap(({ name }) => name ?? [])),
  'derive-predicates',
  'join-order',
];

function runPasses(passes: readonly Pass[], first: Query, given: Omit<Setting, 'features'>): Query {
  let query = first;
  const setting = { ...given, features: censusOf(query.plan) };
  for (const { name, when, run } of passes) {
    if ((name && given.context.disabled.has(name)) || when?.every((feature) => !setting.features.has(feature)))
      continue;
    const before = query.plan;
    query = run(query, setting);
    if (query.plan !== before) setting.features = censusOf(query.plan);
  }
  return query;
}

export function normalize(query: Query, context: PlanContext): Query {
  const { plan, outputs, isOptimized } = query;
  if (isOptimized) return query;
  const estimator = new Estimator(context);
  return runPasses(NORMALIZING, { plan: decorrelate(plan, context), outputs }, { context, estimator, shares: 1 });
}

export function optimize(query: Query, context: PlanContext, estimator: Estimator, shares = 1): Query {
  return query.isOptimized ? query : runPasses(OPTIMIZING, query, { context, estimator, shares });
}
