import { columnAt } from '../../core/shreds.ts';
import { isBytes } from '../../core/types/sql-type.ts';
import type { Value } from '../../core/types/value.ts';
import { ROW_ID } from '../../planner/catalog.ts';
import type { Column, Expr } from '../../planner/logical/expr.ts';
import type { AggregateCall, WindowCall } from '../../planner/logical/plan.ts';
import type { Outlet, Pipeline, Sink, Source, Step } from '../../planner/physical/fragments.ts';
import type { Values } from '../../planner/physical/operators.ts';
import type { ScannedTable } from '../../planner/scanned-table.ts';
import type { TableVersion } from '../../storage/table-version.ts';
import { PAIRS_PER_CALL } from '../kernels/steps/probe.ts';
import { MAX_VECTOR_ROWS } from '../runtime/heap.ts';
import { ANY_LENGTH } from './call-costs.ts';
import { bytesOfConstant, ExpressionCosts, STEPS_PER_COPIED_BYTE } from './expression-costs.ts';

/** The most steps for which work may keep a thread that other queries need. Real inputs take far fewer than the worst. */
export const MAX_SHARED_STEPS = 25_000_000;

const STEPS_PER_COLLECTED_ROW = 100;
/** How often sorting or indexing may read a row's key. */
const READS_PER_KEY = 16;
/** These give one of their arguments. Any other aggregate that gives a string joins all of them. */
const PICKS_A_VALUE = /^(?:min|max|mode|percentile_disc|median|quantile_disc|arg_m..|lag|lead|\w+_value)$/;
/** These put their rows in order without an ORDER BY. */
const ORDERS_ITSELF = /^(?:median|quantile_\w+)$/;

/**
 * Tells which of a query's jobs are *unbounded*: those that exact facts do not prove to come to a pause soon. A thread
 * can pause only between vectors, so this bounds the steps of one vector, from the longest value of each column and the
 * worst case of each function. Jobs must be put to it in the order in which they run.
 */
export class JobCosts {
  private readonly exprs: ExpressionCosts;
  /** By the sink's id. */
  private readonly rowsTaken = new Map<number, number>();
  private readonly recursions = new Map<number, readonly Column[]>();
  /** The last pipeline, if it made no value longer than those before it. */
  private settled: Pipeline | undefined = undefined;

  constructor(
    values: readonly Value[],
    private readonly rowsOf: (table: ScannedTable) => TableVersion,
  ) {
    this.exprs = new ExpressionCosts(values);
  }

  isUnboundedPipeline(pipeline: Pipeline, outlets: readonly Outlet[], sourceRows: number): boolean {
    const { source, steps, feedsSinks } = pipeline;
    const { widenings } = this.exprs;
    const finishingSteps = this.addSource(source, sourceRows);
    let rows = Math.min(sourceRows, MAX_VECTOR_ROWS);
    for (const step of steps) rows = this.addStep(step, rows);
    for (const outlet of feedsSinks ? outlets : []) {
      for (const step of outlet.steps) this.addStep(step, rows);
      this.addSink(outlet.sink);
    }
    this.settled = this.exprs.widenings === widenings ? pipeline : undefined;
    return rows * this.exprs.takeSteps() + finishingSteps > MAX_SHARED_STEPS;
  }

  /** Whether a round of a recursion that has just run is bounded however often it runs again. */
  staysBounded(pipeline: Pipeline, outlets: readonly Outlet[], sourceRows: number): boolean {
    return this.settled === pipeline && !this.isUnboundedPipeline(pipeline, outlets, sourceRows);
  }

  /** Whether it is unbounded to sort or index what a sink has taken in. */
  isUnboundedFinish(sink: Sink): boolean {
    this.addAll(keysOf(sink));
    return Math.min(this.rowsIn(sink), MAX_VECTOR_ROWS) * READS_PER_KEY * this.exprs.takeSteps() > MAX_SHARED_STEPS;
  }

  countRows(outlets: readonly Outlet[], rows: number): void {
    for (const { sink } of outlets) this.rowsTaken.set(sink.id, this.rowsIn(sink) + rows);
  }

  private rowsIn({ id }: Sink): number {
    return this.rowsTaken.get(id) ?? 0;
  }

  private addAll(exprs: readonly Expr[]): void {
    for (const expr of exprs) this.exprs.add(expr);
  }

