/**
 * EXISTS, IN, ANY and ALL become semi, anti and mark joins. Those joins know only whether a row *matches*. ANY is
 * also NULL when nothing matches but some comparison is NULL, which a second look at the subquery tells:
 *
 *     x not in (select y from t)   →   anti join on x = y,
 *                                      where not (count(*) > 0 and (x is null or count(y) < count(*)))
 */

import { BIGINT, BOOLEAN, type SqlType } from '../../core/types/sql-type.ts';
import { aggregateCall, caseOf, extend, filterOf, UNKNOWN, ZERO } from '../logical/construct.ts';
import { rereadable } from '../logical/copy.ts';
import {
  allOf,
  anyOf,
  type Comparison,
  compare,
  conjunctsOf,
  type Expr,
  FALSE,
  isNull,
  readsAny,
  substitute,
  TRUE,
} from '../logical/expr.ts';
import type { AggregateCall, LogicalPlan } from '../logical/plan.ts';
import { isNeverNull, nonNullIdsOf } from '../logical/properties.ts';
import { outputIdsOf } from '../logical/traverse.ts';
import { isNumber } from '../typing/coercion.ts';
import type { OuterQuery } from './outer-query.ts';
import { peelSelectList, readSingleRow, type Selection } from './scalar-subquery.ts';

/**
 * How the answer is used.
 * - `keep` and `drop`: as a whole conjunct of a filter, plain or negated.
 * - `truth`: where NULL acts as false.
 * - `value`: anywhere else.
 */
export type Use = 'keep' | 'drop' | 'truth' | 'value';

/**
 * Gives the three-valued OR of `subquery.expr` over the subquery's rows; for EXISTS that expression is TRUE.
 * For `keep` and `drop` the rows that a join can remove are gone, and the answer holds for those that are left.
 */
export function answerAny(outer: OuterQuery, subquery: Selection, use: Use): Expr {
  const row = readSingleRow(outer, subquery.plan);
  if (row) return caseOf(BOOLEAN, [row.isKept, substitute(subquery.expr, row.values), FALSE]);

  const { plan, expr } = withoutIdleSteps(subquery);
  const extreme = extremeToCompareWith({ plan, expr });
  if (extreme && expr.kind === 'compare') return compareWithExtreme(outer, plan, expr, extreme);

  const needsUnknown = (use === 'drop' || use === 'value') && isNullable(expr, outer, plan);
  if (!needsUnknown) return findMatch(outer, { plan, expr }, use);
  const detached = outer.detach(plan);
  const rows = rereadable(detached.plan, outer.context);
  const readAgain = (): Selection => {
    const reading = rows.readAgain();
    const predicates = detached.predicates.map((predicate) => substitute(predicate, reading.columns));
    return { plan: filterOf(reading.plan, predicates), expr: substitute(expr, reading.columns) };
  };
  const matches = findMatch(outer, { plan: filterOf(rows.original, detached.predicates), expr }, use);
  return anyOf([matches, allOf([findUnknown(outer, readAgain), UNKNOWN])]);
}

/** Neither duplicates nor, for EXISTS, any row after the first make a difference. */
function withoutIdleSteps(subquery: Selection): Selection {
  const { plan, expr } = peelSelectList(subquery.plan, subquery.expr);
  const isIdle =
    (plan.kind === 'aggregate' && plan.keys.length > 0 && plan.calls.length === 0) ||
    (plan.kind === 'limit' && plan.offset === 0 && plan.count > 0 && !readsInner(expr, plan));
  return isIdle ? withoutIdleSteps({ plan: plan.input, expr }) : { plan, expr };
}

function readsInner(expr: Expr, inner: LogicalPlan): boolean {
  return readsAny(expr, outputIdsOf(inner));
}

function isNullable(expr: Expr, outer: OuterQuery, inner: LogicalPlan): boolean {
  return !isNeverNull(expr, { has: (id) => nonNullIdsOf(outer.plan).has(id) || nonNullIdsOf(inner).has(id) });
}

