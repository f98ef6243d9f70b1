/**
 * Keeping rows for several readers hides them from every other rewrite, so a source with one reader takes its place:
 *
 *     with w as (select * from t) select * from w where x = 1   →   select * from t where x = 1
 *
 * A source over a recursion's working table has other rows at each step, so each reader gets a copy of it.
 */

import type { PlanContext } from '../context.ts';
import { columnIn, copyPlan } from '../logical/copy.ts';
import type { LogicalPlan } from '../logical/plan.ts';
import { outerRecursionsOf } from '../logical/properties.ts';
import { inputsOf, mapInputs } from '../logical/traverse.ts';

export function inlineShared(root: LogicalPlan, context: PlanContext): LogicalPlan {
  const readings = new Map<LogicalPlan, number>();
  countReadings(root, 1, readings);
  if (readings.size === 0) return root;

  const kept = new Map<LogicalPlan, LogicalPlan>();
  const inline = (plan: LogicalPlan): LogicalPlan => {
    if (plan.kind !== 'shared') return mapInputs(plan, inline);
    const source = kept.get(plan.source) ?? inline(plan.source);
    kept.set(plan.source, source);
    const isOnlyReader = readings.get(plan.source) === 1;
    if (!isOnlyReader && outerRecursionsOf(source).length === 0) {
      return source === plan.source ? plan : { ...plan, source };
    }
    const reading = isOnlyReader ? { plan: source, columns: new Map() } : copyPlan(source, context);
    const assignments = plan.columns.map(({ column, from }) => ({ column, expr: columnIn(reading, from) }));
    return { kind: 'project', input: reading.plan, assignments };
  };
  return inline(root);
}

/** A reader within a recursion's step reads at every step, and counts as several. */
function countReadings(plan: LogicalPlan, weight: number, readings: Map<LogicalPlan, number>): void {
  if (plan.kind === 'shared') {
    const before = readings.get(plan.source) ?? 0;
    readings.set(plan.source, before + weight);
    if (before === 0) countReadings(plan.source, outerRecursionsOf(plan.source).length > 0 ? 2 : 1, readings);
  } else if (plan.kind === 'recursion') {
    countReadings(plan.anchor.plan, weight, readings);
    countReadings(plan.step.plan, 2, readings);
  } else {
    for (const input of inputsOf(plan)) countReadings(input, weight, readings);
  }
}
