/** Aggregates that can be computed over parts of a group and then merged: a `count` is the `sum` of the parts' counts. */

import { required } from '../../core/errors.ts';
import { type SqlType, sameType } from '../../core/types/sql-type.ts';
import type { PlanContext } from '../context.ts';
import { aggregateCall, coalesce, freshColumn, isCount, ZERO } from '../logical/construct.ts';
import type { Expr } from '../logical/expr.ts';
import type { AggregateCall, Assignment } from '../logical/plan.ts';

const MERGED_BY: ReadonlyMap<string, string> = new Map([
  ['count', 'sum'],
  ['sum', 'sum'],
  ['min', 'min'],
  ['max', 'max'],
  ['any_value', 'any_value'],
  ['bool_and', 'bool_and'],
  ['bool_or', 'bool_or'],
]);

export function isMergeable(call: AggregateCall): boolean {
  return MERGED_BY.has(call.name) && !call.distinct && call.orderBy.length === 0;
}

/** Whether a row whose argument is NULL surely changes nothing. `array_agg`, for one, keeps such a row. */
export function skipsNulls({ name }: AggregateCall): boolean {
  return MERGED_BY.has(name) || name === 'avg';
}

export function asPartial(call: AggregateCall, context: PlanContext): AggregateCall {
  return { ...call, column: freshColumn(call.column, context) };
}

/** The call that merges the `parts` of `call`, and the assignment that turns its result into the original's. */
export function mergeParts(
  call: AggregateCall,
  parts: Expr,
  context: PlanContext,
): { readonly call: AggregateCall; readonly result: Assignment } {
  const name = required(MERGED_BY.get(call.name), `a way to merge ${call.name}`);
  const merged = context.newColumn(call.column.name, name === 'sum' ? typeOfSum(parts, context) : parts.type);
  const value = convert(merged, call.column.type);
  return {
    call: aggregateCall(merged, name, [parts]),
    result: { column: call.column, expr: isCount(call) ? coalesce(value, ZERO) : value },
  };
}

function typeOfSum(operand: Expr, { functions }: PlanContext): SqlType {
  const signature = functions.aggregates.get('sum')?.find(({ parameters }) => parameters[0] === operand.type.kind);
  return required(signature, `the sum of ${operand.type.kind}`).returns([operand]);
}

export function convert(expr: Expr, type: SqlType): Expr {
  return sameType(expr.type, type) ? expr : { kind: 'cast', type, args: [expr] };
}
