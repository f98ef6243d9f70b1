/**
 * Removes whatever the result does not depend on: columns, calls, sorts whose order is lost, and joins that neither
 * drop nor repeat a row and whose columns nobody reads.
 *
 *     select a.x from a left join b on a.k = b.unique_key   →   select a.x from a
 */

import { onlyDropsColumns } from '../logical/construct.ts';
import type { Column, ColumnId, Expr } from '../logical/expr.ts';
import type { Join, LogicalPlan, Query } from '../logical/plan.ts';
import { matchesAtMostOnce } from '../logical/properties.ts';
import { expressionsOf, inputsOf, mapInputs, outputsOf } from '../logical/traverse.ts';

export function pruneUnused(root: LogicalPlan, outputs: Query['outputs']): LogicalPlan {
  // A column is read only above the node that defines it, so one set serves the whole walk down.
  const used = new Set(outputs.map(({ column }) => column.id));
  const prunedRoot = prune(root, used, true);
  const sources = sourcesOf(prunedRoot, new Set());
  if (sources.size === 0) return prunedRoot;

  // A source is pruned after all its readers, some of which may be in other sources.
  const pruned = new Map([...sources].reverse().map((source) => [source, prune(source, used, false)]));
  const relinked = new Map<LogicalPlan, LogicalPlan>();
  const relink = (plan: LogicalPlan): LogicalPlan =>
    plan.kind === 'shared' ? { ...plan, source: relinked.get(plan.source) ?? plan.source } : mapInputs(plan, relink);
  for (const source of sources) relinked.set(source, relink(pruned.get(source) ?? source));
  return relink(prunedRoot);
}

/** Each source comes after the sources that it reads. */
function sourcesOf(plan: LogicalPlan, found: Set<LogicalPlan>): Set<LogicalPlan> {
  if (plan.kind === 'shared' && !found.has(plan.source)) sourcesOf(plan.source, found).add(plan.source);
  for (const input of inputsOf(plan)) sourcesOf(input, found);
  return found;
}

function prune(plan: LogicalPlan, used: Set<ColumnId>, isOrderUsed: boolean): LogicalPlan {
  const node = trim(plan, used);
  const replacement = inputInsteadOf(node, used, isOrderUsed);
  if (replacement) return prune(replacement, used, isOrderUsed);

  const use = (expr: Expr): void => {
    if (expr.kind === 'column') used.add(expr.id);
    else expr.args.forEach(use);
  };
  if (node.kind === 'shared') for (const { from } of node.columns) use(from);
  expressionsOf(node).forEach(use);
  const passesOrder = node.kind === 'limit' || (isOrderUsed && (node.kind === 'filter' || node.kind === 'project'));
  return mapInputs(node, (input) => prune(input, used, passesOrder));
}

/** The node without the columns that it defines in vain. A recursion keeps all, as its working table must. */
function trim(plan: LogicalPlan, used: ReadonlySet<ColumnId>): LogicalPlan {
  const isUsed = ({ column }: { readonly column: Column }): boolean => used.has(column.id);
  const usedAmong = <T>(items: readonly T[], columns: readonly Column[]): T[] =>
    items.filter((_, at) => used.has(columns[at].id));
  switch (plan.kind) {
    case 'scan':
      return plan.columns.every(isUsed) ? plan : { ...plan, columns: plan.columns.filter(isUsed) };
    case 'shared':
      return { ...plan, columns: plan.columns.filter(isUsed) };
    case 'project':
      return plan.assignments.every(isUsed) ? plan : { ...plan, assignments: plan.assignments.filter(isUsed) };
    case 'window':
      return { ...plan, calls: plan.calls.filter(isUsed) };
    case 'aggregate': {
      const calls = plan.calls.filter(isUsed);
      if (calls.length === 0 && plan.keys.length === 0) return { kind: 'values', columns: [], rows: [[]] };
      return calls.length === plan.calls.length ? plan : { ...plan, calls };
    }
    case 'values': {
      const columns = usedAmong(plan.columns, plan.columns);
      if (columns.length === plan.columns.length) return plan;
      return { ...plan, columns, rows: plan.rows.map((row) => usedAmong(row, plan.columns)) };
    }
    case 'unionAll': {
      const branches = plan.branches.map((branch) => ({ ...branch, columns: usedAmong(branch.columns, plan.columns) }));
      return { ...plan, columns: usedAmong(plan.columns, plan.columns), branches };
    }
    default:
      return plan;
  }
}

/** The node's input, if the node adds nothing of use to it. */
function inputInsteadOf(plan: LogicalPlan, used: ReadonlySet<ColumnId>, isOrderUsed: boolean): LogicalPlan | undefined {
  switch (plan.kind) {
    case 'project':
      return onlyDropsColumns(plan) ? plan.input : undefined;
    case 'window':
      return plan.calls.length === 0 ? plan.input : undefined;
    case 'sort':
      return isOrderUsed ? undefined : plan.input;
    case 'join':
      return isIdle(plan, used) ? plan.left : undefined;
    default:
      return;
  }
}

function isIdle(join: Join, used: ReadonlySet<ColumnId>): boolean {
  if (join.mark) return !used.has(join.mark.id);
  if (join.type !== 'lookup' && join.type !== 'left') return false;
  if (outputsOf(join.right).some(({ id }) => used.has(id))) return false;
  return join.type === 'lookup' || matchesAtMostOnce(join, 'right');
}
