import type { Column, Expr } from '../../../planner/logical/expr.ts';
import type { FastPath } from '../../../planner/physical/fast-paths.ts';
import type { I32 } from '../../../wasm/scalars.ts';
import type { Arena } from '../../runtime/arena.ts';
import type { Phase, ThreadOutput, WrittenSegment } from '../../runtime/work.ts';
import { type Field, loadField, storeField } from '../../values/row-layout.ts';
import type { Shape } from '../../values/shape.ts';
import type { Columns } from '../expressions/columns.ts';
import { evaluateAs } from '../expressions/evaluate.ts';
import type { Row } from '../expressions/row.ts';
import type { PipelineBuilder } from '../pipeline-builder.ts';
import type { Program, Region } from '../program.ts';
import type { Late, Run } from '../run.ts';

/** Takes in what the threads of one job wrote. */
export type Collector = (run: Run, outputs: readonly ThreadOutput[]) => void;

/** A job that is not a pipeline. */
export interface Tasks {
  readonly label: string;
  readonly program: Program;
  readonly phases: readonly Phase[];
  /** A measure of the work, which decides where it runs. */
  readonly rows: number;
  /** One thread must run all of it. */
  readonly alone?: boolean;
}

/** What a store holds in one run. */
export interface Contents {
  readonly arena: Arena;
}

/** What is known of the rows that will come to a store, from all the pipelines that feed it. */
export interface Feed {
  /** Exact: no more rows than this come. */
  readonly rowsBound: number;
  /** How many jobs will bring them. */
  readonly jobs: number;
  shapeOf(expr: Expr): Shape;
  /** Exact when true: they come from one scan, in the order of this column. */
  isSortedBy(column: Column): boolean;
  /** A rough estimate of the share of rows that join filters let through, which the planner's estimates leave out. */
  filterShare(): number;
  uses(path: FastPath): boolean;
}

/** How a sink lays out its rows: it generates the code that writes them, and the code that reads them afterwards. */
export abstract class Store<Own extends Contents = Contents> {
  readonly contents: Late<Own> = (run) => run.contentsOf(this);
  readonly arena: Late<Arena> = (run) => run.contentsOf(this).arena;

  abstract empty(arena: Arena): Own;

  /** Ends a pipeline here. */
  abstract attach(pipeline: PipelineBuilder): Collector;

  /** The jobs that make it ready to read, once every pipeline has run. Each has ended when the next is asked for. */
  finish(_run: Run): Iterable<Tasks> {
    return [];
  }

  /** Starts a pipeline from here. */
  abstract open(pipeline: PipelineBuilder): void;
}

export interface StoredValue {
  readonly expr: Expr;
  readonly field: Field;
}

/** Computes values, and writes them to an entry with their strings kept in the arena. */
export function storeValues(row: Row, arena: Late<Arena>, entry: I32, values: readonly StoredValue[]): void {
  for (const { expr, field } of values) {
    const cell = evaluateAs(row, expr, field.shape);
    storeField(row.f, field, entry, { datum: row.k.keep(arena, cell.datum), isNull: cell.isNull });
  }
}

export function provideField(columns: Columns, column: Column, field: Field, entryOf: (row: Row) => I32): void {
  columns.provide(column, { shape: field.shape, read: (row) => loadField(row.f, field, entryOf(row)) });
}

export function segmentsIn(outputs: readonly ThreadOutput[], region: Region): WrittenSegment[] {
  const all: WrittenSegment[] = [];
  for (const { segments } of outputs) for (const segment of segments[region.id]) all.push(segment);
  return all;
}
