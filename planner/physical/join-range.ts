import { type ColumnId, columnsIn, type Expr, isVolatile, MIRRORED, readsAny } from '../logical/expr.ts';
import { acrossSides } from '../logical/join-keys.ts';
import type { JoinRange, RangeLimit } from './operators.ts';

/**
 * Finds the inequalities of a join that a sorted small side can answer. `x between lo and hi` gives a range whichever
 * side `x` is on, and so does a test of two intervals for overlap.
 */
export function rangeIn(
  conditions: readonly Expr[],
  smallIds: ReadonlySet<ColumnId>,
  largeIds: ReadonlySet<ColumnId>,
): JoinRange | undefined {
  const starts: RangeLimit[] = [];
  const ends: RangeLimit[] = [];
  for (const condition of conditions) {
    if (condition.kind !== 'compare' || isVolatile(condition)) continue;
    const sides = acrossSides(condition, smallIds, largeIds);
    if (!sides) continue;
    const op = sides.left === condition.args[0] ? condition.op : MIRRORED[condition.op];
    if (op === '<' || op === '<=') starts.push({ small: sides.left, large: sides.right });
    if (op === '>' || op === '>=') ends.push({ small: sides.left, large: sides.right });
  }
  for (const start of starts) {
    const end = ends.find(({ small, large }) => shareColumn(small, start.small) || shareColumn(large, start.large));
    if (end) return { start, end };
  }
  return starts.length + ends.length > 0 ? { start: starts.at(0), end: ends.at(0) } : undefined;
}

function shareColumn(a: Expr, b: Expr): boolean {
  return readsAny(a, new Set(columnsIn([b]).keys()));
}
