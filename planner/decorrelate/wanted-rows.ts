/**
 * A join answers a subquery for every key and every outer row. That must not raise an error on a key that no outer row
 * has, or for a row whose CASE never reaches the subquery.
 */

import { isInteger } from '../../core/types/sql-type.ts';
import { caseOf, filterOf } from '../logical/construct.ts';
import { copyPlan } from '../logical/copy.ts';
import {
  type Column,
  type ColumnId,
  columnsIn,
  type Expr,
  isVolatile,
  literal,
  substitute,
  TRUE,
} from '../logical/expr.ts';
import type { LogicalPlan } from '../logical/plan.ts';
import { canFail, outerColumnsOf } from '../logical/properties.ts';
import { expressionsOf, inputsOf, outputIdsOf } from '../logical/traverse.ts';
import type { OuterQuery } from './outer-query.ts';
import type { Selection } from './scalar-subquery.ts';

/** Whether a select list or an aggregate may fail. Predicates do not count, since SQL leaves their order open. */
export function computesRiskyValues(plan: LogicalPlan): boolean {
  const computes = plan.kind === 'project' || plan.kind === 'aggregate' || plan.kind === 'window';
  return (computes && expressionsOf(plan).some(isRisky)) || inputsOf(plan).some(computesRiskyValues);
}

/** Overflowing a DOUBLE or 38 digits is too remote to slow every `sum(price * quantity)` for. */
function isRisky(expr: Expr): boolean {
  const isRoomy = expr.kind === 'call' && ['+', '-', '*'].includes(expr.fn.name) && !isInteger(expr.type);
  return isRoomy ? expr.args.some(isRisky) : canFail(expr);
}

/**
 * Shows the subquery NULLs in place of the values of a row that leaves by one of the `exits`, as `b = 0` does in
 * `case when b = 0 then 0 else (select … where x = a / b) end`.
 */
export function hideUnreachedRows(outer: OuterQuery, { plan, expr }: Selection, exits: readonly Expr[]): Selection {
  if (exits.length === 0) return { plan, expr };
  const isRiskyWithin = computesRiskyValues(plan);
  const exprs = [expr, ...allExpressionsOf(plan)];
  const isFromOutside = ({ id }: Column): boolean =>
    outerColumnsOf(plan).has(id) || (columnsIn([expr]).has(id) && !outputIdsOf(plan).has(id));
  const exposed = [...columnsIn(isRiskyWithin ? exprs : exprs.filter(canFail)).values()].filter(isFromOutside);
  if ((exposed.length === 0 && !isRiskyWithin) || exits.some(isVolatile)) return { plan, expr };

  const mask = (value: Expr): Column =>
    outer.compute(caseOf(value.type, [...exits.flatMap((exit) => [exit, literal(null, value.type)]), value]));
  const masks = new Map<ColumnId, Column>(exposed.map((column) => [column.id, mask(column)]));
  const copy = copyPlan(plan, outer.context, masks);
  const needsGate = isRiskyWithin && outerColumnsOf(plan).size === 0;
  return { plan: needsGate ? gate(copy.plan, mask(TRUE)) : copy.plan, expr: substitute(expr, copy.columns) };
}

function allExpressionsOf(plan: LogicalPlan): Expr[] {
  return [...expressionsOf(plan), ...inputsOf(plan).flatMap(allExpressionsOf)];
}

/** An uncorrelated subquery gets no input unless some row reaches it. */
function gate(plan: LogicalPlan, isReached: Column): LogicalPlan {
  return 'input' in plan ? { ...plan, input: gate(plan.input, isReached) } : filterOf(plan, [isReached]);
}
