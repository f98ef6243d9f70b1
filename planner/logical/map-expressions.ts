import { type Column, type Expr, mapChanged } from './expr.ts';
import type { AggregateCall, FrameBound, LogicalPlan, SortKey, WindowCall } from './plan.ts';

type Change = (expr: Expr) => Expr;

/** Replaces each expression that the node itself computes, but not its key columns. Returns `plan` if none changed. */
export function mapExpressions(plan: LogicalPlan, change: Change): LogicalPlan {
  switch (plan.kind) {
    case 'filter':
      return updated(plan, 'predicates', mapChanged(plan.predicates, change));
    case 'join':
      return updated(plan, 'conditions', mapChanged(plan.conditions, change));
    case 'project': {
      const assignments = mapChanged(plan.assignments, (assignment) =>
        updated(assignment, 'expr', change(assignment.expr)),
      );
      return updated(plan, 'assignments', assignments);
    }
    case 'aggregate': {
      const calls = mapChanged(plan.calls, (call) => mapOperands(call, change));
      return updated(plan, 'calls', calls);
    }
    case 'window': {
      const calls = mapChanged(plan.calls, (call) => mapFrame(mapOperands(call, change), change));
      return updated(plan, 'calls', calls);
    }
    case 'series':
      return updated(plan, 'count', change(plan.count));
    default:
      return plan;
  }
}

function updated<T, Field extends keyof T>(node: T, field: Field, value: T[Field]): T {
  return node[field] === value ? node : { ...node, [field]: value };
}

function mapOperands<Call extends AggregateCall | WindowCall>(call: Call, change: Change): Call {
  const args = mapChanged(call.args, change);
  const filter = call.filter && change(call.filter);
  return args === call.args && filter === call.filter ? call : { ...call, args, filter };
}

function mapFrame(call: WindowCall, change: Change): WindowCall {
  const mapBound = (bound: FrameBound): FrameBound =>
    bound.kind === 'value' ? updated(bound, 'edge', change(bound.edge)) : bound;
  const { frame } = call;
  return updated(call, 'frame', updated(updated(frame, 'start', mapBound(frame.start)), 'end', mapBound(frame.end)));
}

/** Renames every column that the node reads as a key or defines: all but those inside its expressions. */
export function renameOwnColumns(plan: LogicalPlan, rename: (column: Column) => Column): LogicalPlan {
  const renameIn = <T extends { readonly column: Column }>(item: T): T => ({ ...item, column: rename(item.column) });
  const renameAll = <T extends { readonly columns: readonly Column[] }>(item: T): T => ({
    ...item,
    columns: item.columns.map(rename),
  });
  const renameOrder = (keys: readonly SortKey[]): SortKey[] => keys.map(renameIn);
  switch (plan.kind) {
    case 'scan':
      return { ...plan, columns: plan.columns.map(renameIn) };
    case 'shared':
      return { ...plan, columns: plan.columns.map(renameIn) };
    case 'values':
    case 'workingTable':
      return renameAll(plan);
    case 'project':
      return { ...plan, assignments: plan.assignments.map(renameIn) };
    case 'join':
      return plan.mark ? { ...plan, mark: rename(plan.mark) } : plan;
    case 'aggregate': {
      const calls = plan.calls.map((call) => ({ ...renameIn(call), orderBy: renameOrder(call.orderBy) }));
      return { ...plan, keys: plan.keys.map(rename), calls };
    }
    case 'window': {
      const partitionBy = plan.partitionBy.map(rename);
      return { ...plan, partitionBy, orderBy: renameOrder(plan.orderBy), calls: plan.calls.map(renameIn) };
    }
    case 'sort':
      return { ...plan, keys: renameOrder(plan.keys) };
    case 'unionAll':
      return { ...renameAll(plan), branches: plan.branches.map(renameAll) };
    case 'recursion':
      return { ...renameAll(plan), anchor: renameAll(plan.anchor), step: renameAll(plan.step) };
    case 'series':
      return renameIn(plan);
    case 'filter':
    case 'limit':
      return plan;
  }
}
