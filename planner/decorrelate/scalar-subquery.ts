/**
 * A scalar subquery becomes a lookup in a UMRowAggregation. What the subquery computes from its aggregates moves
 * above the lookup, where a missing key reads as the aggregate of no rows and only live rows can raise an error:
 *
 *     (select count(*) + 1 from t where t.k = outer.k)   →   coalesce(count, 0) + 1
 *                                                            over outer lookup (select k, count(*) from t group by k)
 */

import { fault } from '../../core/errors.ts';
import { BIGINT } from '../../core/types/sql-type.ts';
import { aggregateCall, caseOf, freshColumn, joinOf, lookedUp, ONE, onlyIf } from '../logical/construct.ts';
import {
  allOf,
  type ColumnId,
  columnsIn,
  compare,
  type Expr,
  isVolatile,
  literal,
  substitute,
  TRUE,
} from '../logical/expr.ts';
import type { LogicalPlan } from '../logical/plan.ts';
import { atMostOneRow, hasVolatileCall, matchesAtMostOnce, propagatesNulls } from '../logical/properties.ts';
import { expressionsOf, outputIdsOf } from '../logical/traverse.ts';
import type { OuterQuery } from './outer-query.ts';
import { pullUpCorrelation } from './pull-up-correlation.ts';

/** A subquery's only row, in terms of the outer query. */
export interface SingleRow {
  readonly values: ReadonlyMap<ColumnId, Expr>;
  /** True if HAVING or WHERE keeps the row. */
  readonly isKept: Expr;
}

/** Answers a plan that is built on an aggregate without keys, or has no FROM. Leaves `outer` alone otherwise. */
export function readSingleRow(outer: OuterQuery, plan: LogicalPlan): SingleRow | undefined {
  switch (plan.kind) {
    case 'aggregate': {
      if (plan.keys.length > 0) return;
      const calls = plan.calls.map((call) => ({ ...call, column: freshColumn(call.column, outer.context) }));
      outer.lookUp(plan.input, calls);
      return { values: new Map(calls.map((call, at) => [plan.calls[at].column.id, lookedUp(call)])), isKept: TRUE };
    }
    case 'values': {
      if (plan.rows.length !== 1) return;
      const values = new Map(plan.columns.map(({ id, type }, at) => [id, literal(plan.rows[0][at], type)]));
      return { values, isKept: TRUE };
    }
    case 'sort':
      return readSingleRow(outer, plan.input);
    case 'limit':
      return plan.offset === 0 && plan.count > 0 ? readSingleRow(outer, plan.input) : undefined;
    case 'filter':
    case 'project': {
      const row = expressionsOf(plan).some(isVolatile) ? undefined : readSingleRow(outer, plan.input);
      if (!row) return;
      const read = (expr: Expr): Expr => substitute(expr, row.values);
      if (plan.kind === 'filter') return { ...row, isKept: onlyIf(row.isKept, allOf(plan.predicates.map(read))) };
      return { ...row, values: new Map(plan.assignments.map(({ column, expr }) => [column.id, read(expr)])) };
    }
    default:
      return;
  }
}

/** An expression over the rows of a plan. */
export interface Selection {
  readonly plan: LogicalPlan;
  readonly expr: Expr;
}

/** Moves the select list into the expression, where it may read outer columns freely. Row order is of no use here. */
export function peelSelectList(plan: LogicalPlan, expr: Expr): Selection {
  if (plan.kind === 'sort') return peelSelectList(plan.input, expr);
  if (plan.kind !== 'project' || expressionsOf(plan).some(isVolatile)) return { plan, expr };
  const values = new Map(plan.assignments.map((assignment) => [assignment.column.id, assignment.expr]));
  return peelSelectList(plan.input, substitute(expr, values));
}

export function answerScalar(outer: OuterQuery, subquery: Selection): Expr {
  const row = readSingleRow(outer, subquery.plan);
  if (row) return onlyIf(row.isKept, substitute(subquery.expr, row.values));
  const selection = peelSelectList(subquery.plan, subquery.expr);
  return joinOnUniqueKey(outer, selection) ?? lookUpOnlyRow(outer, selection);
}

/** `(select name from t where t.id = outer.id)` is a left join when `id` is unique. */
function joinOnUniqueKey(outer: OuterQuery, { plan, expr }: Selection): Expr | undefined {
  if (!propagatesNulls(expr, outputIdsOf(plan)) || hasVolatileCall(plan)) return;
  const detached = pullUpCorrelation(plan, outer.context);
  if (!detached || detached.predicates.length === 0) return;
  const join = joinOf('left', outer.plan, detached.plan, detached.predicates);
  if (!matchesAtMostOnce(join, 'right')) return;
  outer.plan = join;
  return expr;
}

const TWO_ROWS = fault(
  'cardinality_violation',
  'A subquery used as a value returned more than one row. Aggregate it, or add LIMIT 1.',
);

function lookUpOnlyRow(outer: OuterQuery, { plan, expr }: Selection): Expr {
  const read = [...columnsIn([expr]).values()].filter(({ id }) => outputIdsOf(plan).has(id));
  const picks = read.map((column) => aggregateCall(freshColumn(column, outer.context), 'any_value', [column]));
  const count = outer.context.newColumn('count', BIGINT);
  outer.lookUp(plan, [...picks, aggregateCall(count, 'count', [])]);

  const value = substitute(expr, new Map(read.map(({ id }, at) => [id, picks[at].column])));
  const ifPresent = propagatesNulls(expr, outputIdsOf(plan)) ? value : onlyIf(compare('=', count, ONE), value);
  if (atMostOneRow(plan)) return ifPresent;
  const error: Expr = { kind: 'raise', type: expr.type, args: [], fault: TWO_ROWS };
  return caseOf(expr.type, [compare('>', count, ONE), error, ifPresent]);
}
