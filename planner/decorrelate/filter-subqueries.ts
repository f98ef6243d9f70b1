/** Decides in which order, and how deep in the FROM clause, a filter's subqueries are answered. */

import type { PlanContext } from '../context.ts';
import { filterOf } from '../logical/construct.ts';
import { type ColumnId, conjunctsOf, containsExpr, type Expr, hasSubquery, isVolatile, TRUE } from '../logical/expr.ts';
import type { LogicalPlan } from '../logical/plan.ts';
import { freeColumnsIn, outerColumnsOf, padsLeft } from '../logical/properties.ts';
import { outputIdsOf } from '../logical/traverse.ts';
import { OuterQuery } from './outer-query.ts';
import { replaceInPredicate } from './replace-subqueries.ts';

export function decorrelateFilter(input: LogicalPlan, predicates: readonly Expr[], context: PlanContext): LogicalPlan {
  const plain: Expr[] = [];
  const quantified: Expr[] = [];
  const others: Expr[] = [];
  let from = input;
  for (const predicate of predicates.flatMap(conjunctsOf)) {
    const ids = [...freeColumnsIn([predicate]).keys()];
    if (!hasSubquery(predicate)) {
      // A predicate on an enclosing query stays on top, from where it can rise.
      (outputsAll(input, ids) ? plain : others).push(predicate);
    } else if (isQuantified(predicate)) {
      quantified.push(predicate);
    } else {
      const sunk = comparesWithConstants(predicate) && ids.length > 0 && sinkIntoJoin(from, predicate, ids, context);
      if (sunk) from = sunk;
      else others.push(predicate);
    }
  }
  // Plain predicates come first, to keep any domain small; then the joins that drop rows; then those that add columns.
  return answerAll(filterOf(from, plain), [...quantified, ...others], context);
}

function answerAll(input: LogicalPlan, predicates: readonly Expr[], context: PlanContext): LogicalPlan {
  const outer = new OuterQuery(input, context);
  const remaining = predicates.map((predicate) => replaceInPredicate(outer, predicate));
  return filterOf(
    outer.plan,
    remaining.filter((predicate) => predicate !== TRUE),
  );
}

function outputsAll(plan: LogicalPlan, ids: readonly ColumnId[]): boolean {
  return ids.every((id) => outputIdsOf(plan).has(id));
}

function isQuantified(predicate: Expr): boolean {
  const test = predicate.kind === 'not' ? predicate.args[0] : predicate;
  return test.kind === 'subquery' && test.form !== 'scalar';
}

/** Whether each subquery is one value for the whole query. */
function comparesWithConstants(predicate: Expr): boolean {
  const varies = (part: Expr): boolean =>
    part.kind === 'subquery' && (part.form !== 'scalar' || outerColumnsOf(part.plan).size > 0);
  return !containsExpr(predicate, varies) && !isVolatile(predicate);
}

/** Such a predicate filters one table like any other, so it belongs below the joins. Undefined if it passes none. */
function sinkIntoJoin(
  plan: LogicalPlan,
  predicate: Expr,
  ids: readonly ColumnId[],
  context: PlanContext,
): LogicalPlan | undefined {
  if (plan.kind !== 'join' || padsLeft(plan)) return;
  const into = (side: LogicalPlan): LogicalPlan =>
    sinkIntoJoin(side, predicate, ids, context) ?? answerAll(side, [predicate], context);
  if (outputsAll(plan.left, ids)) return { ...plan, left: into(plan.left) };
  if (plan.type === 'inner' && outputsAll(plan.right, ids)) return { ...plan, right: into(plan.right) };
}
