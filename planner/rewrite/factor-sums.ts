/**
 * Sums that add different constants to one integer need only one sum:
 *
 *     sum(x + 1), sum(x + 2), …   →   sum(x) + 1 * count(x), sum(x) + 2 * count(x), …
 *
 * Each constant is also added to `min(x)` and `max(x)`, which overflows exactly when some row's addition would.
 */

import { BIGINT, decimal, isInteger, MAX_DECIMAL_DIGITS, sameType } from '../../core/types/sql-type.ts';
import { callFunction } from '../bind/call.ts';
import type { PlanContext } from '../context.ts';
import { aggregateCall, extend, onlyIf } from '../logical/construct.ts';
import type { Call, Expr } from '../logical/expr.ts';
import { compare, exprKey, isConstant, isVolatile, TRUE } from '../logical/expr.ts';
import type { AggregateCall, Assignment, LogicalPlan } from '../logical/plan.ts';
import { mapInputs } from '../logical/traverse.ts';
import { convert } from './partial-aggregates.ts';

/** Fewer sums cost less than the four aggregates that replace them. */
const FEWEST_SUMS = 5;
const TOTAL = decimal(MAX_DECIMAL_DIGITS, 0);

export function factorSums(plan: LogicalPlan, context: PlanContext): LogicalPlan {
  const node = mapInputs(plan, (input) => factorSums(input, context));
  // A projection must not come between a UMRowAggregation and its lookup.
  if (node.kind !== 'aggregate' || node.perOuterRow || node.calls.length < FEWEST_SUMS) return node;
  const byOperand = new Map<string, AggregateCall[]>();
  for (const call of node.calls.filter(addsConstant)) {
    const key = [call.args[0].args[0], call.filter ?? TRUE].map(exprKey).join();
    byOperand.set(key, [...(byOperand.get(key) ?? []), call]);
  }
  const families = [...byOperand.values()].filter(({ length }) => length >= FEWEST_SUMS);
  if (families.length === 0) return node;
  const replaced = new Set(families.flat());
  const calls = node.calls.filter((call) => !replaced.has(call));
  const results = families.flatMap((family) => {
    const [{ args, filter, column: like }] = family;
    const [operand] = args[0].args;
    const [sum, count, min, max] = Object.entries({
      sum: like.type,
      count: BIGINT,
      min: operand.type,
      max: operand.type,
    }).map(([name, type]) => {
      const column = context.newColumn(name, type);
      calls.push(aggregateCall(column, name, [operand], filter));
      return column;
    });
    return family.map(({ column, args: [addition] }): Assignment => {
      const [, constant] = addition.args;
      const extremes = [min, max].map((extreme) => ({ ...addition, args: [extreme, constant] }) as Expr);
      const added = callFunction(context, '*', [convert(constant, TOTAL), count]);
      const total = callFunction(context, (addition as Call).fn.name, [convert(sum, TOTAL), added]);
      return { column, expr: onlyIf(compare('<=', extremes[0], extremes[1]), convert(total, column.type)) };
    });
  });
  return extend({ ...node, calls }, results);
}

function addsConstant({ name, distinct, args: [arg], filter }: AggregateCall): boolean {
  if (name !== 'sum' || distinct || arg.kind !== 'call' || !['+', '-'].includes(arg.fn.name)) return false;
  const [operand, constant] = arg.args;
  const isPlain = arg.args.length === 2 && isConstant(constant) && !isVolatile(operand) && !isVolatile(filter ?? TRUE);
  return isPlain && isInteger(arg.type) && sameType(operand.type, arg.type);
}
