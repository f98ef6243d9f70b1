import { type Range, rangeUnion, type Value } from '../../core/types/value.ts';
import type { Column } from '../../planner/logical/expr.ts';
import type { Values } from '../../planner/physical/operators.ts';
import type { Segment } from '../runtime/work.ts';
import { writeValue } from '../values/host-value.ts';
import { RowLayout } from '../values/row-layout.ts';
import { nullShape, type Shape } from '../values/shape.ts';
import type { PipelineBuilder } from './pipeline-builder.ts';
import type { Run } from './run.ts';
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

function shapeOfValues({ type }: Column, values: readonly Value[]): Shape {
  const points = values.flatMap((value): Range[] => (typeof value === 'bigint' ? [{ min: value, max: value }] : []));
  const range = points.length > 0 ? points.reduce(rangeUnion) : nullShape(type).range;
  return { type, range, nullable: values.includes(null) };
}
