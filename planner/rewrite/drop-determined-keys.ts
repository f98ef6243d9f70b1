/**
 * A group key that the other keys determine cannot split a group, so hashing and comparing it is wasted:
 *
 *     group by customer.id, customer.name, nation.name   →   group by customer.id, with any_value of the others
 *
 * A key that is computed from the others is computed once for each group instead. If the input is already unique on the
 * keys, there is nothing to group at all.
 */

import { isBytes, NUMERIC } from '../../core/types/sql-type.ts';
import { rangeOfType } from '../../core/types/value.ts';
import { callFunction } from '../bind/call.ts';
import type { PlanContext } from '../context.ts';
import {
  aggregateCall,
  caseOf,
  extend,
  freshColumn,
  isPassThrough,
  ONE,
  onlyIf,
  passThrough,
  ZERO,
} from '../logical/construct.ts';
import {
  type Column,
  type ColumnId,
  columnsIn,
  type Expr,
  isNull,
  isVolatile,
  mapArgs,
  readsOnly,
  TRUE,
} from '../logical/expr.ts';
import { mapExpressions, renameOwnColumns } from '../logical/map-expressions.ts';
import type { Aggregate, AggregateCall, LogicalPlan, Query } from '../logical/plan.ts';
import { isUniqueOn, keysOf, nonNullIdsOf, padsLeft, padsRight } from '../logical/properties.ts';
import { expressionsOf, mapInputs, outputsOf } from '../logical/traverse.ts';
import { convert } from './partial-aggregates.ts';

export function dropDeterminedKeys(query: Query, context: PlanContext): Query {
  // A call defines a new column, which every node above must read in place of the dropped key.
  const successors = new Map<ColumnId, Column>();
  const rename = (column: Column): Column => {
    const successor = successors.get(column.id);
    return successor ? rename(successor) : column;
  };
  const renameIn = (expr: Expr): Expr => (expr.kind === 'column' ? rename(expr) : mapArgs(expr, renameIn));
  const sources = new Map<LogicalPlan, LogicalPlan>();

  const visit = (plan: LogicalPlan): LogicalPlan => {
    if (plan.kind === 'shared') {
      const source = sources.get(plan.source) ?? visit(plan.source);
      sources.set(plan.source, source);
      if (source === plan.source) return plan;
      return { ...plan, source, columns: plan.columns.map(({ column, from }) => ({ column, from: rename(from) })) };
    }
    const visited = mapInputs(plan, visit);
    const node = visited === plan ? plan : renameOwnColumns(mapExpressions(visited, renameIn), rename);
    if (node.kind !== 'aggregate' || node.perOuterRow || node.keys.length === 0) return node;
    const ungrouped = withoutGrouping(node, context);
    if (ungrouped) return ungrouped;
    const lifted = withComputedKeysAbove(node);
    if (lifted) return lifted;

    const keys = determiningKeys(node);
    const calls = [...node.calls];
    for (const key of node.keys.filter((key) => !keys.includes(key))) {
      const successor = freshColumn(key, context);
      successors.set(key.id, successor);
      calls.push(aggregateCall(successor, 'any_value', [key]));
    }
    return keys === node.keys ? node : { ...node, keys, calls };
  };

  const plan = visit(query.plan);
  return { plan, outputs: query.outputs.map(({ name, column }) => ({ name, column: rename(column) })) };
}

/** Whether each group is one row. */
export function isGroupedAlready(input: LogicalPlan, keys: readonly Column[]): boolean {
  if (keysOf(input).length === 0) return false;
  const nonNull = nonNullIdsOf(input);
  return isUniqueOn(input, new Set(keys.map(({ id }) => id).filter((id) => nonNull.has(id))));
}

function withComputedKeysAbove(aggregate: Aggregate): LogicalPlan | undefined {
  const { input, keys } = aggregate;
  if (input.kind !== 'project' || input.isFence) return;
  const own = input.assignments.filter(({ column }) => keys.some(({ id }) => id === column.id));
  const plain = own.filter(isPassThrough).map(({ column }) => column);
  // Equal values of other types may differ, as 1.5 and 1.50 do.
  const exact = new Set(plain.filter(({ type }) => rangeOfType(type) !== undefined).map(({ id }) => id));
  const read = columnsIn(expressionsOf({ ...aggregate, keys: [] }));
  const lifted = own.filter(
    (assignment) =>
      !isPassThrough(assignment) &&
      !read.has(assignment.column.id) &&
      !isVolatile(assignment.expr) &&
      readsOnly(assignment.expr, exact),
  );
  if (lifted.length === 0 || lifted.length === keys.length) return;
  const assignments = input.assignments.filter((assignment) => !lifted.includes(assignment));
  const kept = keys.filter(({ id }) => !lifted.some(({ column }) => column.id === id));
  return extend({ ...aggregate, input: { ...input, assignments }, keys: kept }, lifted);
}

