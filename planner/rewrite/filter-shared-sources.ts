/**
 * A reader's filter cannot enter a source that others read too. But a row that no reader wants need not be made:
 *
 *     with w as (…) … from w a, w b where a.year = 2001 and b.year = 2002   →   w also gets: year in (2001, 2002)
 */

import type { PlanContext } from '../context.ts';
import { fence, filterOf } from '../logical/construct.ts';
import { allOf, conjunctsOf, type Expr, isVolatile, substitute, TRUE } from '../logical/expr.ts';
import type { LogicalPlan } from '../logical/plan.ts';
import { canFail } from '../logical/properties.ts';
import { inputsOf, mapInputs } from '../logical/traverse.ts';
import { pushDownPredicates } from './push-down-predicates.ts';
import { connect } from './simplify-expressions.ts';

export function filterSharedSources(root: LogicalPlan, context: PlanContext): LogicalPlan {
  const wishes = new Map<LogicalPlan, Expr[]>();
  collectWishes(root, [], wishes);
  if (wishes.size === 0) return root;

  const filtered = new Map<LogicalPlan, LogicalPlan>();
  const filterSource = (source: LogicalPlan): LogicalPlan => {
    const wanted = connect('or', wishes.get(source) ?? [TRUE]);
    const linked = relink(source);
    return wanted === TRUE ? linked : pushDownPredicates(filterOf(fence(linked), conjunctsOf(wanted)), context);
  };
  const relink = (plan: LogicalPlan): LogicalPlan => {
    if (plan.kind !== 'shared') return mapInputs(plan, relink);
    const source = filtered.get(plan.source) ?? filterSource(plan.source);
    filtered.set(plan.source, source);
    return { ...plan, source };
  };
  return relink(root);
}

/** For each source, one condition for each of its readers, over the source's own columns. */
function collectWishes(plan: LogicalPlan, above: readonly Expr[], wishes: Map<LogicalPlan, Expr[]>): void {
  if (plan.kind !== 'shared') {
    for (const input of inputsOf(plan)) collectWishes(input, plan.kind === 'filter' ? plan.predicates : [], wishes);
    return;
  }
  if (!wishes.has(plan.source)) collectWishes(plan.source, [], wishes);
  const names = new Map(plan.columns.map(({ column, from }) => [column.id, from]));
  const safe = above.filter((predicate) => !canFail(predicate) && !isVolatile(predicate));
  wishes.set(plan.source, [...(wishes.get(plan.source) ?? []), substitute(allOf(safe), names)]);
}
