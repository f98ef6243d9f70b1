/**
 * A subquery often repeats a join of its outer query. That join is then computed once, and one pass over it fills both
 * the outer query's hash map and the UMRowAggregation:
 *
 *     from f, d1, d2 where f.k = d1.k and d1.j = d2.j and d1.x = (select max(x) from d1, d2 where f.k = d1.k and d1.j = d2.j)
 *       →   (f join S) lookup (select k, max(x) from S group by k),   with S = d1 join d2
 *
 * Filters that only the outer query has go above its reading of S, out of the aggregate's way.
 */

import type { PlanContext } from '../context.ts';
import type { Estimator } from '../estimate/estimator.ts';
import { freshColumn } from '../logical/construct.ts';
import { type Column, type Expr, substitute } from '../logical/expr.ts';
import type { Join, LogicalPlan, Scan, Shared } from '../logical/plan.ts';
import { hasVolatileCall } from '../logical/properties.ts';
import { mapInputs } from '../logical/traverse.ts';
import { assemble, blockBelow, findTwins, outerOnly, replaceNode, type Twins, takeApart } from './twin-joins.ts';

export function shareSubqueryJoins(plan: LogicalPlan, estimator: Estimator, context: PlanContext): LogicalPlan {
  const node = mapInputs(plan, (input) => shareSubqueryJoins(input, estimator, context));
  if (node.kind !== 'join' || node.type !== 'lookup') return node;
  const innerRoot = blockBelow(node.right);
  const outerRoot = innerRoot && blockBelow(node.left);
  if (!innerRoot || !outerRoot || hasVolatileCall(node)) return node;

  const inner = takeApart(innerRoot);
  const outer = takeApart(outerRoot);
  const twins = findTwins(inner, outer);
  if (!twins) return node;
  const rest = outer.relations.filter((relation) => !twins.some((pair) => pair.outer === relation));
  if (!paysToShare(node, innerRoot, outerRoot, twins, estimator)) return node;

  const [innerReading, outerReading] = shareScans(twins, inner.predicates, context);
  const remaining = outerOnly(inner, outer, twins);
  const left = replaceNode(node.left, outerRoot, assemble([...rest, outerReading], remaining, context));
  return { ...node, left, right: replaceNode(node.right, innerRoot, innerReading) };
}

/**
 * A shared join is computed whole, with no help from join filters. That costs nothing if it is the outer query's small
 * side, or if an uncorrelated subquery needs all of it anyway and it is small enough to be worth keeping.
 */
function paysToShare(
  lookup: Join,
  innerRoot: Join,
  outerRoot: Join,
  twins: readonly Twins[],
  estimator: Estimator,
): boolean {
  const rows = estimator.rows(innerRoot);
  const largestTable = Math.max(...twins.map(({ inner }) => inner.table.estimates.rowCount));
  if (lookup.conditions.length === 0 && rows * 2 <= largestTable) return true;
  const isTwin = (relation: LogicalPlan): boolean =>
    twins.some(({ outer }) => outer === (relation.kind === 'filter' ? relation.input : relation));
  return leavesOf(outerRoot).some(
    (relation) => !isTwin(relation) && estimator.rows(relation) >= Math.min(rows, largestTable),
  );
}

function leavesOf(plan: LogicalPlan): LogicalPlan[] {
  return plan.kind === 'join' && plan.type === 'inner' ? [...leavesOf(plan.left), ...leavesOf(plan.right)] : [plan];
}

/** The subquery's and the outer query's readings of one join, which has the columns that either needs. */
function shareScans(twins: readonly Twins[], predicates: readonly Expr[], context: PlanContext): [Shared, Shared] {
  const inner: Shared['columns'][number][] = [];
  const outer: Shared['columns'][number][] = [];
  const scans = twins.map((pair): Scan => {
    const byIndex = new Map<number, Column>();
    const read = ({ column, index }: Scan['columns'][number]): Shared['columns'][number] => {
      const from = byIndex.get(index) ?? freshColumn(column, context);
      byIndex.set(index, from);
      return { column, from };
    };
    inner.push(...pair.inner.columns.map(read));
    outer.push(...pair.outer.columns.map(read));
    return { ...pair.inner, columns: [...byIndex].map(([index, column]) => ({ column, index })) };
  });
  const names = new Map(inner.map(({ column, from }) => [column.id, from]));
  const conditions = predicates.map((predicate) => substitute(predicate, names));
  const source = assemble(scans, conditions, context);
  return [
    { kind: 'shared', source, columns: inner },
    { kind: 'shared', source, columns: outer },
  ];
}
