import { compare, type Expr } from '../logical/expr.ts';
import type { LogicalPlan } from '../logical/plan.ts';
import { isFirstCovered } from './cardinality.ts';
import { overlaps } from './relation-set.ts';
import { type EqualityClass, filtered, type JoinBlock } from './relations.ts';
import type { JoinTree } from './search-space.ts';

/** Turns a tree back into a plan. Each condition goes to the lowest join that has its columns. */
export function rebuild(block: JoinBlock, tree: JoinTree): LogicalPlan {
  return filtered(planOf(block, tree), block.constants);
}

function planOf(block: JoinBlock, tree: JoinTree): LogicalPlan {
  const { left, right } = tree;
  if (!left || !right) return block.relations[tree.first].plan;
  const inputs = { left: planOf(block, left), right: planOf(block, right) };
  const predicates = block.predicates
    .filter(({ needs }) => isFirstCovered(needs, left.members, right.members))
    .map(({ expr }) => expr);
  const { attachment } = block.relations[right.first];
  if (attachment) return filtered({ ...attachment.join, ...inputs }, predicates);
  // Within each side a class's members are equal already, so one equality for each class is enough.
  const keys = block.classes
    .filter(({ relations }) => overlaps(relations, left.members) && overlaps(relations, right.members))
    .map((equal) => compare('=', keyOf(equal, left), keyOf(equal, right)));
  return { kind: 'join', type: 'inner', ...inputs, conditions: [...keys, ...predicates] };
}

/** The member of a class that is nearest to the tree's streamed scan, which a filter on the key can then reach. */
function keyOf(equal: EqualityClass, tree: JoinTree): Expr {
  if (tree.left && tree.right)
    return keyOf(equal, overlaps(equal.relations, tree.left.members) ? tree.left : tree.right);
  return equal.members.filter(({ relation }) => relation === tree.first)[0].expr;
}
