/**
 * Most subqueries mention the outer query only in predicates, which can rise to the top and become join conditions.
 * An equality passes an aggregate, a window or a limit by joining its keys:
 *
 *     select max(y) from t where t.k = outer.k   →   select k, max(y) from t group by k,   on t.k = outer.k
 */

import type { PlanContext } from '../context.ts';
import { asColumn, distinctColumns, exposing, extend, filterOf } from '../logical/construct.ts';
import { type Column, type ColumnId, columnsIn, compare, type Expr, isVolatile, readsAny } from '../logical/expr.ts';
import type { Assignment, Join, LogicalPlan } from '../logical/plan.ts';
import { outerColumnsOf } from '../logical/properties.ts';
import { expressionsOf, outputIdsOf } from '../logical/traverse.ts';
import { exposeOrder, limitEachPartition } from './row-order.ts';

/** A plan without outer columns. The rows for one outer row are those that satisfy the predicates. */
export interface Detached {
  readonly plan: LogicalPlan;
  readonly predicates: readonly Expr[];
}

/** Undefined if the correlation is anywhere that it cannot rise from. */
export function pullUpCorrelation(plan: LogicalPlan, context: PlanContext): Detached | undefined {
  const outer = outerColumnsOf(plan);
  if (outer.size === 0) return { plan, predicates: [] };
  const isCorrelated = (expr: Expr): boolean => readsAny(expr, outer);
  if (plan.kind === 'join') return pullUpFromJoin(plan, isCorrelated, context);
  if (!('input' in plan)) return;
  if (plan.kind !== 'filter' && expressionsOf(plan).some(isCorrelated)) return;

  const ordered = plan.kind === 'limit' ? exposeOrder(plan.input) : { plan: plan.input, keys: [] };
  const below = pullUpCorrelation(ordered.plan, context);
  if (!below) return;
  const { plan: input, predicates } = below;
  switch (plan.kind) {
    case 'filter': {
      const local = plan.predicates.filter((predicate) => !isCorrelated(predicate));
      return { plan: filterOf(input, local), predicates: [...predicates, ...plan.predicates.filter(isCorrelated)] };
    }
    case 'project': {
      const read = [...columnsIn(predicates).values()].filter(({ id }) => !outer.has(id));
      return { plan: exposing({ ...plan, input }, read), predicates };
    }
    case 'sort':
      return below;
    case 'series':
      return { plan: { ...plan, input }, predicates };
    case 'aggregate': {
      // Without keys there is a row even for no input, which only a lookup's reader knows to supply.
      if (plan.keys.length === 0 && !plan.perOuterRow) return;
      const groups = partition(below, plan.keys, context);
      return groups && { plan: { ...plan, input: groups.plan, keys: groups.keys }, predicates: groups.predicates };
    }
    case 'window': {
      const parts = partition(below, plan.partitionBy, context);
      return parts && { plan: { ...plan, input: parts.plan, partitionBy: parts.keys }, predicates: parts.predicates };
    }
    case 'limit': {
      const parts = partition(below, [], context);
      if (!parts) return;
      const limited = limitEachPartition(plan, { plan: parts.plan, keys: ordered.keys }, parts.keys, context);
      return { plan: limited, predicates: parts.predicates };
    }
  }
}

function pullUpFromJoin(join: Join, isCorrelated: (expr: Expr) => boolean, context: PlanContext): Detached | undefined {
  const left = pullUpCorrelation(join.left, context);
  const right = left && pullUpCorrelation(join.right, context);
  if (!left || !right) return;
  const own = join.conditions.filter(isCorrelated);
  if (join.type !== 'inner') {
    // Only a side whose rows are kept whether or not they match can be filtered afterwards.
    const isLeftBound = (join.type === 'right' || join.type === 'full') && left.plan !== join.left;
    const isRightBound = join.type !== 'right' && right.plan !== join.right;
    if (own.length > 0 || isLeftBound || isRightBound) return;
  }
  const conditions = join.conditions.filter((condition) => !isCorrelated(condition));
  return {
    plan: { ...join, left: left.plan, right: right.plan, conditions },
    predicates: [...left.predicates, ...right.predicates, ...own],
  };
}

/** Adds to `keys` until the predicates keep or drop each group whole, and an outer row finds its groups unsplit. */
function partition(
  { plan, predicates }: Detached,
  keys: readonly Column[],
  context: PlanContext,
): (Detached & { readonly keys: readonly Column[] }) | undefined {
  const inner = outputIdsOf(plan);
  const innerIdsIn = (expr: Expr): ColumnId[] => [...columnsIn([expr]).keys()].filter((id) => inner.has(id));
  const added: Assignment[] = [];
  const allKeys = [...keys];
  const risen: Expr[] = [];
  for (const predicate of predicates) {
    if (isVolatile(predicate)) return;
    if (innerIdsIn(predicate).every((id) => keys.some((key) => key.id === id))) {
      risen.push(predicate);
      continue;
    }
    if (predicate.kind !== 'compare' || (predicate.op !== '=' && predicate.op !== 'is not distinct from')) return;
    const [outerSide, innerSide] = predicate.args.toSorted((a, b) => innerIdsIn(a).length - innerIdsIn(b).length);
    if (innerIdsIn(outerSide).length > 0 || innerIdsIn(innerSide).length < columnsIn([innerSide]).size) return;
    const key = asColumn(innerSide, added, context);
    allKeys.push(key);
    risen.push(compare(predicate.op, outerSide, key));
  }
  return { plan: extend(plan, added), predicates: risen, keys: distinctColumns(allKeys) };
}
