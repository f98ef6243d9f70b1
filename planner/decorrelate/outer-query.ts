import { BOOLEAN, isFloat, TEXT, type TypeKind } from '../../core/types/sql-type.ts';
import type { PlanContext } from '../context.ts';
import { asColumn, extend, joinOf, rankRows } from '../logical/construct.ts';
import { type Rereadable, rereadable } from '../logical/copy.ts';
import { type Column, containsExpr, type Expr } from '../logical/expr.ts';
import type { AggregateCall, Assignment, Join, JoinType, LogicalPlan } from '../logical/plan.ts';
import { hasVolatileCall, outerColumnsOf } from '../logical/properties.ts';
import { expressionsOf, inputsOf, outputIdsOf } from '../logical/traverse.ts';
import { type Detached, pullUpCorrelation } from './pull-up-correlation.ts';
import { OuterDomain } from './push-down-domain.ts';
import { computesRiskyValues } from './wanted-rows.ts';

/** The rows that a subquery is evaluated for. Its plan grows by a join for each subquery that is answered. */
export class OuterQuery {
  plan: LogicalPlan;
  readonly context: PlanContext;
  /** The value of each subquery so far, which holds for the rows that leave by none of the `exits`. */
  readonly values = new Map<Expr, { readonly value: Expr; readonly exits: readonly Expr[] }>();

  constructor(plan: LogicalPlan, context: PlanContext) {
    this.plan = plan;
    this.context = context;
  }

  /** Evaluates the expression once for each row. */
  compute(expr: Expr): Column {
    const added: Assignment[] = [];
    const column = asColumn(expr, added, this.context);
    this.plan = extend(this.plan, added);
    return column;
  }

  /** Joins with a plan that may read this one's columns. */
  join(type: JoinType, inner: LogicalPlan, conditions: readonly Expr[]): void {
    this.plan = this.unnest(type, inner, conditions);
  }

  /** Adds a column that says whether a row of `inner` satisfies the conditions. */
  mark(inner: LogicalPlan, conditions: readonly Expr[]): Column {
    const mark = this.context.newColumn('exists', BOOLEAN);
    this.plan = { ...this.unnest('mark', inner, conditions), mark };
    return mark;
  }

  /** Aggregates `inner` for each row through a UMRowAggregation. The calls are NULL for a row that has no input. */
  lookUp(inner: LogicalPlan, calls: readonly AggregateCall[]): void {
    this.join('lookup', { kind: 'aggregate', input: inner, keys: [], calls, perOuterRow: true }, []);
  }

  /** Takes this plan's columns out of `inner`, and into predicates that pick each row's share of it. */
  detach(inner: LogicalPlan): Detached {
    // The domain costs more, but keeps the subquery to the keys that are wanted, and can tell equal rows apart.
    const isVolatile = hasVolatileCall(inner);
    const detached = !isVolatile && !computesRiskyValues(inner) && pullUpCorrelation(inner, this.context);
    if (detached) return detached;

    const read = [...outerColumnsOf(inner).values()].filter(({ id }) => outputIdsOf(this.plan).has(id));
    if (read.length === 0) return { plan: inner, predicates: [] };
    const number = isVolatile || listsPartsOf(inner, read) ? this.numberRows() : undefined;
    const spellings = read
      .filter((column) => !number && mayTellEqualsApart(inner, column))
      .map((column) => this.compute({ kind: 'cast', type: TEXT, args: [column] }));
    const columns = number ? [number, ...read] : [...read, ...spellings];
    const outer = rereadSupplier(this.plan, columns, this.context);
    this.plan = outer.original;
    const domain = new OuterDomain(outer.readAgain(), columns, number !== undefined, this.context);
    const { plan, tags } = domain.pushInto(inner);
    return { plan, predicates: domain.matching(columns, tags) };
  }

  /** With its number in the domain, each row gets its own draws of `random()`, and has a short key. */
  private numberRows(): Column {
    const { plan, rank } = rankRows(this.context, this.plan, 'row_number', [], []);
    this.plan = plan;
    return rank;
  }

  private unnest(type: JoinType, inner: LogicalPlan, conditions: readonly Expr[]): Join {
    const { plan, predicates } = this.detach(inner);
    const all = [...predicates, ...conditions];
    const needsOneRow = all.length === 0 && (type === 'semi' || type === 'anti' || type === 'mark');
    return joinOf(type, this.plan, needsOneRow ? { kind: 'limit', input: plan, offset: 0, count: 1 } : plan, all);
  }
}

/** Earlier subqueries that only added columns have no bearing on the domain, so it reads from below them. */
function rereadSupplier(plan: LogicalPlan, columns: readonly Column[], context: PlanContext): Rereadable {
  const addsColumns = plan.kind === 'join' && (plan.type === 'lookup' || plan.type === 'mark');
  if (!addsColumns || !columns.every(({ id }) => outputIdsOf(plan.left).has(id))) return rereadable(plan, context);
  const left = rereadSupplier(plan.left, columns, context);
  return { ...left, original: { ...plan, left: left.original } };
}

const LONG_KINDS: ReadonlySet<TypeKind> = new Set(['array', 'json', 'jsonb', 'text']);

/** Whether it may give a row for each part of a long value. Hashing that value in every such row would be quadratic. */
function listsPartsOf(inner: LogicalPlan, read: readonly Column[]): boolean {
  const long = read.filter(({ type }) => LONG_KINDS.has(type.kind));
  const seen = new Set<LogicalPlan>();
  const lists = (plan: LogicalPlan): boolean => {
    if (seen.has(plan) || !long.some(({ id }) => outerColumnsOf(plan).has(id))) return false;
    seen.add(plan);
    return plan.kind === 'series' || (plan.kind === 'shared' ? [plan.source] : inputsOf(plan)).some(lists);
  };
  return lists(inner);
}

/** `1 month` equals `30 days`, 1.5 equals 1.50, and -0 equals 0, yet a subquery may answer each differently. */
function mayTellEqualsApart(inner: LogicalPlan, { type }: Column): boolean {
  if (type.kind === 'numeric') return computesWith(inner, 'numeric');
  return type.kind === 'interval' || (isFloat(type) && seesSignOfZero(inner));
}

/** Whether the plan does more with values of a kind than to compare them. */
function computesWith(plan: LogicalPlan, kind: TypeKind): boolean {
  const computes = (part: Expr, isCompared = false): boolean =>
    part.kind === 'column'
      ? !isCompared && part.type.kind === kind
      : part.args.some((arg) => computes(arg, part.kind === 'compare'));
  return (
    expressionsOf(plan).some((expr) => computes(expr)) || inputsOf(plan).some((input) => computesWith(input, kind))
  );
}

function seesSignOfZero(plan: LogicalPlan): boolean {
  const sees = (part: Expr): boolean =>
    (part.type.kind === 'text' || (part.kind === 'call' && part.fn.name.startsWith('atan2'))) &&
    part.args.some((arg) => isFloat(arg.type));
  return expressionsOf(plan).some((expr) => containsExpr(expr, sees)) || inputsOf(plan).some(seesSignOfZero);
}
