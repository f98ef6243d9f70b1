import { isFloat } from '../../core/types/sql-type.ts';
import { type ColumnId, containsExpr, type Expr, isVolatile } from './expr.ts';
import type { AggregateCall, LogicalPlan } from './plan.ts';
import { expressionsOf, inputsOf, outputsOf } from './traverse.ts';

/** Whether every run of the plan gives the same rows. */
export function givesSameRows(
  plan: LogicalPlan,
  unsteady: Set<ColumnId> = new Set(),
  checked: Set<LogicalPlan> = new Set(),
): boolean {
  return isRepeatable(plan, unsteady, checked) && !outputsOf(plan).some(({ id }) => unsteady.has(id));
}

/** The same, but for the columns that it adds to `unsteady`, such as a parallel sum of doubles, if they decide nothing. */
export function isRepeatable(
  plan: LogicalPlan,
  unsteady: Set<ColumnId> = new Set(),
  checked: Set<LogicalPlan> = new Set(),
): boolean {
  if (checked.has(plan)) return true;
  checked.add(plan);
  const isSteady = (inner: LogicalPlan): boolean => givesSameRows(inner, unsteady, checked);
  const varies = (expr: Expr): boolean =>
    isVolatile(expr) ||
    containsExpr(expr, (part) =>
      part.kind === 'subquery' ? !isSteady(part.plan) : part.kind === 'column' && unsteady.has(part.id),
    );

  if (plan.kind === 'limit' || !inputsOf(plan).every((input) => isRepeatable(input, unsteady, checked))) return false;
  if (plan.kind === 'shared') return isSteady(plan.source);
  if (plan.kind === 'project') {
    for (const { column, expr } of plan.assignments) if (varies(expr)) unsteady.add(column.id);
    return true;
  }
  if (plan.kind === 'window') for (const { column } of plan.calls) unsteady.add(column.id);
  if (plan.kind === 'aggregate') for (const call of plan.calls) if (dependsOnOrder(call)) unsteady.add(call.column.id);
  return !expressionsOf(plan).some(varies);
}

function dependsOnOrder({ name, args }: AggregateCall): boolean {
  if (name === 'sum' || name === 'avg') return isFloat(args[0].type);
  return name !== 'count' && name !== 'min' && name !== 'max';
}
