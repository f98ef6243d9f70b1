import { checkInterrupt } from '../interrupts.ts';
import type { ScannedTable } from '../scanned-table.ts';
import { type Column, type ColumnId, type Expr, mapChanged } from './expr.ts';
import type { Branch, FrameBound, LogicalPlan } from './plan.ts';

// Walking and rebuilding logical plans.

/** A node's direct inputs. The source of a `shared` node is not one. */
export function inputsOf(plan: LogicalPlan): readonly LogicalPlan[] {
  checkInterrupt();
  switch (plan.kind) {
    case 'scan':
    case 'values':
    case 'shared':
    case 'workingTable':
      return [];
    case 'join':
      return [plan.left, plan.right];
    case 'unionAll':
      return plan.branches.map((branch) => branch.plan);
    case 'recursion':
      return [plan.anchor.plan, plan.step.plan];
    default:
      return [plan.input];
  }
}

/** Replaces each direct input. Returns `plan` itself if none changed. */
export function mapInputs(plan: LogicalPlan, change: (input: LogicalPlan) => LogicalPlan): LogicalPlan {
  checkInterrupt();
  const changeBranch = (branch: Branch): Branch => {
    const changed = change(branch.plan);
    return changed === branch.plan ? branch : { plan: changed, columns: branch.columns };
  };
  switch (plan.kind) {
    case 'scan':
    case 'values':
    case 'shared':
    case 'workingTable':
      return plan;
    case 'join': {
      const left = change(plan.left);
      const right = change(plan.right);
      return left === plan.left && right === plan.right ? plan : { ...plan, left, right };
    }
    case 'unionAll': {
      const branches = mapChanged(plan.branches, changeBranch);
      return branches === plan.branches ? plan : { ...plan, branches };
    }
    case 'recursion': {
      const anchor = changeBranch(plan.anchor);
      const step = changeBranch(plan.step);
      return anchor === plan.anchor && step === plan.step ? plan : { ...plan, anchor, step };
    }
    default: {
      const input = change(plan.input);
      return input === plan.input ? plan : { ...plan, input };
    }
  }
}

/** Applies a rewrite of trees to a plan and, once each, to the sources that it shares. Sources go first. */
export function rewriteWithSources(root: LogicalPlan, rewrite: (tree: LogicalPlan) => LogicalPlan): LogicalPlan {
  const rewritten = new Map<LogicalPlan, LogicalPlan>();
  const relink = (plan: LogicalPlan): LogicalPlan => {
    if (plan.kind !== 'shared') return mapInputs(plan, relink);
    const source = rewritten.get(plan.source) ?? rewrite(relink(plan.source));
    rewritten.set(plan.source, source);
    return source === plan.source ? plan : { ...plan, source };
  };
  return rewrite(relink(root));
}

/** Everything that the node itself reads, with key and branch columns as expressions. */
export function expressionsOf(plan: LogicalPlan): readonly Expr[] {
  switch (plan.kind) {
    case 'filter':
      return plan.predicates;
    case 'project':
      return plan.assignments.map(({ expr }) => expr);
    case 'join':
      return plan.conditions;
    case 'aggregate':
      return [
        ...plan.keys,
        ...plan.calls.flatMap((call) => [...operandsOf(call), ...call.orderBy.map(({ column }) => column)]),
      ];
    case 'window':
      return [
        ...plan.partitionBy,
        ...plan.orderBy.map(({ column }) => column),
        ...plan.calls.flatMap((call) => [...operandsOf(call), ...edgeOf(call.frame.start), ...edgeOf(call.frame.end)]),
      ];
    case 'sort':
      return plan.keys.map(({ column }) => column);
    case 'unionAll':
      return plan.branches.flatMap((branch) => branch.columns);
    case 'recursion':
      return [...plan.anchor.columns, ...plan.step.columns];
    case 'series':
      return [plan.count];
    default:
      return [];
  }
}

/** The arguments and the filter of an aggregate or window call. */
export function operandsOf(call: { readonly args: readonly Expr[]; readonly filter?: Expr }): readonly Expr[] {
  return call.filter ? [...call.args, call.filter] : call.args;
}

function edgeOf(bound: FrameBound): Expr[] {
  return bound.kind === 'value' ? [bound.edge] : [];
}

/** Caches something derived from a node, which is sound because nodes are immutable. */
export function derived<T, Node extends LogicalPlan = LogicalPlan>(derive: (plan: Node) => T): (plan: Node) => T {
  const known = new WeakMap<Node, T>();
  return (plan) => {
    let property = known.get(plan);
    if (property === undefined) {
      property = derive(plan);
      known.set(plan, property);
    }
    return property;
  };
}

export const outputsOf: (plan: LogicalPlan) => readonly Column[] = derived((plan): readonly Column[] => {
  switch (plan.kind) {
    case 'scan':
    case 'shared':
      return plan.columns.map(({ column }) => column);
    case 'values':
    case 'unionAll':
    case 'recursion':
    case 'workingTable':
      return plan.columns;
    case 'project':
      return plan.assignments.map(({ column }) => column);
    case 'join':
      if (plan.mark) return [...outputsOf(plan.left), plan.mark];
      if (plan.type === 'semi' || plan.type === 'anti') return outputsOf(plan.left);
      return [...outputsOf(plan.left), ...outputsOf(plan.right)];
    case 'aggregate':
      return [...plan.keys, ...plan.calls.map(({ column }) => column)];
    case 'window':
      return [...outputsOf(plan.input), ...plan.calls.map(({ column }) => column)];
    case 'series':
      return [...outputsOf(plan.input), plan.column];
    default:
      return outputsOf(plan.input);
  }
});

export const outputIdsOf: (plan: LogicalPlan) => ReadonlySet<ColumnId> = derived(
  (plan) => new Set(outputsOf(plan).map(({ id }) => id)),
);

/** Of a plan that has no subquery left. */
export function tablesScannedBy(root: LogicalPlan): ScannedTable[] {
  const tables = new Set<ScannedTable>();
  const nodes = new Set([root]);
  for (const node of nodes) {
    if (node.kind === 'scan') tables.add(node.table);
    for (const input of node.kind === 'shared' ? [node.source] : inputsOf(node)) nodes.add(input);
  }
  return [...tables];
}
