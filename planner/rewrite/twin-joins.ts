/** Finds the tables and predicates that a subquery repeats from its outer query. */

import type { PlanContext } from '../context.ts';
import { filterOf, joinOf } from '../logical/construct.ts';
import { type Column, type ColumnId, compare, type Expr, exprKey, MIRRORED, substitute } from '../logical/expr.ts';
import type { Join, LogicalPlan, Scan } from '../logical/plan.ts';
import { mapInputs } from '../logical/traverse.ts';
import { pushDownPredicates } from './push-down-predicates.ts';

/** Adjacent inner joins, taken apart. */
export interface Block {
  readonly relations: LogicalPlan[];
  readonly predicates: Expr[];
}

/** One table of the subquery's block, and the outer block's scan of the same table. */
export interface Twins {
  readonly inner: Scan;
  readonly outer: Scan;
}

/** The inner joins that a plan's rows stream from. */
export function blockBelow(plan: LogicalPlan): Join | undefined {
  if (plan.kind === 'join') return plan.type === 'inner' ? plan : blockBelow(plan.left);
  return 'input' in plan ? blockBelow(plan.input) : undefined;
}

export function takeApart(plan: LogicalPlan, block: Block = { relations: [], predicates: [] }): Block {
  if (plan.kind === 'filter') {
    block.predicates.push(...plan.predicates);
    takeApart(plan.input, block);
  } else if (plan.kind === 'join' && plan.type === 'inner') {
    block.predicates.push(...plan.conditions);
    takeApart(plan.right, takeApart(plan.left, block));
  } else {
    block.relations.push(plan);
  }
  return block;
}

export function assemble(
  relations: readonly LogicalPlan[],
  predicates: readonly Expr[],
  context: PlanContext,
): LogicalPlan {
  const product = relations.reduce((left, right) => joinOf('inner', left, right));
  return pushDownPredicates(filterOf(product, predicates), context);
}

export function replaceNode(plan: LogicalPlan, old: LogicalPlan, replacement: LogicalPlan): LogicalPlan {
  return plan === old ? replacement : mapInputs(plan, (input) => replaceNode(input, old, replacement));
}

/** Pairs each of the subquery's tables with one of the outer query's, which must have all of the subquery's predicates. */
export function findTwins(inner: Block, outer: Block): Twins[] | undefined {
  const twins: Twins[] = [];
  for (const relation of inner.relations) {
    if (relation.kind !== 'scan') return;
    const twin = outer.relations.find(
      (other) => other.kind === 'scan' && other.table === relation.table && !twins.some((pair) => pair.outer === other),
    );
    if (twin?.kind !== 'scan') return;
    twins.push({ inner: relation, outer: twin });
  }
  const names = outerNames(twins);
  const available = new Set(outer.predicates.map(keyOf));
  if (inner.predicates.every((predicate) => available.has(keyOf(substitute(predicate, names))))) return twins;
}

/** The outer query's column for each of the subquery's, or that itself if the outer query does not read it. */
export function outerNames(twins: readonly Twins[]): Map<ColumnId, Column> {
  const names = new Map<ColumnId, Column>();
  for (const { inner, outer } of twins) {
    const byIndex = new Map(outer.columns.map(({ column, index }) => [index, column]));
    for (const { column, index } of inner.columns) names.set(column.id, byIndex.get(index) ?? column);
  }
  return names;
}

/** The outer query's predicates that the subquery lacks. */
export function outerOnly(inner: Block, outer: Block, twins: readonly Twins[]): Expr[] {
  const names = outerNames(twins);
  const common = new Set(inner.predicates.map((predicate) => keyOf(substitute(predicate, names))));
  return outer.predicates.filter((predicate) => !common.has(keyOf(predicate)));
}

/** Equal for a comparison and its mirror image. */
function keyOf(predicate: Expr): string {
  if (predicate.kind !== 'compare') return exprKey(predicate);
  const [left, right] = predicate.args;
  return exprKey(exprKey(left) <= exprKey(right) ? predicate : compare(MIRRORED[predicate.op], right, left));
}
