import { type ColumnId, type Comparison, type Expr, isVolatile, readsAny, readsOnly } from './expr.ts';
import type { Join } from './plan.ts';
import { derived, outputIdsOf } from './traverse.ts';

/** An equality between an expression over one side and an expression over the other. */
export interface JoinKey {
  readonly left: Expr;
  readonly right: Expr;
  /** IS NOT DISTINCT FROM: NULL matches NULL. */
  readonly nullSafe: boolean;
}

export interface SplitConditions {
  readonly keys: readonly JoinKey[];
  readonly residual: readonly Expr[];
}

/** Divides a join's conditions into those that can be hashed and the rest. */
export const splitConditions: (join: Join) => SplitConditions = derived((join: Join) => {
  const leftIds = outputIdsOf(join.left);
  const rightIds = outputIdsOf(join.right);
  const keys: JoinKey[] = [];
  const residual: Expr[] = [];
  for (const condition of join.conditions) {
    const key = asJoinKey(condition, leftIds, rightIds);
    if (key) keys.push(key);
    else residual.push(condition);
  }
  return { keys, residual };
});

function asJoinKey(condition: Expr, left: ReadonlySet<ColumnId>, right: ReadonlySet<ColumnId>): JoinKey | undefined {
  if (condition.kind !== 'compare' || (condition.op !== '=' && condition.op !== 'is not distinct from')) return;
  if (isVolatile(condition)) return;
  const sides = acrossSides(condition, left, right);
  return sides && { ...sides, nullSafe: condition.op !== '=' };
}

/** The operands of a comparison by their sides, if each reads one side and they are not the same. */
export function acrossSides(
  { args: [a, b] }: Comparison,
  left: ReadonlySet<ColumnId>,
  right: ReadonlySet<ColumnId>,
): { left: Expr; right: Expr } | undefined {
  if (isOver(a, left) && isOver(b, right)) return { left: a, right: b };
  if (isOver(b, left) && isOver(a, right)) return { left: b, right: a };
}

function isOver(expr: Expr, side: ReadonlySet<ColumnId>): boolean {
  return readsOnly(expr, side) && readsAny(expr, side);
}
