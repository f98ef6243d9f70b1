import type { PlanContext } from '../context.ts';
import { extend, fence, ONE, passThrough, rankRows } from '../logical/construct.ts';
import { type Column, compare, conjunctsOf, type Expr, exprKey, hasSubquery } from '../logical/expr.ts';
import type { Assignment, LogicalPlan, Query, SortKey } from '../logical/plan.ts';
import { outputIdsOf, outputsOf } from '../logical/traverse.ts';
import { comparesAsHeld, inSqlOrder } from '../typing/coercion.ts';
import { settle, type Untyped } from '../typing/untyped.ts';
import { equalityKey } from './call.ts';

// Shorthands with which the binder builds logical plans.

/** A bound query. Its plan outputs exactly these columns, which all differ. */
export interface Relation extends Query {
  readonly outputs: readonly Output[];
}

export interface Output {
  readonly name: string;
  readonly column: Column;
  /** The quoted literal or parameter that the column holds. A set operation or an INSERT may still give it a type. */
  readonly untyped?: Untyped;
  /** Where its select item stands in the SQL. */
  readonly location?: number;
}

/** A sort key that is not yet a column. */
export interface Ordering {
  readonly expr: Expr;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

export function oneRow(): LogicalPlan {
  return { kind: 'values', columns: [], rows: [[]] };
}

export function filter(input: LogicalPlan, condition: Expr): LogicalPlan {
  return { kind: 'filter', input, predicates: conjunctsOf(condition) };
}

export function distinct(context: PlanContext, input: LogicalPlan, keys: readonly Column[]): LogicalPlan {
  if (keys.length === 0) return { kind: 'limit', input, offset: 0, count: 1 };
  const groups: LogicalPlan = { kind: 'aggregate', input, keys, calls: [] };
  if (keys.every(comparesAsHeld)) return groups;
  const values = new Projection(context, groups);
  const partitionBy = keys.map((key) => values.column(equalityKey(context, key)));
  return keepOnly(firstOfEach(context, values.besideInput(), partitionBy, []), keys);
}

export function firstOfEach(
  context: PlanContext,
  input: LogicalPlan,
  partitionBy: readonly Column[],
  orderBy: readonly SortKey[],
): LogicalPlan {
  const { plan, rank } = rankRows(context, input, 'row_number', partitionBy, orderBy);
  return filter(plan, compare('=', rank, ONE));
}

/** Drops all but the given columns, which the input must have. */
export function keepOnly(input: LogicalPlan, columns: readonly Column[]): LogicalPlan {
  if (outputsOf(input).length === columns.length) return input;
  return { kind: 'project', input, assignments: columns.map(passThrough) };
}

/** Like `extend`, but each assignment may read those before it. */
export function extendInTurn(input: LogicalPlan, assignments: readonly Assignment[]): LogicalPlan {
  return assignments.reduce((plan, assignment) => extend(plan, [assignment]), input);
}

/** The same query, on whose dropped rows no predicate from outside it can raise an error. */
export function fenced({ plan, outputs }: Relation): Relation {
  return { plan: fence(plan), outputs };
}

/** One more reading of a query that is computed once. */
export function share(context: PlanContext, { plan, outputs }: Query): Relation {
  const columns = outputs.map(({ name, column }) => ({ column: context.newColumn(name, column.type), from: column }));
  return {
    plan: { kind: 'shared', source: plan, columns },
    outputs: columns.map(({ column }) => ({ name: column.name, column })),
  };
}

export function columnsOf({ outputs }: Query): Column[] {
  return outputs.map(({ column }) => column);
}

/** The query of exactly these expressions over a plan. */
export function projectAs(
  context: PlanContext,
  input: LogicalPlan,
  items: readonly { readonly name: string; readonly expr: Expr }[],
): Relation {
  const projection = new Projection(context, input);
  const outputs = items.map(({ name, expr }) => ({ name, column: projection.output(expr, name) }));
  return { plan: projection.alone(), outputs };
}

/** Turns expressions over a plan into columns. A column of an enclosing query is copied, like any other expression. */
export class Projection {
  private readonly context: PlanContext;
  private readonly input: LogicalPlan;
  private readonly assignments: Assignment[] = [];
  private readonly columnsByKey = new Map<string, Column>();

  constructor(context: PlanContext, input: LogicalPlan) {
    this.context = context;
    this.input = input;
  }

  /** The column that already holds the expression, if any. */
  find(expr: Expr): Column | undefined {
    return this.columnsByKey.get(exprKey(expr));
  }

  /** A column that holds the expression. */
  column(expr: Expr, name = 'value'): Column {
    return this.find(expr) ?? this.output(expr, name);
  }

  /** A column that holds the expression and has not been given out before. */
  output(expr: Expr, name: string): Column {
    const key = exprKey(expr);
    const isNew = !this.columnsByKey.has(key);
    const passes = isNew && expr.kind === 'column' && outputIdsOf(this.input).has(expr.id);
    const column = passes ? expr : this.context.newColumn(name, expr.type);
    if (isNew) this.columnsByKey.set(key, column);
    this.assignments.push({ column, expr: settle(expr) });
    return column;
  }

  /** The expression itself, unless it holds a subquery, which only a few nodes may. */
  operand(expr: Expr): Expr {
    return hasSubquery(expr) ? this.column(expr) : expr;
  }

  /** A key that repeats an earlier one decides nothing, and is left out. */
  sortKeys(orderings: readonly Ordering[]): SortKey[] {
    const keys = new Map<Column, SortKey>();
    for (const { expr, descending, nullsFirst } of orderings) {
      const column = this.column(inSqlOrder(expr), 'sort key');
      if (!keys.has(column)) keys.set(column, { column, descending, nullsFirst });
    }
    return [...keys.values()];
  }

  /** The plan with only the columns given out. */
  alone(): LogicalPlan {
    const { input, assignments } = this;
    const changesNothing = assignments.length === outputsOf(input).length && this.computed().length === 0;
    return changesNothing ? input : { kind: 'project', input, assignments };
  }

  /** The plan with the columns given out and all those of the input. */
  besideInput(): LogicalPlan {
    return extend(this.input, this.computed());
  }

  private computed(): Assignment[] {
    return this.assignments.filter(({ column, expr }) => column !== expr);
  }
}
