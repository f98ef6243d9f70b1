import type { ExchangeKind } from '../../core/explanation.ts';
import { passThrough } from '../logical/construct.ts';
import type { ColumnId, Expr } from '../logical/expr.ts';
import { columnsIn } from '../logical/expr.ts';
import type { LogicalPlan, Project } from '../logical/plan.ts';
import { derived, expressionsOf, inputsOf, outputsOf } from '../logical/traverse.ts';

/**
 * A point at which rows leave one stage for others. To all but this folder it is a projection, of the columns that
 * are sent, so traversals and estimates need no case for it.
 */
export interface Exchange extends Project {
  readonly exchange: ExchangeKind;
  /** Of a shuffle. They read the input. */
  readonly keys: readonly Expr[];
}

/** The columns that something above a node reads. */
export type Needed = ReadonlySet<ColumnId>;

export function isExchange(plan: LogicalPlan): plan is Exchange {
  return 'exchange' in plan;
}

export function exchangeOf(
  exchange: ExchangeKind,
  input: LogicalPlan,
  needed: Needed,
  keys: readonly Expr[] = [],
): Exchange {
  const assignments = outputsOf(input)
    .filter(({ id }) => needed.has(id))
    .map(passThrough);
  return { kind: 'project', input, assignments, exchange, keys };
}

export function neededBelow(plan: LogicalPlan, needed: Needed): Needed {
  const read = columnsIn(isExchange(plan) ? [...expressionsOf(plan), ...plan.keys] : expressionsOf(plan)).keys();
  return new Set(plan.kind === 'project' || plan.kind === 'aggregate' ? read : [...needed, ...read]);
}

/** Whether the stage that computes a plan must run on every node. Otherwise it runs on the first. */
export const runsOnAllNodes: (plan: LogicalPlan) => boolean = derived((plan): boolean => {
  if (plan.kind === 'scan') return plan.table.estimates.sharding?.isReplicated === false;
  if (plan.kind === 'shared') return runsOnAllNodes(plan.source);
  if (isExchange(plan) && plan.exchange !== 'keep') return plan.exchange === 'shuffle';
  return inputsOf(plan).some(runsOnAllNodes);
});
