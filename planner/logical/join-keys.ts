import { type ColumnId, columnsIn, type Expr, isVolatile } from './expr.ts';
import type { Join } from './plan.ts';
import { outputIdsOf } from './traverse.ts';

/** An equality between an expression over one side and an expression over the other. */
export interface JoinKey {
  readonly left: Expr;
  readonly right: Expr;
  /** IS NOT DISTINCT FROM: NULL matches NULL. */
  readonly nullSafe: boolean;
}

/** Divides a join's conditions into those that can be hashed and the rest. */
export function splitConditions(join: Join): { keys: JoinKey[]; residual: Expr[] } {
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
}

function asJoinKey(condition: Expr, left: ReadonlySet<ColumnId>, right: ReadonlySet<ColumnId>): JoinKey | undefined {
  if (condition.kind !== 'compare' || (condition.op !== '=' && condition.op !== 'is not distinct from')) return;
  if (isVolatile(condition)) return;
  const [a, b] = condition.args;
  const nullSafe = condition.op !== '=';
  if (readsOnly(a, left) && readsOnly(b, right)) return { left: a, right: b, nullSafe };
  if (readsOnly(b, left) && readsOnly(a, right)) return { left: b, right: a, nullSafe };
}

function readsOnly(expr: Expr, available: ReadonlySet<ColumnId>): boolean {
  if (expr.kind === 'column') return available.has(expr.id);
  const ids = [...columnsIn([expr]).keys()];
  return ids.length > 0 && ids.every((id) => available.has(id));
}