  /** Gives the steps that the source may take for a vector, beyond those that are counted by the row. */
  private addSource(source: Source, sourceRows: number): number {
    const { exprs } = this;
    switch (source.kind) {
      case 'scan':
        if (source.rowCount) exprs.define(source.rowCount, 0);
        for (const { column, index } of source.columns)
          exprs.define(column, index === ROW_ID ? 0 : columnAt(this.rowsOf(source.table), index).longestBytes);
        return 0;
      case 'values':
        for (const [index, column] of source.columns.entries()) exprs.define(column, longestIn(source, index));
        return 0;
      case 'workingTable': {
        const filled = this.recursions.get(source.recursionId);
        for (const [index, column] of source.columns.entries()) {
          exprs.define(column, filled ? exprs.add(filled[index]) : ANY_LENGTH);
        }
        return 0;
      }
      case 'aggregate':
        return this.addCalls(source.calls, this.rowsIn(source));
      case 'window':
        // Each row has a frame of its own.
        return this.addCalls(source.calls, this.rowsIn(source)) * Math.min(sourceRows, MAX_VECTOR_ROWS);
      default:
        return 0;
    }
  }

  /** Gives the steps of finishing the calls that keep their rows one by one, since all may be in one group. */
  private addCalls(calls: readonly (AggregateCall | WindowCall)[], rows: number): number {
    let steps = 0;
    for (const call of calls) {
      const rowBytes = call.args.reduce((sum, arg) => sum + this.exprs.add(arg), 0);
      const joins = isBytes(call.column.type) && !PICKS_A_VALUE.test(call.name);
      const joinedBytes = (rows + 1) * (rowBytes + ', '.length);
      this.exprs.define(call.column, joins ? joinedBytes : rowBytes);
      const orderBy = 'orderBy' in call ? call.orderBy : [];
      const ordersItself = ORDERS_ITSELF.test(call.name);
      if (!joins && !ordersItself && orderBy.length === 0) continue;
      const keyBytes = ordersItself ? rowBytes : orderBy.reduce((sum, { column }) => sum + this.exprs.add(column), 0);
      // A window orders each row's frame anew.
      const readings = ordersItself && 'frame' in call ? rows : 1;
      steps +=
        readings * rows * (STEPS_PER_COLLECTED_ROW + (rowBytes + READS_PER_KEY * keyBytes) * STEPS_PER_COPIED_BYTE);
    }
    return steps;
  }

  /** Gives the most rows that one trip through the stages works on, given the most before this step. */
  private addStep(step: Step, rows: number): number {
    switch (step.kind) {
      case 'filter':
        this.addAll(step.predicates);
        return rows;
      case 'project':
        for (const { column, expr } of step.assignments) this.exprs.define(column, this.exprs.add(expr));
        return rows;
      case 'series': {
        this.exprs.add(step.count);
        const count = Number(this.exprs.constantIn(step.count) ?? MAX_VECTOR_ROWS);
        return Math.max(rows, Math.min(rows * count, MAX_VECTOR_ROWS));
      }
      case 'share':
        this.addAll(step.keys);
        return rows;
      case 'hashJoin': {
        for (const { large } of step.keys) this.exprs.add(large);
        this.addAll(step.residual);
        const pairs = step.unique ? rows : rows * this.rowsIn(step);
        return Math.max(rows, Math.min(pairs, step.residual.length > 0 ? PAIRS_PER_CALL : MAX_VECTOR_ROWS));
      }
      case 'joinFilter':
        return rows;
    }
  }

  private addSink(sink: Sink): void {
    this.addAll(keysOf(sink));
    if (sink.kind === 'recursion') this.recursions.set(sink.id, sink.columns);
    if ('columns' in sink) this.addAll(sink.columns);
    if (sink.kind === 'hashJoin') this.addAll(sink.smallColumns);
    if (!('calls' in sink)) return;
    for (const { args, filter } of sink.calls) this.addAll(filter ? [...args, filter] : args);
  }
}

function keysOf(sink: Sink): readonly Expr[] {
  switch (sink.kind) {
    case 'hashJoin':
      return [...sink.keys, sink.range?.start, sink.range?.end].flatMap((key) => key?.small ?? []);
    case 'aggregate':
      return sink.keys;
    case 'sort':
      return sink.keys.map(({ column }) => column);
    case 'window':
      return [...sink.partitionBy, ...sink.orderBy.map(({ column }) => column)];
    default:
      return [];
  }
}

function longestIn({ columns, tuples }: Values, index: number): number {
  if (!isBytes(columns[index].type)) return 0;
  return tuples.reduce((most, tuple) => Math.max(most, bytesOfConstant(tuple[index])), 0);
}
