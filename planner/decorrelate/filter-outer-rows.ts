/**
 * Unnesting may share a subquery's outer rows, which no predicate can enter afterwards. So WHERE goes below the subquery
 * first, which is then answered only for the rows that are wanted, and raises no error for the others:
 *
 *     from t, lateral (select … t.s::int …) l where t.ok   →   from (t where t.ok), lateral (select … t.s::int …) l
 */

import { filterOf } from '../logical/construct.ts';
import { type Expr, hasSubquery, isVolatile, readsOnly } from '../logical/expr.ts';
import type { Filter, LogicalPlan } from '../logical/plan.ts';
import { padsLeft } from '../logical/properties.ts';
import { expressionsOf, outputIdsOf } from '../logical/traverse.ts';
import { isLateral } from './dependent-joins.ts';

/** Moves predicates down by one node. The filters that it makes there are visited in their turn. */
export function filterOuterRows(filter: Filter): LogicalPlan {
  let { input, predicates } = filter;
  if (!evaluatesSubquery(input)) return filter;
  const sinkInto = (below: LogicalPlan): LogicalPlan => {
    const sinks = (predicate: Expr): boolean =>
      !hasSubquery(predicate) && !isVolatile(predicate) && readsOnly(predicate, outputIdsOf(below));
    const sunk = predicates.filter(sinks);
    predicates = predicates.filter((predicate) => !sunk.includes(predicate));
    return filterOf(below, sunk);
  };
  if (input.kind === 'project') input = { ...input, input: sinkInto(input.input) };
  if (input.kind === 'join' && !padsLeft(input)) input = { ...input, left: sinkInto(input.left) };
  if (input.kind === 'join' && input.type === 'inner' && !isLateral(input)) {
    input = { ...input, right: sinkInto(input.right) };
  }
  return filterOf(input, predicates);
}

function evaluatesSubquery(plan: LogicalPlan): boolean {
  if (plan.kind === 'join') return isLateral(plan) || evaluatesSubquery(plan.left) || evaluatesSubquery(plan.right);
  if (plan.kind !== 'project' || plan.isFence) return false;
  return expressionsOf(plan).some(hasSubquery) || evaluatesSubquery(plan.input);
}
