import { BIGINT } from '../../../core/types/sql-type.ts';
import type { PlanContext } from '../../context.ts';
import { extend, ONE } from '../../logical/construct.ts';
import type { Expr } from '../../logical/expr.ts';
import type { LogicalPlan, Series } from '../../logical/plan.ts';
import { castTo } from '../../typing/coercion.ts';
import { callFunction, callInternal } from '../call.ts';

/** Rows with a function's values, and their number from 1. */
export interface NumberedRows {
  readonly plan: LogicalPlan;
  readonly values: readonly Expr[];
  readonly ordinal: Expr;
}

/** Repeats each row for each item of its arrays. They stand side by side, with NULLs below the shorter ones. */
export function planUnnest(
  input: LogicalPlan,
  arrays: readonly Expr[],
  context: PlanContext,
): NumberedRows & { readonly plan: Series } {
  const held = arrays.map((expr) => ({ column: context.newColumn('array', expr.type), expr }));
  const index = context.newColumn('index', BIGINT);
  const counts = held.map(({ column }) => callFunction(context, 'cardinality', [column]));
  const count = castTo(counts.length > 1 ? callFunction(context, 'greatest', counts) : counts[0], BIGINT);
  return {
    plan: { kind: 'series', input: extend(input, held), count, column: index },
    values: held.map(({ column }) => callInternal(context, 'unnested', [column, index])),
    ordinal: callFunction(context, '+', [index, ONE]),
  };
}
