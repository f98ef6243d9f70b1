import type { PlanNode } from '../../core/explanation.ts';

/** The joins of an explained plan, each once, with every join after those below it. */
export function joinsOf(root: PlanNode): PlanNode[] {
  const joins = new Map<number, PlanNode>();
  const visit = (node: PlanNode): void => {
    node.children.forEach(visit);
    if (node.operator.endsWith('Join')) joins.set(node.id, node);
  };
  visit(root);
  return [...joins.values()];
}

/** The tables that a part of a plan scans, large sides first. */
export function tablesOf(node: PlanNode): string[] {
  return node.table === undefined ? node.children.flatMap(tablesOf) : [node.table];
}
