/**
 * An outer join cannot be reordered, and is pointless when a later predicate drops the rows that it pads:
 *
 *     a left join b on a.k = b.k where b.x > 0       →   a join b on a.k = b.k where b.x > 0
 *     a left join b on a.k = b.k where b.k is null   →   a anti join b on a.k = b.k
 */

import type { PlanContext } from '../context.ts';
import { filterOf, joinOf, padWithNulls, preferLeft } from '../logical/construct.ts';
import { copyPlan } from '../logical/copy.ts';
import { type Expr, substitute } from '../logical/expr.ts';
import type { Join, LogicalPlan } from '../logical/plan.ts';
import { nonNullIdsOf, padsLeft, padsRight, rejectsNulls } from '../logical/properties.ts';
import { mapInputs, outputIdsOf, outputsOf } from '../logical/traverse.ts';

/** Each row of `plan` that fails one of `later` has no effect on the query's result. */
export function reduceOuterJoins(plan: LogicalPlan, context: PlanContext, later: readonly Expr[] = []): LogicalPlan {
  switch (plan.kind) {
    case 'filter': {
      const input = reduceOuterJoins(plan.input, context, [...later, ...plan.predicates]);
      return keepUnmatched(input, plan.predicates, context) ?? (input === plan.input ? plan : { ...plan, input });
    }
    case 'join':
      return reduceInputs(preferLeft(withoutIdlePadding(plan, later)), context, later);
    // Of an aggregate's input, later predicates can read only the keys, and so they drop whole groups.
    case 'aggregate':
    case 'project':
    case 'sort':
    case 'series':
      return mapInputs(plan, (input) => reduceOuterJoins(input, context, later));
    default:
      return mapInputs(plan, (input) => reduceOuterJoins(input, context));
  }
}

function withoutIdlePadding(join: Join, later: readonly Expr[]): Join {
  if (join.type !== 'left' && join.type !== 'right' && join.type !== 'full') return join;
  const survivesPadded = (side: LogicalPlan): boolean => !later.some((test) => rejectsNulls(test, outputIdsOf(side)));
  const keepsRight = padsLeft(join) && survivesPadded(join.left);
  const keepsLeft = padsRight(join) && survivesPadded(join.right);
  const type = keepsLeft ? (keepsRight ? 'full' : 'left') : keepsRight ? 'right' : 'inner';
  return type === join.type ? join : { ...join, type };
}

function reduceInputs(join: Join, context: PlanContext, later: readonly Expr[]): Join {
  const { type, conditions } = join;
  const all = [...later, ...conditions];
  const left = reduceOuterJoins(
    join.left,
    context,
    type === 'inner' || type === 'semi' ? all : type === 'full' ? [] : later,
  );
  const right = reduceOuterJoins(join.right, context, type === 'inner' ? all : type === 'full' ? [] : conditions);
  return left === join.left && right === join.right ? join : { ...join, left, right };
}

/** The filter over an anti join, if one of its predicates holds for exactly the padded rows of a left join. */
function keepUnmatched(join: LogicalPlan, predicates: readonly Expr[], context: PlanContext): LogicalPlan | undefined {
  if (join.kind !== 'join' || join.type !== 'left') return;
  const test = predicates.find(({ kind, args: [column] }) => {
    if (kind !== 'isNull' || column.kind !== 'column' || !outputIdsOf(join.right).has(column.id)) return false;
    const ids = new Set([column.id]);
    return nonNullIdsOf(join.right).has(column.id) || join.conditions.some((condition) => rejectsNulls(condition, ids));
  });
  if (!test) return;
  // The padding takes over the right side's column ids, so the anti join reads a copy.
  const right = copyPlan(join.right, context);
  const conditions = join.conditions.map((condition) => substitute(condition, right.columns));
  const others = predicates.filter((predicate) => predicate !== test);
  return filterOf(padWithNulls(joinOf('anti', join.left, right.plan, conditions), outputsOf(join.right)), others);
}
