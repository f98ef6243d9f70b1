/**
 * A predicate that spans a join often implies one on a single table, which can be tested far sooner:
 *
 *     a.k = b.k and a.k < 10                                →   also b.k < 10
 *     (a.x = 1 and b.y = 2) or (a.x = 3 and b.y = 4)        →   also a.x in (1, 3), and b.y in (2, 4)
 *
 * Nothing is derived that could raise an error, since it will see rows that the original never would.
 */

import { sameType } from '../../core/types/sql-type.ts';
import { type Column, type ColumnId, type Expr, isVolatile, readsOnly, TRUE } from '../logical/expr.ts';
import type { LogicalPlan } from '../logical/plan.ts';
import { canFail, padsLeft } from '../logical/properties.ts';
import { derived } from '../logical/traverse.ts';
import { connect } from './simplify-expressions.ts';

/** A *bound* compares a column with constants. Equal values are on the same side of any bound. */
function boundedColumn(predicate: Expr): Column | undefined {
  const [operand, constant] = predicate.args;
  const isBound =
    predicate.kind === 'inList' ||
    (predicate.kind === 'compare' &&
      constant.kind === 'literal' &&
      predicate.op !== '<>' &&
      !predicate.op.startsWith('is'));
  return isBound && operand.kind === 'column' ? operand : undefined;
}

/** The bounds that filters within the plan put on its rows. Some may be on columns that it no longer outputs. */
export const boundsOf: (plan: LogicalPlan) => readonly Expr[] = derived((plan): readonly Expr[] => {
  if (plan.kind === 'filter') return [...boundsOf(plan.input), ...plan.predicates.filter(boundedColumn)];
  if (plan.kind !== 'join') return 'input' in plan ? boundsOf(plan.input) : [];
  if (plan.type === 'inner') return [...boundsOf(plan.left), ...boundsOf(plan.right)];
  return padsLeft(plan) ? [] : boundsOf(plan.left);
});

/** Copies each bound among `facts` to the columns that the equalities among `conditions` tie its own to. */
export function deriveAcrossEqualities(conditions: readonly Expr[], facts: readonly Expr[]): Expr[] {
  const bounds = facts.filter(boundedColumn);
  if (bounds.length === 0) return [];
  const classes = equivalenceClasses(conditions);
  const copies: Expr[] = [];
  for (const bound of bounds) {
    const [column, ...constants] = bound.args;
    for (const peer of (column.kind === 'column' && classes.get(column.id)) || []) {
      const fits = bound.kind !== 'inList' || sameType(peer.type, column.type);
      if (fits && column.kind === 'column' && peer.id !== column.id)
        copies.push({ ...bound, args: [peer, ...constants] });
    }
  }
  return copies;
}

function equivalenceClasses(conditions: readonly Expr[]): Map<ColumnId, Column[]> {
  const classes = new Map<ColumnId, Column[]>();
  for (const condition of conditions) {
    if (condition.kind !== 'compare' || condition.op !== '=') continue;
    const [left, right] = condition.args;
    if (left.kind !== 'column' || right.kind !== 'column') continue;
    const members = classes.get(left.id) ?? [left];
    const others = classes.get(right.id) ?? [right];
    if (members === others) continue;
    members.push(...others);
    for (const { id } of members) classes.set(id, members);
  }
  return classes;
}

/** What the ORs among `predicates` imply about these columns alone. */
export function deriveFromDisjunctions(predicates: readonly Expr[], ids: ReadonlySet<ColumnId>): Expr[] {
  const weaken = (expr: Expr): Expr => {
    if (expr.kind === 'and' || expr.kind === 'or') return connect(expr.kind, expr.args.map(weaken));
    return readsOnly(expr, ids) && !canFail(expr) && !isVolatile(expr) ? expr : TRUE;
  };
  return predicates
    .filter(({ kind }) => kind === 'or')
    .map(weaken)
    .flatMap((implied) => (implied.kind === 'and' ? implied.args : [implied]))
    .filter((implied) => implied !== TRUE);
}
