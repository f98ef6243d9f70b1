import type { Expr } from '../../../planner/logical/expr.ts';
import { MAX_BATCH_ROWS } from '../../../storage/table-version.ts';
import { load } from '../../../wasm/memory.ts';
import { type I32, i32 } from '../../../wasm/scalars.ts';
import { CURSOR, type ResultColumnSpec } from '../../runtime/work.ts';
import { scaleBytesOf, storeDatum, storedWidth } from '../../values/row-layout.ts';
import { decoded, type Shape, storedForm } from '../../values/shape.ts';
import { evaluateAs } from '../expressions/evaluate.ts';
import type { Row } from '../expressions/row.ts';
import type { PipelineBuilder } from '../pipeline-builder.ts';
import type { Late } from '../run.ts';

/** A dictionary goes with every batch of the result, so only a small one is worth it, unless a table takes the rows. */
const MAX_DICTIONARY_BYTES = 8192;
const LEAST_BATCHES = 4;
const MAX_BATCHED_COLUMNS = 32;
const SPARE_BYTES_PER_THREAD = 256 * 2 ** 20;

interface ColumnWriter {
  readonly spec: Late<ResultColumnSpec>;
  write(row: Row, place: I32): void;
}

/** Ends a pipeline by writing its rows as columns, in the layouts of `Vector`. */
export function addResultWriter(pipeline: PipelineBuilder, outputs: readonly Expr[]): void {
  const capacity = capacityOf(pipeline, outputs);
  const writers = outputs.map((output) => columnWriter(pipeline, output, capacity));
  const filledSlot = pipeline.program.slot(4);
  pipeline.addStage('result', (k, count) => {
    const filled = k.initial(filledSlot);
    pipeline.forEachRow(k, count, (row, index) => {
      const place = k.f.let(filled.add(index));
      for (const { write } of writers) write(row, place);
    });
    k.f.store(k.addressOf(filledSlot), filled.add(count));
    return count;
  });
  pipeline.result = (run) => ({
    filledSlot,
    capacity,
    isStored: run.storesRows,
    columns: writers.map(({ spec }) => spec(run)),
  });
}

/** A table is written faster in batches that it can store as they come, if there is memory to spare for them. */
function capacityOf(pipeline: PipelineBuilder, outputs: readonly Expr[]): number {
  const { vectorRows, rowsBound } = pipeline;
  if (rowsBound < LEAST_BATCHES * MAX_BATCH_ROWS || outputs.length > MAX_BATCHED_COLUMNS) return vectorRows;
  const isBatched = pipeline.decide(
    ({ storesRows, threads, heap }) => storesRows && heap.budget.available >= threads * SPARE_BYTES_PER_THREAD,
  );
  return isBatched ? MAX_BATCH_ROWS : vectorRows;
}

function columnWriter(pipeline: PipelineBuilder, output: Expr, capacity: number): ColumnWriter {
  const shape = outputShape(pipeline, output);
  const { dictionary } = shape;
  const text = storedForm(shape) === 'bytes' ? pipeline.program.region({ kind: 'contiguous' }) : undefined;
  const width = text ? 4 : storedWidth(shape);
  const stride = width + scaleBytesOf(storedForm(shape));
  const values = pipeline.program.buffer(stride * capacity);
  const nulls = shape.nullable ? pipeline.program.buffer(capacity) : undefined;
  return {
    spec: (run) => ({
      type: output.type,
      width,
      values,
      nulls,
      textSlot: text?.slot,
      dictionary: dictionary && { address: run.addressOf(dictionary), size: run.entriesOf(dictionary).size },
    }),
    write: (row, place) => {
      const { f, k } = row;
      const { datum, isNull } = evaluateAs(row, output, shape);
      const address = k.frame.add(place.mul(stride));
      if (nulls !== undefined) f.storeNarrow(1, k.frame.add(place), isNull ?? i32(0), nulls);
      if (!text || datum.form !== 'bytes') return storeDatum(f, datum, width, address, values);
      k.copyInto(text, {
        address: datum.address,
        length: isNull ? f.let(isNull.select(i32(0), datum.length)) : datum.length,
      });
      const cursor = k.addressOf(text.slot);
      f.store(address, load.i32(cursor, CURSOR.top).sub(load.i32(cursor, CURSOR.start)), values + 4);
    },
  };
}

function outputShape(pipeline: PipelineBuilder, output: Expr): Shape {
  const shape = pipeline.columns.shapeOf(output);
  if (shape.alignment) return { type: shape.type, nullable: shape.nullable };
  const { dictionary } = shape;
  if (!dictionary) return shape;
  const isLarge = pipeline.decide(
    (run) =>
      !run.storesRows && 4 * dictionary.capacity + run.entriesOf(dictionary).values.length > MAX_DICTIONARY_BYTES,
  );
  return isLarge ? decoded(shape) : shape;
}
