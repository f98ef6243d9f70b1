import type { Column, Expr } from '../../../planner/logical/expr.ts';
import type { Phase, ThreadOutput, WrittenSegment } from '../../execution/work.ts';
import type { Arena } from '../../runtime/arena.ts';
import { type Field, loadField, storeField } from '../../values/row-layout.ts';
import { type Shape, unifyShapes, widestShape } from '../../values/shape.ts';
import type { I32 } from '../../wasm/scalars.ts';
import type { Columns } from '../expressions/columns.ts';
import { evaluateAs } from '../expressions/evaluate.ts';
import type { Row } from '../expressions/row.ts';
import type { PipelineBuilder } from '../pipeline-builder.ts';
import type { Program, Region } from '../program.ts';

/** Takes in what the threads of one job wrote. */
export type Collector = (outputs: readonly ThreadOutput[]) => void;

/** A job that is not a pipeline. */
export interface Tasks {
  readonly label: string;
  readonly program: Program;
  readonly phases: readonly Phase[];
  /** A measure of the work, which decides where it runs. */
  readonly rows: number;
}

/** The coordinator's side of a sink: it generates the code that fills it, and the code that reads it afterwards. */
export interface Store {
  /** Holds all that the store keeps. */
  readonly arena: Arena;
  /** Ends a pipeline here. */
  attach(pipeline: PipelineBuilder): Collector;
  /** The jobs that make it ready to read, once every pipeline has run. Each has ended when the next is asked for. */
  finish(): Iterable<Tasks>;
  /** Starts a pipeline from here. */
  open(pipeline: PipelineBuilder): void;
}

/** The shape that admits an expression's values in every pipeline that feeds a store. */
export function shapeAcross(inputs: readonly PipelineBuilder[], expr: Expr): Shape {
  if (inputs[0].context.hasLaterSiblings) return widestShape(expr.type);
  return unifyShapes(inputs.map(({ columns }) => columns.shapeOf(expr)));
}

export interface StoredValue {
  readonly expr: Expr;
  readonly field: Field;
}

/** Computes values, and writes them to an entry with their strings kept in the arena. */
export function storeValues(row: Row, arena: Arena, entry: I32, values: readonly StoredValue[]): void {
  for (const { expr, field } of values) {
    const cell = evaluateAs(row, expr, field.shape);
    storeField(row.f, field, entry, { datum: row.k.keep(arena, cell.datum), isNull: cell.isNull });
  }
}

export function provideField(columns: Columns, column: Column, field: Field, entryOf: (row: Row) => I32): void {
  columns.provide(column, { shape: field.shape, read: (row) => loadField(row.f, field, entryOf(row)) });
}

export function segmentsIn(outputs: readonly ThreadOutput[], region: Region): WrittenSegment[] {
  return outputs.flatMap(({ segments }) => segments[region.id]);
}
