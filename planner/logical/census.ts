import type { JoinType, LogicalPlan } from './plan.ts';
import { inputsOf } from './traverse.ts';

/** A kind of node or a type of join. */
export type Feature = LogicalPlan['kind'] | JoinType;

/** What occurs in a plan and the sources that it shares. One walk tells which passes have nothing to do. */
export function censusOf(root: LogicalPlan): ReadonlySet<Feature> {
  const features = new Set<Feature>();
  const trees = new Set([root]);
  const count = (plan: LogicalPlan): void => {
    features.add(plan.kind);
    if (plan.kind === 'join') features.add(plan.type);
    if (plan.kind === 'shared') trees.add(plan.source);
    for (const input of inputsOf(plan)) count(input);
  };
  for (const tree of trees) count(tree);
  return features;
}
