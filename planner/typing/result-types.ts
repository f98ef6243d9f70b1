/**
 * Arrow and Parquet need one scale for a whole column before they see a row. So a result's NUMERIC columns are given
 * bounds on their scales, which follow from those of stored columns and constants. A quotient has none.
 */

import type { ExactNumber } from '../../core/types/decimal.ts';
import { isNumericValue } from '../../core/types/numeric.ts';
import type { ScaleBounds } from '../../core/types/sql-type.ts';
import { isExactNumber, MAX_DECIMAL_DIGITS, type SqlType, scaleOf } from '../../core/types/sql-type.ts';
import type { Value } from '../../core/types/value.ts';
import type { Column, ColumnId, Expr } from '../logical/expr.ts';
import type { LogicalPlan, Query, Recursion } from '../logical/plan.ts';
import { inputsOf, outputsOf } from '../logical/traverse.ts';

/** Null stands for values that are all NULL, and undefined for no bound. */
type Bounds = ScaleBounds | null | undefined;

/** These give one of their arguments, or a number with the scale of one. */
const SCALE_KEEPING: ReadonlySet<string> = new Set([
  ...['+', '-', '%', 'mod', 'abs', '@', 'gcd', 'lcm', 'greatest', 'least'],
  ...['sum', 'min', 'max', 'any_value', 'mode', 'percentile_disc', 'quantile_disc', 'arg_min', 'arg_max'],
  ...['lag', 'lead', 'first_value', 'last_value', 'nth_value'],
]);

/** These give the larger of their arguments' scales. */
const ALIGNING: ReadonlySet<string> = new Set(['+', '-', '%', 'mod']);

const SETTLING_ROUNDS = 4;

export interface OutputColumn {
  readonly name: string;
  readonly type: SqlType;
}

export function outputColumnsOf({ plan, outputs }: Query): OutputColumn[] {
  const scales = new ScaleFinder();
  if (outputs.some(({ column }) => column.type.kind === 'numeric')) scales.visit(plan);
  return outputs.map(({ name, column }) => ({
    name,
    type: column.type.kind === 'numeric' ? { kind: 'numeric', scales: knownOrZero(scales.of(column)) } : column.type,
  }));
}

const knownOrZero = (bounds: Bounds): ScaleBounds | undefined => (bounds === null ? onlyScale(0) : bounds);
const onlyScale = (scale: number): ScaleBounds => ({ minScale: scale, maxScale: scale });

function union(all: readonly Bounds[]): Bounds {
  return all.reduce((a, b) => {
    if (a === null || b === null) return a === null ? b : a;
    if (!a || !b) return undefined;
    const [minScale, maxScale] = [Math.min(a.minScale, b.minScale), Math.max(a.maxScale, b.maxScale)];
    return { minScale, maxScale, isTooWide: a.isTooWide || b.isTooWide };
  }, null);
}

function ofValue(value: Value): Bounds {
  return isNumericValue(value) ? onlyScale(value.scale) : null;
}

/** Column ids are unique in a query, so one map serves all its nodes, each of which is visited after its inputs. */
class ScaleFinder {
  private readonly bounds = new Map<ColumnId, Bounds>();
  private readonly visited = new Set<LogicalPlan>();

  /** `guesses` are the bounds to assume for the columns of a recursion's working table. */
  constructor(private readonly guesses: ReadonlyMap<number, readonly Bounds[]> = new Map()) {}

