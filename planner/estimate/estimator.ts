import { unknownColumn } from '../../core/columns.ts';
import { columnAt } from '../../core/shreds.ts';
import { BIGINT } from '../../core/types/sql-type.ts';
import { ROW_ID } from '../catalog.ts';
import type { PlanContext } from '../context.ts';
import type { Column, Expr } from '../logical/expr.ts';
import type { LogicalPlan, Scan, UnionAll } from '../logical/plan.ts';
import { estimateAggregate } from './aggregate-estimate.ts';
import { opaqueColumn, type RowsEstimate, rowsEstimate, storedColumn, thinned } from './column-estimate.ts';
import { estimateExpr } from './expression.ts';
import { estimateFilter } from './filter-estimate.ts';
import { estimateJoin } from './join-estimate.ts';
import { Sampler, type Trial } from './sampler.ts';
import { selectivityOf } from './selectivity.ts';

/** Guesses for what only running the query can tell. */
const RECURSION_STEPS = 10;
const WORKING_TABLE_ROWS = 100;
const SERIES_LENGTH = 100;

/** Estimates the rows and values of logical plans, once for each node. Estimates steer speed, never results. */
export class Estimator {
  private readonly context: PlanContext;
  private readonly known = new Map<LogicalPlan, RowsEstimate>();
  private sampler: Sampler | undefined;

  constructor(context: PlanContext) {
    this.context = context;
  }

  /** The samples that the estimates so far rest on. */
  get trials(): Trial[] {
    return [...(this.sampler?.trials.values() ?? [])].filter((trial) => trial !== undefined);
  }

  /** At least 1. */
  rows(plan: LogicalPlan): number {
    return this.estimate(plan).rows;
  }

  /** The share of the plan's rows that satisfy all the predicates. */
  selectivity(plan: LogicalPlan, predicates: readonly Expr[]): number {
    const expected = selectivityOf(predicates, this.estimate(plan));
    return this.sampler && plan.kind === 'scan' ? this.sampler.selectivity(plan, predicates, expected) : expected;
  }

  /**
   * From now on, tries each scan's filter on the table's sample. That takes as long as a small query, so it waits
   * until a choice depends on it: the first join turns it on.
   */
  useSamples(): void {
    if (this.sampler) return;
    this.sampler = new Sampler(this.context.evaluator);
    this.known.clear();
  }

  estimate(plan: LogicalPlan): RowsEstimate {
    let estimate = this.known.get(plan);
    if (!estimate) {
      estimate = this.derive(plan);
      this.known.set(plan, estimate);
    }
    return estimate;
  }

  private derive(plan: LogicalPlan): RowsEstimate {
    switch (plan.kind) {
      case 'scan':
        return estimateScan(plan);
      case 'values':
        return opaqueRows(plan.rows.length, plan.columns);
      case 'shared':
        return computed(this.estimate(plan.source), plan.columns, ({ from }) => from, false);
      case 'filter':
        return estimateFilter(
          this.estimate(plan.input),
          plan.predicates,
          this.selectivity(plan.input, plan.predicates),
        );
      case 'project':
        return computed(this.estimate(plan.input), plan.assignments, ({ expr }) => expr, true);
      case 'join':
        this.useSamples();
        return estimateJoin(plan, this.estimate(plan.left), this.estimate(plan.right));
      case 'aggregate':
        return estimateAggregate(plan, this.estimate(plan.input));
      case 'window': {
        const input = this.estimate(plan.input);
        const results = plan.calls.map(({ column }) => column);
        return extended(input, input.rows, results, Math.sqrt(input.rows));
      }
      case 'sort':
        return this.estimate(plan.input);
      case 'limit': {
        const input = this.estimate(plan.input);
        const rows = Math.max(Math.min(input.rows - plan.offset, plan.count), 0);
        return rowsEstimate(rows, (id) => {
          const column = input.column(id);
          return column && thinned(column, input.rows, rows / input.rows);
        });
      }
      case 'unionAll':
        return this.estimateUnion(plan);
      case 'series': {
        const input = this.estimate(plan.input);
        const length = Math.max(estimateExpr(plan.count, input).spread?.mean ?? SERIES_LENGTH, 1);
        return extended(input, input.rows * length, [plan.column], length);
      }
      case 'recursion':
        return opaqueRows(this.rows(plan.anchor.plan) + RECURSION_STEPS * this.rows(plan.step.plan), plan.columns);
      case 'workingTable':
        return opaqueRows(WORKING_TABLE_ROWS, plan.columns);
    }
  }

  /** Branches usually draw on the same values, so a column is like that of the branch with the most. */
  private estimateUnion({ columns, branches }: UnionAll): RowsEstimate {
    const inputs = branches.map(({ plan }) => this.estimate(plan));
    const rows = inputs.reduce((sum, input) => sum + input.rows, 0);
    return rowsEstimate(rows, (id) => {
      const at = columns.findIndex((column) => column.id === id);
      if (at < 0) return;
      const parts = branches.map((branch, index) => estimateExpr(branch.columns[at], inputs[index]));
      const widest = parts.reduce((a, b) => (b.domain > a.domain ? b : a), opaqueColumn(id, 1));
      if (widest.domain === 1) return opaqueColumn(id, parts.length);
      const distinct = parts.reduce((sum, part) => sum + part.distinct, 0);
      const nullRows = parts.reduce((sum, part, index) => sum + part.nullShare * inputs[index].rows, 0);
      return { ...widest, identity: id, distinct: Math.min(distinct, widest.domain), nullShare: nullRows / rows };
    });
  }
}

function estimateScan({ table, columns }: Scan): RowsEstimate {
  const origin = { rows: table.estimates.rowCount };
  return rowsEstimate(origin.rows, (id) => {
    const scanned = columns.find(({ column }) => column.id === id);
    if (!scanned) return undefined;
    const facts =
      scanned.index === ROW_ID
        ? unknownColumn('row id', BIGINT, origin.rows)
        : columnAt(table.estimates, scanned.index);
    return storedColumn(id, facts, origin);
  });
}

/** Rows with columns computed from the input's. Two readings of a shared plan must not keep its identities. */
function computed<Output extends { readonly column: Column }>(
  input: RowsEstimate,
  outputs: readonly Output[],
  exprOf: (output: Output) => Expr,
  keepsIdentity: boolean,
): RowsEstimate {
  return rowsEstimate(input.rows, (id) => {
    const output = outputs.find(({ column }) => column.id === id);
    const column = output && estimateExpr(exprOf(output), input);
    return column && !keepsIdentity ? { ...column, identity: id } : column;
  });
}

function opaqueRows(rows: number, columns: readonly Column[]): RowsEstimate {
  return rowsEstimate(rows, (id) => (columns.some((column) => column.id === id) ? opaqueColumn(id, rows) : undefined));
}

/** The input's columns, and new ones with `distinct` values each. */
function extended(input: RowsEstimate, rows: number, added: readonly Column[], distinct: number): RowsEstimate {
  return rowsEstimate(rows, (id) =>
    added.some((column) => column.id === id) ? opaqueColumn(id, distinct) : input.column(id),
  );
}
