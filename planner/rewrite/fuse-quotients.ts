/**
 * A NUMERIC quotient has 16 digits or more, which take a long division. Where it is at once rounded, or compared with a
 * constant, one machine division gives the same answer:
 *
 *     round(total / items, 2)   →   quotient_nearest(total, items)
 *     total / items > 2.5       →   compare_quotient(total, items, 2.5) > 0
 */

import type { Rounding } from '../../core/types/numeric.ts';
import { INTEGER, isExactNumber, scaleOf } from '../../core/types/sql-type.ts';
import { callInternal } from '../bind/call.ts';
import type { PlanContext } from '../context.ts';
import { compare, type Expr, literal, mapArgs } from '../logical/expr.ts';
import { mapExpressions } from '../logical/map-expressions.ts';
import type { LogicalPlan } from '../logical/plan.ts';
import { mapInputs } from '../logical/traverse.ts';

const ROUNDING_BY: ReadonlyMap<string, Rounding> = new Map([
  ['round', 'nearest'],
  ['trunc', 'towardZero'],
  ['floor', 'down'],
  ['ceil', 'up'],
  ['ceiling', 'up'],
]);

export function fuseQuotients(plan: LogicalPlan, context: PlanContext): LogicalPlan {
  const fuse = (original: Expr): Expr => {
    const expr = mapArgs(original, fuse);
    const [quotient, other] = expr.args;
    if (quotient?.kind !== 'call' || quotient.fn.name !== '/' || quotient.type.kind !== 'numeric') return expr;
    if (expr.kind === 'compare' && !expr.op.startsWith('is') && other.kind === 'literal') {
      return compare(
        expr.op,
        callInternal(context, 'compare_quotient', [...quotient.args, other]),
        literal(0n, INTEGER),
      );
    }
    const rounding = roundingOf(expr);
    return rounding ? { ...callInternal(context, `quotient_${rounding}`, quotient.args), type: expr.type } : expr;
  };
  return mapExpressions(
    mapInputs(plan, (input) => fuseQuotients(input, context)),
    fuse,
  );
}

/** How the expression rounds its first operand to the scale of its own type, if it does just that. */
function roundingOf(expr: Expr): Rounding | undefined {
  if (!isExactNumber(expr.type)) return;
  if (expr.kind !== 'call') return expr.kind === 'cast' ? 'nearest' : undefined;
  const [, places] = expr.args;
  const isToOwnScale = !places || (places.kind === 'literal' && places.value === BigInt(scaleOf(expr.type)));
  return isToOwnScale ? ROUNDING_BY.get(expr.fn.name) : undefined;
}
