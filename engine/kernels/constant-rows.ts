import { type Range, rangeUnion, type Value } from '../../core/types/value.ts';
import type { Column } from '../../planner/logical/expr.ts';
import type { Scan, Values } from '../../planner/physical/operators.ts';
import type { Segment } from '../runtime/work.ts';
import { intDatum } from '../values/datum.ts';
import { writeValue } from '../values/host-value.ts';
import { RowLayout } from '../values/row-layout.ts';
import { nullShape, type Shape } from '../values/shape.ts';
import type { PipelineBuilder } from './pipeline-builder.ts';
import { MAX_ROWS } from './pipeline-builder.ts';
import type { Late, Run } from './run.ts';
import { provideField } from './stores/store.ts';

/** Makes VALUES a pipeline's source. The coordinator writes the rows itself. */
export function readConstantRows(pipeline: PipelineBuilder, { columns, tuples }: Values): void {
  const layout = new RowLayout();
  const columnAt = (index: number): Value[] => tuples.map((tuple) => tuple[index]);
  const fields = columns.map((column, index) => layout.add(shapeOfValues(column, columnAt(index))));
  const write = ({ heap, jobArena }: Run): Segment[] => {
    const address = jobArena.allocate(tuples.length * layout.size);
    for (const [row, tuple] of tuples.entries()) {
      for (const [index, { format }] of fields.entries()) {
        writeValue(heap, format, address + row * layout.size, tuple[index], (bytes) => jobArena.allocate(bytes));
      }
    }
    return [{ address, count: tuples.length }];
  };
  const entryOf = pipeline.readSegments(write, layout.size, tuples.length);
  for (const [index, column] of columns.entries()) provideField(pipeline.columns, column, fields[index], entryOf);
}

/** Makes one row the source, with the number of a table's rows. */
export function readRowCount(pipeline: PipelineBuilder, { table }: Scan, column: Column): void {
  pipeline.readSegments(() => [{ address: 0, count: 1 }], 1, 1);
  const count: Late<bigint> = (run) => BigInt(run.table(table).rowCount);
  pipeline.columns.provide(column, {
    shape: { type: column.type, nullable: false, range: { min: 0n, max: BigInt(MAX_ROWS) } },
    read: ({ k }) => ({ datum: intDatum(k.i64(count)) }),
  });
}

function shapeOfValues({ type }: Column, values: readonly Value[]): Shape {
  const points = values.flatMap((value): Range[] => (typeof value === 'bigint' ? [{ min: value, max: value }] : []));
  const range = points.length > 0 ? points.reduce(rangeUnion) : nullShape(type).range;
  return { type, range, nullable: values.includes(null) };
}
