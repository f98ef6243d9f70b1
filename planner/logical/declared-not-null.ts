import { modifiersOf } from '../../core/types/text-type.ts';
import { ROW_ID } from '../catalog.ts';
import type { ColumnId, Expr } from './expr.ts';
import type { LogicalPlan } from './plan.ts';
import { padsLeft, padsRight } from './properties.ts';
import { derived } from './traverse.ts';

/**
 * The columns that come straight from table columns declared NOT NULL. Unlike `nonNullIdsOf`, it goes by declarations
 * alone, so its answer is the same whatever rows the tables hold.
 */
export const declaredNotNullIdsOf: (plan: LogicalPlan) => ReadonlySet<ColumnId> = derived(
  (plan): ReadonlySet<ColumnId> => new Set(listOf(plan)),
);

/** Whether an expression is one of the columns, perhaps with the spaces that a CHAR(n) is shown with. */
function showsOneOf(expr: Expr, ids: ReadonlySet<ColumnId>): boolean {
  const isPadding = expr.kind === 'call' && expr.fn.name === 'rpad' && modifiersOf(expr.type).form === 'char';
  return isPadding ? showsOneOf(expr.args[0], ids) : expr.kind === 'column' && ids.has(expr.id);
}

function listOf(plan: LogicalPlan): ColumnId[] {
  switch (plan.kind) {
    case 'scan':
      return plan.columns
        .filter(({ index }) => index !== ROW_ID && plan.table.columns.at(index)?.notNull)
        .map(({ column }) => column.id);
    case 'shared':
      return plan.columns
        .filter(({ from }) => declaredNotNullIdsOf(plan.source).has(from.id))
        .map(({ column }) => column.id);
    case 'project':
      return plan.assignments
        .filter(({ expr }) => showsOneOf(expr, declaredNotNullIdsOf(plan.input)))
        .map(({ column }) => column.id);
    case 'join':
      return [
        ...(padsLeft(plan) ? [] : declaredNotNullIdsOf(plan.left)),
        ...(padsRight(plan) ? [] : declaredNotNullIdsOf(plan.right)),
      ];
    case 'unionAll':
      return plan.columns
        .filter((_, at) =>
          plan.branches.every((branch) => declaredNotNullIdsOf(branch.plan).has(branch.columns[at].id)),
        )
        .map(({ id }) => id);
    case 'filter':
    case 'aggregate':
    case 'window':
    case 'sort':
    case 'limit':
    case 'series':
      return [...declaredNotNullIdsOf(plan.input)];
    default:
      return [];
  }
}
