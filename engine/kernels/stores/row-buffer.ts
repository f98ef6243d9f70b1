import type { Column } from '../../../planner/logical/expr.ts';
import type { Slice, Values } from '../../../planner/physical/operators.ts';
import { type Range, rangeUnion, type Value } from '../../../planner/types/value.ts';
import type { Segment } from '../../execution/work.ts';
import type { Arena } from '../../runtime/arena.ts';
import { writeValue } from '../../values/host-value.ts';
import { type Field, RowLayout } from '../../values/row-layout.ts';
import { nullShape, type Shape } from '../../values/shape.ts';
import { type I32, i32 } from '../../wasm/scalars.ts';
import type { Row } from '../expressions/row.ts';
import { countRows, type PipelineBuilder } from '../pipeline-builder.ts';
import { type Collector, provideField, type Store, segmentsIn, storeValues, type Tasks } from './store.ts';

/** Rows kept as they come, in their order: for a shared plan, a limit or a recursion, and under a sort. */
export class RowBuffer implements Store {
  readonly segments: Segment[] = [];
  readonly fields: readonly Field[];
  readonly entryBytes: number;

  constructor(
    readonly arena: Arena,
    readonly columns: readonly Column[],
    shapes: readonly Shape[],
    private readonly options: { readonly ordered: boolean; readonly slice?: Slice },
  ) {
    const layout = new RowLayout();
    this.fields = shapes.map((shape) => layout.add(shape));
    this.entryBytes = layout.size;
  }

  /** Constant rows, which need no kernel to write them. */
  static ofValues(arena: Arena, { columns, tuples }: Values): RowBuffer {
    const shapes = columns.map((column, index) =>
      shapeOfValues(
        column,
        tuples.map((tuple) => tuple[index]),
      ),
    );
    const buffer = new RowBuffer(arena, columns, shapes, { ordered: true });
    const address = arena.allocate(tuples.length * buffer.entryBytes);
    for (const [row, tuple] of tuples.entries()) {
      for (const [index, { format }] of buffer.fields.entries()) {
        writeValue(arena.heap, format, address + row * buffer.entryBytes, tuple[index], (bytes) =>
          arena.allocate(bytes),
        );
      }
    }
    buffer.segments.push({ address, count: tuples.length });
    return buffer;
  }

  get count(): number {
    return countRows(this.segments);
  }

  attach(pipeline: PipelineBuilder): Collector {
    const { arena, entryBytes } = this;
    const { ordered, slice } = this.options;
    const region = pipeline.program.region({ kind: 'entries', arenaId: arena.id, entryBytes, partitions: 1, ordered });
    const values = this.columns.map((expr, index) => ({ expr, field: this.fields[index] }));
    pipeline.addVisit('append', (row) => storeValues(row, arena, row.k.take(region, i32(entryBytes)), values));
    if (slice && Number.isFinite(slice.count)) pipeline.enough = slice.offset + slice.count;
    return (outputs) => {
      for (const { address, count } of segmentsIn(outputs, region).sort((a, b) => a.morsel - b.morsel)) {
        this.segments.push({ address, count });
      }
    };
  }

  finish(): Iterable<Tasks> {
    return [];
  }

  open(pipeline: PipelineBuilder): void {
    const { slice } = this.options;
    this.openPart(pipeline, slice ? sliceOf(this.segments, this.entryBytes, slice) : this.segments, this.columns);
  }

  /** Reads some of the rows, perhaps as other columns. */
  openPart(pipeline: PipelineBuilder, segments: readonly Segment[], columns: readonly Column[]): void {
    this.provide(pipeline, pipeline.readSegments([...segments], this.entryBytes), columns);
  }

  provide(pipeline: PipelineBuilder, entryOf: (row: Row) => I32, columns: readonly Column[] = this.columns): void {
    for (const [index, column] of columns.entries())
      provideField(pipeline.columns, column, this.fields[index], entryOf);
  }
}

export function sliceOf(segments: readonly Segment[], stride: number, { offset, count }: Slice): Segment[] {
  let passed = 0;
  return segments.flatMap((segment) => {
    const first = Math.max(0, offset - passed);
    const end = Math.min(segment.count, offset + count - passed);
    passed += segment.count;
    return first < end ? [{ address: segment.address + first * stride, count: end - first }] : [];
  });
}

function shapeOfValues({ type }: Column, values: readonly Value[]): Shape {
  const points = values.flatMap((value): Range[] => (typeof value === 'bigint' ? [{ min: value, max: value }] : []));
  const range = points.length > 0 ? points.reduce(rangeUnion) : nullShape(type).range;
  return { type, range, nullable: values.includes(null) };
}