  visit(plan: LogicalPlan): void {
    if (this.visited.has(plan)) return;
    this.visited.add(plan);
    for (const input of plan.kind === 'shared' ? [plan.source] : inputsOf(plan)) this.visit(input);
    const define = (column: Column, find: () => Bounds): void => {
      if (column.type.kind === 'numeric' && !this.bounds.has(column.id)) this.bounds.set(column.id, find());
    };
    switch (plan.kind) {
      case 'scan':
        for (const { column, index } of plan.columns)
          define(column, () => (plan.table.key.isGiven ? undefined : (plan.table.scalesOf(index) ?? null)));
        return;
      case 'values':
        for (const [at, column] of plan.columns.entries())
          define(column, () => union(plan.rows.map((row) => ofValue(row[at]))));
        return;
      case 'shared':
        for (const { column, from } of plan.columns) define(column, () => this.of(from));
        return;
      case 'project':
        for (const { column, expr } of plan.assignments) define(column, () => this.of(expr));
        return;
      case 'aggregate':
      case 'window':
        for (const { column, name, args } of plan.calls) define(column, () => this.ofCall(name, args));
        return;
      case 'unionAll':
      case 'recursion': {
        const branches = plan.kind === 'unionAll' ? plan.branches : [plan.anchor, plan.step];
        for (const [at, column] of plan.columns.entries()) {
          define(column, () => union(branches.map(({ columns }) => this.of(columns[at]))));
        }
        if (plan.kind === 'recursion') this.settle(plan);
        return;
      }
      case 'workingTable':
        for (const [at, column] of plan.columns.entries())
          define(column, () => this.guesses.get(plan.recursionId)?.[at]);
    }
  }

  /** Tries rounds of a recursion's step until its scales stay as they are. Interest that compounds never lets them. */
  private settle({ id, columns, anchor, step }: Recursion): void {
    let guess = anchor.columns.map((column) => this.of(column));
    for (let round = 0; round < SETTLING_ROUNDS && this.guesses.size === 0; round++) {
      const trial = new ScaleFinder(new Map([[id, guess]]));
      trial.visit(step.plan);
      const next = guess.map((bounds, at) => union([bounds, trial.of(step.columns[at])]));
      if (JSON.stringify(next) === JSON.stringify(guess)) {
        for (const [at, column] of columns.entries()) this.bounds.set(column.id, next[at]);
        return;
      }
      guess = next;
    }
  }

  of(expr: Expr): Bounds {
    const { type, args } = expr;
    if (type.kind !== 'numeric') return isExactNumber(type) ? onlyScale(scaleOf(type)) : undefined;
    switch (expr.kind) {
      case 'column':
        return this.bounds.get(expr.id);
      case 'literal':
        return expr.run ? onlyScale(expr.run.decide(({ value }) => (value as ExactNumber).scale)) : ofValue(expr.value);
      case 'call':
        return this.ofCall(expr.fn.name, args);
      case 'case':
        return union(args.filter((arg) => arg.type.kind === 'numeric').map((arg) => this.of(arg)));
      case 'subquery':
        this.visit(expr.plan);
        return this.of(outputsOf(expr.plan)[0]);
      default:
        return union(args.map((arg) => this.of(arg)));
    }
  }

  private ofCall(name: string, args: readonly Expr[]): Bounds {
    const [first, second] = args;
    if ((name === 'round' || name === 'trunc') && second.kind === 'literal')
      return onlyScale(Math.max(Number(second.value), 0));
    if (name === 'trim_scale') return union([this.of(first), onlyScale(0)]);
    const operands = args
      .filter(({ type }) => type.kind === 'numeric' || type.kind === 'decimal')
      .map((arg) => this.of(arg));
    if (ALIGNING.has(name) && operands.every((bounds) => bounds)) {
      const minScale = Math.max(...operands.map((bounds) => bounds?.minScale ?? 0));
      return { ...(union(operands) as ScaleBounds), minScale };
    }
    if (name !== '*') return SCALE_KEEPING.has(name) ? union(operands) : undefined;
    const [a, b] = operands.map(knownOrZero);
    if (!a || !b) return undefined;
    const product = { minScale: a.minScale + b.minScale, maxScale: a.maxScale + b.maxScale };
    // With so many decimals a product is rounded, as a quotient is.
    return a.isTooWide || b.isTooWide || product.maxScale > MAX_DECIMAL_DIGITS ? undefined : product;
  }
}