function withoutGrouping({ input, keys, calls }: Aggregate, context: PlanContext): LogicalPlan | undefined {
  const assignments = keys.map(passThrough);
  for (const call of calls) {
    const expr = overOneRow(call, context);
    if (!expr) return;
    assignments.push({ column: call.column, expr });
  }
  return isGroupedAlready(input, keys) ? { kind: 'project', input, assignments } : undefined;
}

const ITS_OWN_VALUE: ReadonlySet<string> = new Set(['sum', 'min', 'max', 'any_value', 'bool_and', 'bool_or']);

function overOneRow({ column, name, args, filter = TRUE }: AggregateCall, context: PlanContext): Expr | undefined {
  // Dividing gives an exact average its digits.
  if (name === 'avg' && column.type.kind === 'numeric')
    return onlyIf(filter, callFunction(context, '/', [convert(args[0], NUMERIC), ONE]));
  if (ITS_OWN_VALUE.has(name)) return onlyIf(filter, convert(args[0], column.type));
  if (name !== 'count') return;
  const counted = args.length === 0 ? ONE : caseOf(column.type, [isNull(args[0]), ZERO, ONE]);
  return filter === TRUE ? counted : caseOf(column.type, [filter, counted, ZERO]);
}

function determiningKeys(aggregate: Aggregate): readonly Column[] {
  let { keys } = aggregate;
  const dependencies = keys.length > 1 ? dependenciesIn(aggregate.input, false, []) : [];
  if (dependencies.length === 0) return keys;
  // Text is the dearest to hash, so it is the first to go.
  for (const key of keys.toReversed().sort((a, b) => Number(isBytes(b.type)) - Number(isBytes(a.type)))) {
    const others = keys.filter((other) => other !== key);
    if (others.length > 0 && closureOf(others, dependencies).has(key.id)) keys = others;
  }
  return keys;
}

/** Rows that agree on `from`, with NULL agreeing with NULL, agree on `to`. */
interface Dependency {
  readonly from: readonly ColumnId[];
  readonly to: readonly Column[];
}

/** Those that still hold after the joins above, which may repeat the plan's rows and, if `isPadded`, add NULL ones. */
function dependenciesIn(plan: LogicalPlan, isPadded: boolean, found: Dependency[]): Dependency[] {
  // A join's keys come from those of its inputs, whose dependencies say as much.
  for (const key of plan.kind === 'join' ? [] : keysOf(plan)) {
    const holds = key.length > 0 ? key.every((id) => nonNullIdsOf(plan).has(id)) : !isPadded;
    if (holds) found.push({ from: key, to: outputsOf(plan) });
  }
  if (plan.kind !== 'join') return 'input' in plan ? dependenciesIn(plan.input, isPadded, found) : found;

  for (const condition of plan.type === 'inner' ? plan.conditions : []) {
    if (condition.kind !== 'compare' || condition.op !== '=') continue;
    const [a, b] = condition.args;
    if (a.kind === 'column' && b.kind === 'column') found.push({ from: [a.id], to: [b] }, { from: [b.id], to: [a] });
  }
  dependenciesIn(plan.left, isPadded || padsLeft(plan), found);
  const outputsRight = plan.type !== 'semi' && plan.type !== 'anti' && plan.type !== 'mark';
  return outputsRight ? dependenciesIn(plan.right, isPadded || padsRight(plan), found) : found;
}

function closureOf(columns: readonly Column[], dependencies: readonly Dependency[]): Set<ColumnId> {
  const known = new Set(columns.map(({ id }) => id));
  const unused = new Set(dependencies);
  for (let before = -1; before !== unused.size; ) {
    before = unused.size;
    for (const dependency of unused) {
      if (!dependency.from.every((id) => known.has(id))) continue;
      for (const { id } of dependency.to) known.add(id);
      unused.delete(dependency);
    }
  }
  return known;
}
