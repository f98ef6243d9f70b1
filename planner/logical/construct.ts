/** Shorthand for the nodes that rewrites make. */

import { BIGINT, BOOLEAN, type SqlType } from '../../core/types/sql-type.ts';
import type { PlanContext } from '../context.ts';
import { type Column, type Expr, literal } from './expr.ts';
import type {
  AggregateCall,
  Assignment,
  Join,
  JoinType,
  LogicalPlan,
  Project,
  SortKey,
  Values,
  WindowFrame,
} from './plan.ts';
import { outputsOf } from './traverse.ts';

export const ZERO: Expr = literal(0n, BIGINT);
export const ONE: Expr = literal(1n, BIGINT);
export const UNKNOWN: Expr = literal(null, BOOLEAN);

export function filterOf(input: LogicalPlan, predicates: readonly Expr[]): LogicalPlan {
  return predicates.length === 0 ? input : { kind: 'filter', input, predicates };
}

export function joinOf(type: JoinType, left: LogicalPlan, right: LogicalPlan, conditions: readonly Expr[] = []): Join {
  return { kind: 'join', type, left, right, conditions };
}

/** The same join with a right join turned around, which spares rewrites a mirrored case. */
export function preferLeft(join: Join): Join {
  return join.type === 'right' ? joinOf('left', join.right, join.left, join.conditions) : join;
}

export function emptyRelation(columns: readonly Column[]): Values {
  return { kind: 'values', columns, rows: [] };
}

export function passThrough(column: Column): Assignment {
  return { column, expr: column };
}

export function isPassThrough({ column, expr }: Assignment): boolean {
  return expr.kind === 'column' && expr.id === column.id;
}

/** Whether the plan would mean the same without this projection, but for having more columns. */
export function onlyDropsColumns({ assignments, isFence }: Project): boolean {
  return !isFence && assignments.every(isPassThrough);
}

export function fence(input: LogicalPlan): Project {
  return { kind: 'project', input, assignments: outputsOf(input).map(passThrough), isFence: true };
}

/** The input's columns and some more. */
export function extend(input: LogicalPlan, added: readonly Assignment[]): LogicalPlan {
  if (added.length === 0) return input;
  return { kind: 'project', input, assignments: [...outputsOf(input).map(passThrough), ...added] };
}

/** The input's columns, and NULL for each of these. */
export function padWithNulls(input: LogicalPlan, columns: readonly Column[]): LogicalPlan {
  return extend(
    input,
    columns.map((column) => ({ column, expr: literal(null, column.type) })),
  );
}

/** The projection, also passing through these columns of its input. */
export function exposing(project: Project, columns: Iterable<Column>): Project {
  const present = new Set(project.assignments.map(({ column }) => column.id));
  const added = distinctColumns([...columns]).filter(({ id }) => !present.has(id));
  return added.length === 0
    ? project
    : { ...project, assignments: [...project.assignments, ...added.map(passThrough)] };
}

export function distinctColumns(columns: readonly Column[]): Column[] {
  return [...new Map(columns.map((column) => [column.id, column])).values()];
}

export function freshColumn(like: Column, context: PlanContext): Column {
  return context.newColumn(like.name, like.type);
}

/** A column that holds the expression. If a new one is needed, its assignment goes on `added`. */
export function asColumn(expr: Expr, added: Assignment[], context: PlanContext): Column {
  if (expr.kind === 'column') return expr;
  const column = context.newColumn('key', expr.type);
  added.push({ column, expr });
  return column;
}

export function aggregateCall(column: Column, name: string, args: readonly Expr[], filter?: Expr): AggregateCall {
  return { column, name, args, distinct: false, filter, orderBy: [] };
}

export const UP_TO_CURRENT_ROW: WindowFrame = {
  unit: 'range',
  start: { kind: 'unbounded' },
  end: { kind: 'current' },
  exclude: 'nothing',
};

/** Adds a ranking function's result to each row. */
export function rankRows(
  context: PlanContext,
  input: LogicalPlan,
  name: 'row_number' | 'rank',
  partitionBy: readonly Column[],
  orderBy: readonly SortKey[],
): { plan: LogicalPlan; rank: Column } {
  const rank = context.newColumn(name, BIGINT);
  const calls = [{ column: rank, name, args: [], frame: UP_TO_CURRENT_ROW }];
  return { plan: { kind: 'window', input, partitionBy, orderBy, calls }, rank };
}

/** `case when … then … else … end`, from `[condition, result, …, otherwise]`. */
export function caseOf(type: SqlType, args: readonly Expr[]): Expr {
  return { kind: 'case', type, args };
}

/** The value where the condition is true, and NULL elsewhere. */
export function onlyIf(condition: Expr, value: Expr): Expr {
  if (condition.kind === 'literal' && condition.value === true) return value;
  return caseOf(value.type, [condition, value, literal(null, value.type)]);
}

export function coalesce(value: Expr, fallback: Expr): Expr {
  return { kind: 'coalesce', type: value.type, args: [value, fallback] };
}

/** Whether the aggregate gives 0 for no rows. Every other gives NULL. */
export function isCount(call: AggregateCall): boolean {
  return call.name === 'count' || call.name === 'regr_count' || call.name === 'approx_count_distinct';
}

/** An aggregate as read above a lookup, where a missing key stands for no rows. */
export function lookedUp(call: AggregateCall): Expr {
  return isCount(call) ? coalesce(call.column, ZERO) : call.column;
}
