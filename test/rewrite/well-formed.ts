import type { ColumnId } from '../../planner/logical/expr.ts';
import { columnsIn, containsExpr } from '../../planner/logical/expr.ts';
import type { LogicalPlan, Query } from '../../planner/logical/plan.ts';
import { expressionsOf, inputsOf, outputIdsOf, outputsOf } from '../../planner/logical/traverse.ts';

/** What the executor relies on: no subquery or DISTINCT call, and every column defined once, below where it is read. */
export function flawsOf({ plan: root, outputs }: Query): string[] {
  const flaws = outputs
    .filter(({ column }) => !outputIdsOf(root).has(column.id))
    .map(({ name }) => `no output ${name}`);
  const defined = new Set<ColumnId>();
  const trees = new Set([root]);
  const check = (plan: LogicalPlan): void => {
    if (plan.kind === 'shared') trees.add(plan.source);
    const inputs = plan.kind === 'shared' ? [plan.source] : inputsOf(plan);
    const reads = plan.kind === 'shared' ? plan.columns.map(({ from }) => from) : expressionsOf(plan);
    const isSupplied = (id: ColumnId): boolean => inputs.some((input) => outputIdsOf(input).has(id));
    for (const { id, name } of columnsIn(reads).values()) if (!isSupplied(id)) flaws.push(`${plan.kind} lacks ${name}`);
    for (const { id, name } of outputsOf(plan).filter((column) => !isSupplied(column.id))) {
      if (defined.has(id)) flaws.push(`${plan.kind} defines ${name} again`);
      defined.add(id);
    }
    if (outputIdsOf(plan).size < outputsOf(plan).length) flaws.push(`${plan.kind} outputs a column twice`);
    if (reads.some((expr) => containsExpr(expr, ({ kind }) => kind === 'subquery'))) flaws.push('a subquery is left');
    if (plan.kind === 'aggregate' && plan.calls.some(({ distinct }) => distinct)) flaws.push('a DISTINCT call is left');
    inputsOf(plan).forEach(check);
  };
  trees.forEach(check);
  return flaws;
}
