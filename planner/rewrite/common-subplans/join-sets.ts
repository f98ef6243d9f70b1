import type { PlanContext } from '../../context.ts';
import { filterOf, joinOf } from '../../logical/construct.ts';
import { type ColumnId, type Expr, isVolatile } from '../../logical/expr.ts';
import type { Aggregate, Join, LogicalPlan } from '../../logical/plan.ts';
import { expressionsOf, inputsOf, outputsOf } from '../../logical/traverse.ts';
import { pushDownPredicates } from '../push-down-predicates.ts';

/** Adjacent inner joins and filters, taken apart, in which form two of them can be compared. */
export interface JoinSet {
  readonly root: LogicalPlan;
  readonly inputs: readonly LogicalPlan[];
  readonly predicates: readonly Expr[];
  /** The aggregate that reads it, if one does directly. */
  readonly aggregate?: Aggregate;
  /** The join that looks up that aggregate's groups by key, if it is a correlated subquery's. */
  readonly lookup?: Join;
}

const isPartOfSet = (plan: LogicalPlan): boolean =>
  plan.kind === 'filter' || (plan.kind === 'join' && plan.type === 'inner');

/** The sets of a tree that scan a table. */
export function joinSetsIn(tree: LogicalPlan): JoinSet[] {
  const sets: JoinSet[] = [];
  const visit = (plan: LogicalPlan, parent?: LogicalPlan, grandparent?: LogicalPlan): void => {
    if (!isPartOfSet(plan) && plan.kind !== 'scan') {
      for (const input of inputsOf(plan)) visit(input, plan, parent);
      return;
    }
    const [inputs, predicates]: [LogicalPlan[], Expr[]] = [[], []];
    takeApart(plan, inputs, predicates);
    const aggregate = parent?.kind === 'aggregate' ? parent : undefined;
    const isLookedUp = grandparent?.kind === 'join' && grandparent.type === 'lookup' && grandparent.right === aggregate;
    const lookup = isLookedUp && grandparent.conditions.length > 0 ? grandparent : undefined;
    if (inputs.some(({ kind }) => kind === 'scan') && !predicates.some(isVolatile)) {
      sets.push({ root: plan, inputs, predicates, aggregate, lookup });
    }
    for (const input of inputs) if (input.kind !== 'scan') visit(input);
  };
  visit(tree);
  return sets;
}

function takeApart(plan: LogicalPlan, inputs: LogicalPlan[], predicates: Expr[]): void {
  if (!isPartOfSet(plan)) {
    inputs.push(plan);
    return;
  }
  for (const predicate of expressionsOf(plan)) predicates.push(predicate);
  for (const input of inputsOf(plan)) takeApart(input, inputs, predicates);
}

export function assemble(
  inputs: readonly LogicalPlan[],
  predicates: readonly Expr[],
  context: PlanContext,
): LogicalPlan {
  const product = inputs.reduce((left, right) => joinOf('inner', left, right));
  return pushDownPredicates(filterOf(product, predicates), context);
}

export function idsIn(plans: readonly LogicalPlan[]): Set<ColumnId> {
  return new Set(plans.flatMap(outputsOf).map(({ id }) => id));
}
