/**
 * A part of a plan that is certain to give no rows need not run, and often takes its neighbours with it. Parameters
 * and filters over UNION ALL make this common:
 *
 *     a join (b where false)        →   no rows
 *     a left join (b where false)   →   a, with NULLs for b
 */

import { emptyRelation, extend, padWithNulls } from '../logical/construct.ts';
import { type Expr, FALSE } from '../logical/expr.ts';
import type { Join, LogicalPlan, UnionAll } from '../logical/plan.ts';
import { padsLeft } from '../logical/properties.ts';
import { mapInputs, outputsOf } from '../logical/traverse.ts';

export function propagateEmpty(plan: LogicalPlan): LogicalPlan {
  const node = mapInputs(plan, propagateEmpty);
  if (givesNoRows(node)) return emptyRelation(outputsOf(node));
  if (node.kind === 'join') return withoutEmptySide(node);
  return node.kind === 'unionAll' ? withoutEmptyBranches(node) : node;
}

function isEmpty(plan: LogicalPlan): boolean {
  return plan.kind === 'values' && plan.rows.length === 0;
}

function isNeverTrue(predicate: Expr): boolean {
  return predicate.kind === 'literal' && predicate.value !== true;
}

function givesNoRows(plan: LogicalPlan): boolean {
  switch (plan.kind) {
    case 'filter':
      return isEmpty(plan.input) || plan.predicates.some(isNeverTrue);
    case 'limit':
      return isEmpty(plan.input) || plan.count === 0;
    case 'aggregate':
      return isEmpty(plan.input) && plan.keys.length > 0;
    case 'join':
      if (plan.type === 'inner' || plan.type === 'semi') return isEmpty(plan.left) || isEmpty(plan.right);
      return isEmpty(plan.left) && (!padsLeft(plan) || isEmpty(plan.right));
    case 'shared':
      return isEmpty(plan.source);
    case 'unionAll':
      return plan.branches.every((branch) => isEmpty(branch.plan));
    case 'recursion':
      return isEmpty(plan.anchor.plan);
    default:
      return 'input' in plan && isEmpty(plan.input);
  }
}

function withoutEmptySide(join: Join): LogicalPlan {
  if (isEmpty(join.left)) return padWithNulls(join.right, outputsOf(join.left));
  if (!isEmpty(join.right)) return join;
  if (join.type === 'right') return emptyRelation(outputsOf(join));
  if (join.mark) return extend(join.left, [{ column: join.mark, expr: FALSE }]);
  return join.type === 'anti' ? join.left : padWithNulls(join.left, outputsOf(join.right));
}

function withoutEmptyBranches(union: UnionAll): LogicalPlan {
  const branches = union.branches.filter((branch) => !isEmpty(branch.plan));
  if (branches.length > 1) return branches.length === union.branches.length ? union : { ...union, branches };
  const [{ plan, columns }] = branches;
  return {
    kind: 'project',
    input: plan,
    assignments: union.columns.map((column, at) => ({ column, expr: columns[at] })),
  };
}
