/**
 * A projection between two joins keeps them from being reordered, and one under an aggregate hides its arguments. So
 * projections rise, merge, and vanish when they only pass columns through:
 *
 *     (select a.x + b.y as s from a, b) t join c on s = c.z   →   select a.x + b.y as s from a, b, c where a.x + b.y = c.z
 */

import { distinctColumns, isPassThrough, onlyDropsColumns, passThrough } from '../logical/construct.ts';
import { type Column, type ColumnId, columnsIn, type Expr, isVolatile, substitute } from '../logical/expr.ts';
import { mapExpressions } from '../logical/map-expressions.ts';
import type { Aggregate, Assignment, Join, LogicalPlan, Project } from '../logical/plan.ts';
import { padsLeft } from '../logical/properties.ts';
import { expressionsOf, mapInputs, operandsOf, outputsOf } from '../logical/traverse.ts';

export function liftProjections(plan: LogicalPlan): LogicalPlan {
  const node = mapInputs(plan, liftProjections);
  switch (node.kind) {
    case 'project': {
      const merged = node.isFence ? node : (absorb(node, node.input) ?? node);
      return onlyDropsColumns(merged) ? merged.input : merged;
    }
    case 'filter': {
      const filter = absorb(node, node.input);
      return filter && node.input.kind === 'project' ? { ...node.input, input: filter } : node;
    }
    case 'join':
      return liftFromJoin(node);
    case 'aggregate':
      return node.input.kind === 'project' ? liftFromAggregate(node, node.input) : node;
    default:
      return node;
  }
}

/** Repeating an expression in each place that reads it could double a plan's size at each level of nesting. */
const MAX_REPEATED_NODES = 200;
/** Each filter in a chain of projections gets a copy of all those below it, which is the square of the chain's length. */
const MAX_INLINED_DEPTH = 32;

/** What to put for the projection's columns so that `readers` can read its input instead, if that is safe. */
export function definitionsFor(project: Project, readers: readonly Expr[]): Map<ColumnId, Expr> | undefined {
  if (project.isFence) return;
  const definitions = new Map<ColumnId, Expr>();
  for (const assignment of project.assignments) {
    if (isVolatile(assignment.expr)) return;
    if (!isPassThrough(assignment)) definitions.set(assignment.column.id, assignment.expr);
  }
  const seen = new Set<ColumnId>();
  const repeatedNodes = (expr: Expr): number => {
    if (expr.kind !== 'column') return expr.args.reduce((sum, arg) => sum + repeatedNodes(arg), 0);
    const definition = definitions.get(expr.id);
    if (definition && seen.has(expr.id)) return sizeOf(definition) - 1;
    seen.add(expr.id);
    return 0;
  };
  const growsTooDeep = (expr: Expr, room: number): boolean => {
    const definition = expr.kind === 'column' ? definitions.get(expr.id) : undefined;
    if (definition) return definition.args.length > 0 && isDeeper(definition, room);
    return expr.args.some((arg) => growsTooDeep(arg, room - 1));
  };
  if (readers.some((expr) => growsTooDeep(expr, MAX_INLINED_DEPTH))) return;
  if (readers.reduce((sum, expr) => sum + repeatedNodes(expr), 0) <= MAX_REPEATED_NODES) return definitions;
}

function isDeeper(expr: Expr, depth: number): boolean {
  return depth < 0 || expr.args.some((arg) => isDeeper(arg, depth - 1));
}

function sizeOf(expr: Expr): number {
  return expr.args.reduce((sum, arg) => sum + sizeOf(arg), 1);
}

function inlineInto<Node extends LogicalPlan>(node: Node, definitions: ReadonlyMap<ColumnId, Expr>): Node {
  return mapExpressions(node, (expr) => substitute(expr, definitions)) as Node;
}

/** The node, reading straight from the input of the projection below it. */
function absorb<Node extends LogicalPlan>(node: Node, below: LogicalPlan): Node | undefined {
  if (below.kind !== 'project') return;
  const definitions = definitionsFor(below, expressionsOf(node));
  return definitions && { ...inlineInto(node, definitions), input: below.input };
}

function liftFromJoin(join: Join): LogicalPlan {
  const definitions = new Map<ColumnId, Expr>();
  const strip = (side: LogicalPlan, mayCompute: boolean): LogicalPlan => {
    if (side.kind !== 'project') return side;
    const onlyRenames = side.assignments.every(({ expr }) => expr.kind === 'column');
    if (!onlyRenames && !(mayCompute && isJoined(side.input))) return side;
    const own = definitionsFor(side, join.conditions);
    for (const [id, expr] of own ?? []) definitions.set(id, expr);
    return own ? side.input : side;
  };
  // Above the join, an expression over a padded side would be computed from the NULLs, not replaced by one.
  const left = strip(join.left, !padsLeft(join));
  const right = strip(join.right, join.type === 'inner' || join.type === 'right');
  if (left === join.left && right === join.right) return join;
  const assignments = outputsOf(join).map((column) => ({ column, expr: definitions.get(column.id) ?? column }));
  const input = inlineInto({ ...join, left, right }, definitions);
  return assignments.every(isPassThrough) ? input : { kind: 'project', input, assignments };
}

function isJoined(plan: LogicalPlan): boolean {
  return plan.kind === 'filter' ? isJoined(plan.input) : plan.kind === 'join';
}

/** Arguments move into their calls and renamed keys are renamed above. Only computed keys stay below. */
function liftFromAggregate(aggregate: Aggregate, project: Project): LogicalPlan {
  const definitions = definitionsFor(project, aggregate.calls.flatMap(operandsOf));
  if (!definitions) return aggregate;
  const computed = new Map<ColumnId, Assignment>();
  const resolve = (column: Column): Column => {
    const expr = definitions.get(column.id) ?? column;
    if (expr.kind === 'column') return expr;
    computed.set(column.id, { column, expr });
    return column;
  };
  const keys = distinctColumns(aggregate.keys.map(resolve));
  const calls = inlineInto(aggregate, definitions).calls.map((call) => ({
    ...call,
    orderBy: call.orderBy.map((key) => ({ ...key, column: resolve(key.column) })),
  }));
  const direct: Aggregate = { ...aggregate, input: project.input, keys, calls };
  const assignments = [...columnsIn(expressionsOf(direct)).values()].map(
    (column) => computed.get(column.id) ?? passThrough(column),
  );
  const input: LogicalPlan = computed.size === 0 ? direct : { ...direct, input: { ...project, assignments } };
  const renames = outputsOf(aggregate).map((column) => ({ column, expr: resolve(column) }));
  return renames.every(isPassThrough) ? input : { kind: 'project', input, assignments: renames };
}
