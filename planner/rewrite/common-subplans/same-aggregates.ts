/** An aggregate that is written twice, with all that is below it, has its groups computed once. */

import { PlanContext } from '../../context.ts';
import type { Estimator } from '../../estimate/estimator.ts';
import { copyPlan } from '../../logical/copy.ts';
import type { Aggregate, LogicalPlan } from '../../logical/plan.ts';
import { hasVolatileCall } from '../../logical/properties.ts';
import { inputsOf, mapInputs, outputsOf } from '../../logical/traverse.ts';
import { shapeKey } from '../../prepare/shape-key.ts';

/** Keeping the groups pays if they are no more than this share of their rows. */
const MAX_SHARE_OF_ROWS = 1 / 2;

export function shareSameAggregates(tree: LogicalPlan, estimator: Estimator, context: PlanContext): LogicalPlan {
  const byOutline = groupBy(aggregatesIn(tree), ({ keys, calls }) => `${keys.length} ${calls.map(({ name }) => name)}`);
  const readings = new Map<LogicalPlan, LogicalPlan>();
  for (const alike of byOutline.flatMap((candidates) => groupBy(candidates, (one) => keyOf(one, context)))) {
    const [first] = alike;
    if (estimator.rows(first) > estimator.rows(first.input) * MAX_SHARE_OF_ROWS) continue;
    const source = copyPlan(first, context).plan;
    for (const aggregate of alike) {
      const columns = outputsOf(aggregate).map((column, at) => ({ column, from: outputsOf(source)[at] }));
      readings.set(aggregate, { kind: 'shared', source, columns });
    }
  }
  const rewrite = (plan: LogicalPlan): LogicalPlan => readings.get(plan) ?? mapInputs(plan, rewrite);
  return readings.size > 0 ? rewrite(tree) : tree;
}

/** The innermost ones, which read the most rows. A correlated subquery's is left to its join filters. */
function aggregatesIn(plan: LogicalPlan): Aggregate[] {
  const below = inputsOf(plan).flatMap(aggregatesIn);
  return plan.kind === 'aggregate' &&
    !(plan.perOuterRow && plan.keys.length > 0) &&
    below.length === 0 &&
    readsOnlyTables(plan) &&
    !hasVolatileCall(plan)
    ? [plan]
    : below;
}

function readsOnlyTables(plan: LogicalPlan): boolean {
  return (
    plan.kind !== 'shared' &&
    plan.kind !== 'workingTable' &&
    plan.kind !== 'recursion' &&
    inputsOf(plan).every(readsOnlyTables)
  );
}

/** Equal for plans that differ only in the ids of their columns, which a copy numbers from zero. */
function keyOf(aggregate: Aggregate, { functions, evaluator }: PlanContext): string {
  const { plan } = copyPlan(aggregate, new PlanContext(functions, evaluator));
  return shapeKey({ plan, outputs: [] });
}

/** The groups of two or more. */
function groupBy<T>(items: readonly T[], keyFor: (item: T) => string): T[][] {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyFor(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return [...groups.values()].filter(({ length }) => length > 1);
}
