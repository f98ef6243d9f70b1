/**
 * Turns every subquery and LATERAL reference into joins, so that nothing runs once for each outer row.
 *
 * It works from the inside out: by the time a subquery is joined to its outer query, its own subqueries are gone, and
 * what they read from further out is just more of its correlation.
 */

import { internalError } from '../../core/errors.ts';
import type { PlanContext } from '../context.ts';
import { type Expr, hasSubquery, mapArgs } from '../logical/expr.ts';
import { mapExpressions } from '../logical/map-expressions.ts';
import type { LogicalPlan, SortKey } from '../logical/plan.ts';
import { expressionsOf, mapInputs, outputsOf } from '../logical/traverse.ts';
import { decorrelateJoin } from './dependent-joins.ts';
import { countReaders, filterOuterRows } from './filter-outer-rows.ts';
import { decorrelateFilter } from './filter-subqueries.ts';
import { inheritOrder } from './inherit-order.ts';
import { OuterQuery } from './outer-query.ts';
import { replaceInValue } from './replace-subqueries.ts';
import { exposeOrder, type Ordered, readInOrder } from './row-order.ts';

export function decorrelate(root: LogicalPlan, context: PlanContext): LogicalPlan {
  const sources = new Map<LogicalPlan, Ordered>();
  let readers: Map<LogicalPlan, number> | undefined;
  const hasOneReader = (source: LogicalPlan): boolean => {
    readers ??= countReaders(root);
    return readers.get(source) === 1;
  };

  // A subquery that stands in several places stays one object, by which its answer is found again.
  const subqueries = new Map<Expr, Expr>();
  const visitSubqueries = (expr: Expr): Expr => {
    const known = subqueries.get(expr);
    if (known) return known;
    const visited = mapArgs(expr, visitSubqueries);
    if (visited.kind !== 'subquery') return visited;
    // Joins may add columns to the plan, so a scalar subquery names its own first.
    const args = visited.form === 'scalar' ? [outputsOf(visited.plan)[0]] : visited.args;
    const subquery = { ...visited, args, plan: visit(visited.plan) };
    subqueries.set(expr, subquery);
    return subquery;
  };

  const visit = (written: LogicalPlan): LogicalPlan => {
    const plan = written.kind === 'filter' ? filterOuterRows(written, hasOneReader) : written;
    if (plan.kind === 'shared') {
      const source = sources.get(plan.source) ?? exposeOrder(visit(plan.source));
      sources.set(plan.source, source);
      return readInOrder(plan, source, context);
    }
    const node = inheritOrder(mapInputs(plan, visit));
    const hasSubqueries = expressionsOf(node).some(hasSubquery);
    const ready = hasSubqueries ? mapExpressions(node, visitSubqueries) : node;
    if (ready.kind === 'join') return decorrelateJoin(ready, context);
    return hasSubqueries ? answerSubqueries(ready, context) : ready;
  };

  return visit(root);
}

function answerSubqueries(node: LogicalPlan, context: PlanContext): LogicalPlan {
  if (node.kind !== 'filter' && node.kind !== 'project')
    throw internalError(`a subquery in a node of kind ${node.kind}`);
  const { plan: input, keys } = exposeOrder(node.input);
  if (node.kind === 'filter') return restoreOrder(decorrelateFilter(input, node.predicates, context), keys);
  const outer = new OuterQuery(input, context);
  const assignments = node.assignments.map(({ column, expr }) => ({ column, expr: replaceInValue(outer, expr) }));
  return { kind: 'project', input: restoreOrder(outer.plan, keys), assignments };
}

function restoreOrder(input: LogicalPlan, keys: readonly SortKey[]): LogicalPlan {
  return keys.length === 0 ? input : { kind: 'sort', input, keys };
}
