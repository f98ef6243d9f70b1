/** Joins whose right side reads their left (LATERAL), and outer joins with a subquery in their ON clause. */

import type { PlanContext } from '../context.ts';
import { exposing, extend, filterOf, freshColumn, joinOf, padWithNulls, preferLeft } from '../logical/construct.ts';
import { columnIn, copyPlan, rereadable } from '../logical/copy.ts';
import { type Expr, hasSubquery, mapArgs, substitute, TRUE } from '../logical/expr.ts';
import type { Join, LogicalPlan } from '../logical/plan.ts';
import { freeColumnsIn, outerColumnsOf } from '../logical/properties.ts';
import { outputIdsOf, outputsOf } from '../logical/traverse.ts';
import { decorrelateFilter } from './filter-subqueries.ts';
import { OuterQuery } from './outer-query.ts';
import { replaceInValue } from './replace-subqueries.ts';
import { readSingleRow } from './scalar-subquery.ts';

export function decorrelateJoin(join: Join, context: PlanContext): LogicalPlan {
  if (!join.conditions.some(hasSubquery)) return unnestLateral(join, context);
  if (join.type === 'inner') {
    return decorrelateFilter(unnestLateral({ ...join, conditions: [] }, context), join.conditions, context);
  }
  const rest = answerOneSidedSubqueries(preferLeft(join), context);
  if (!rest.conditions.some(hasSubquery)) return unnestLateral(rest, context);
  return rest.type === 'full' ? unnestFullJoin(rest, context) : matchLaterally(rest, context);
}

export function isLateral({ left, right }: Join): boolean {
  return right.kind !== 'scan' && [...outerColumnsOf(right).keys()].some((id) => outputIdsOf(left).has(id));
}

function unnestLateral(join: Join, context: PlanContext): LogicalPlan {
  if (!isLateral(join)) return join;
  const expanded = join.type === 'inner' ? expandRows(join.left, join.right) : undefined;
  if (expanded) return filterOf(expanded, join.conditions);

  const outer = new OuterQuery(join.left, context);
  const row = join.type === 'inner' ? readSingleRow(outer, join.right) : undefined;
  if (!row) {
    outer.join(join.type, join.right, join.conditions);
    return outer.plan;
  }
  const kept = filterOf(outer.plan, row.isKept === TRUE ? [] : [row.isKept]);
  const assignments = outputsOf(join.right).map((column) => ({ column, expr: substitute(column, row.values) }));
  return filterOf(extend(kept, assignments), join.conditions);
}

/**
 * A function such as `generate_series` expands one empty row. Given the left rows in its place, it needs no join, and
 * a WHERE that keeps bad arguments from it can sink below it. Undefined for any other right side.
 */
function expandRows(left: LogicalPlan, right: LogicalPlan, isUnderSeries = false): LogicalPlan | undefined {
  if (right.kind === 'values')
    return isUnderSeries && right.columns.length === 0 && right.rows.length === 1 ? left : undefined;
  if (right.kind !== 'project' && right.kind !== 'series' && right.kind !== 'filter') return;
  const input = expandRows(left, right.input, isUnderSeries || right.kind === 'series');
  if (!input) return;
  return right.kind === 'project' ? exposing({ ...right, input }, outputsOf(left)) : { ...right, input };
}

/** A subquery that needs only one side is answered on that side, before the join. */
function answerOneSidedSubqueries(join: Join, context: PlanContext): Join {
  const left = new OuterQuery(join.left, context);
  const right = new OuterQuery(join.right, context);
  const answer = (expr: Expr): Expr => {
    if (!hasSubquery(expr)) return expr;
    const ids = [...freeColumnsIn([expr]).keys()];
    if (!ids.some((id) => outputIdsOf(join.right).has(id))) return replaceInValue(left, expr);
    if (!ids.some((id) => outputIdsOf(join.left).has(id))) return replaceInValue(right, expr);
    return expr.kind === 'subquery' ? expr : mapArgs(expr, answer);
  };
  const conditions = join.conditions.map(answer);
  return { ...join, left: left.plan, right: right.plan, conditions };
}

/** `a left join b on p` is `a left join lateral (select from b where p)`. */
function matchLaterally(join: Join, context: PlanContext): LogicalPlan {
  const matches = decorrelateFilter(join.right, join.conditions, context);
  return unnestLateral({ ...join, right: matches, conditions: [] }, context);
}

/** A full join is a left join, and then the right rows that have no match. */
function unnestFullJoin(join: Join, context: PlanContext): LogicalPlan {
  const left = rereadable(join.left, context).original;
  const right = rereadable(join.right, context).original;
  const matched = copyPlan(matchLaterally(joinOf('left', left, right, join.conditions), context), context);
  const unmatched = copyPlan(matchLaterally(joinOf('anti', right, left, join.conditions), context), context);

  const padding = outputsOf(left).map((column) => freshColumn(column, context));
  const columns = [...outputsOf(left), ...outputsOf(right)];
  const branches = [
    { plan: matched.plan, columns: columns.map((column) => columnIn(matched, column)) },
    {
      plan: padWithNulls(unmatched.plan, padding),
      columns: [...padding, ...outputsOf(right).map((column) => columnIn(unmatched, column))],
    },
  ];
  return { kind: 'unionAll', columns, branches };
}