function findMatch(outer: OuterQuery, { plan, expr }: Selection, use: Use): Expr {
  const conditions = expr === TRUE ? [] : conjunctsOf(expr);
  if (use === 'truth' || use === 'value') return outer.mark(plan, conditions);
  outer.join(use === 'keep' ? 'semi' : 'anti', plan, conditions);
  return use === 'keep' ? TRUE : FALSE;
}

/** Whether it is `x op y`, NULL if either is, with `x` from the outer query alone. */
function isOuterComparison(expr: Expr, inner: LogicalPlan): expr is Comparison {
  return expr.kind === 'compare' && !expr.op.startsWith('is') && !readsInner(expr.args[0], inner);
}

function extremeToCompareWith({ plan, expr }: Selection): 'min' | 'max' | undefined {
  if (!isOuterComparison(expr, plan) || !hasExtremes(expr.args[1].type)) return;
  if (expr.op === '>' || expr.op === '>=') return 'min';
  if (expr.op === '<' || expr.op === '<=') return 'max';
}

function hasExtremes(type: SqlType): boolean {
  return isNumber(type) || ['text', 'date', 'timestamp', 'timestamptz'].includes(type.kind);
}

/** `x > any (select y …)` is `x > min(y)`, which spares a join that could not be hashed. */
function compareWithExtreme(outer: OuterQuery, inner: LogicalPlan, { op, args }: Comparison, name: string): Expr {
  const [x, y] = args;
  const extreme = outer.context.newColumn(name, y.type);
  const unknown = countNulls(outer, x, y);
  outer.lookUp(inner, [aggregateCall(extreme, name, [y]), ...unknown.calls]);
  return caseOf(BOOLEAN, [compare(op, x, extreme), TRUE, unknown.test, UNKNOWN, FALSE]);
}

/** Counts from which to tell whether `x op y` is NULL for some row. The test is NULL when there are no rows. */
function countNulls({ context }: OuterQuery, x: Expr, y: Expr): { calls: AggregateCall[]; test: Expr } {
  const rows = context.newColumn('rows', BIGINT);
  const values = context.newColumn('values', BIGINT);
  return {
    calls: [aggregateCall(rows, 'count', []), aggregateCall(values, 'count', [y])],
    test: allOf([compare('>', rows, ZERO), anyOf([isNull(x), compare('<', values, rows)])]),
  };
}

/** Whether the condition is NULL for some row, given that it is true for none. The answer is never NULL. */
function findUnknown(outer: OuterQuery, readAgain: () => Selection): Expr {
  const { plan, expr } = readAgain();
  if (isOuterComparison(expr, plan)) {
    const { calls, test } = countNulls(outer, expr.args[0], expr.args[1]);
    outer.lookUp(plan, calls);
    return compare('is not distinct from', test, TRUE);
  }
  if (!conjunctsOf(expr).every((part) => isOuterComparison(part, plan))) return outer.mark(plan, [isNull(expr)]);
  return anyOf([findInnerNulls(outer, { plan, expr }), findOuterNulls(outer, readAgain())]);
}

// A comparison of rows is NULL only where one of the rows has a NULL. Such rows are usually few, and each of the two
// searches below pairs only them with the other side.

function findInnerNulls(outer: OuterQuery, { plan, expr }: Selection): Expr {
  const hasNull = anyOf(conjunctsOf(expr).map(({ args }) => isNull(args[1])));
  return outer.mark(filterOf(plan, [hasNull]), notFalse(outer, { plan, expr }));
}

function findOuterNulls(outer: OuterQuery, { plan, expr }: Selection): Expr {
  const hasNull = anyOf(conjunctsOf(expr).map(({ args }) => isNull(args[0])));
  // As a hash key, the test ends the search at once for a row without NULLs.
  const always = outer.context.newColumn('true', BOOLEAN);
  const inner = extend(plan, [{ column: always, expr: TRUE }]);
  return outer.mark(inner, [compare('=', hasNull, always), ...notFalse(outer, { plan, expr })]);
}

function notFalse(outer: OuterQuery, { plan, expr }: Selection): Expr[] {
  return conjunctsOf(expr).map((part) =>
    isNullable(part, outer, plan) ? compare('is distinct from', part, FALSE) : part,
  );
}
