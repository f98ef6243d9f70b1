import type { Column } from '../../../planner/logical/expr.ts';
import type { Slice } from '../../../planner/physical/operators.ts';
import { type I32, i32 } from '../../../wasm/scalars.ts';
import type { Arena } from '../../runtime/arena.ts';
import type { Segment } from '../../runtime/work.ts';
import { type Field, RowLayout } from '../../values/row-layout.ts';
import type { Shape } from '../../values/shape.ts';
import type { Row } from '../expressions/row.ts';
import type { PipelineBuilder } from '../pipeline-builder.ts';
import type { Late } from '../run.ts';
import { sliceOf } from '../segments.ts';
import { type Collector, type Contents, provideField, Store, segmentsIn, storeValues } from './store.ts';

export interface Rows extends Contents {
  readonly segments: Segment[];
  /** For a sort, the address of the sorted items. */
  items: number;
  /** For a recursion, the segments of the last round: from the first up to the second. */
  lastRound: readonly [number, number];
}

interface Options {
  readonly rowsBound: number;
  readonly ordered: boolean;
  readonly slice?: Slice;
}

/** Rows kept as they come, in their order: for a shared plan, a limit or a recursion, and under a sort. */
export class RowBuffer extends Store<Rows> {
  readonly fields: readonly Field[];
  readonly entryBytes: number;

  constructor(
    readonly columns: readonly Column[],
    shapes: readonly Shape[],
    readonly options: Options,
  ) {
    super();
    const layout = new RowLayout();
    this.fields = shapes.map((shape) => layout.add(shape));
    this.entryBytes = layout.size;
  }

  empty(arena: Arena): Rows {
    return { arena, segments: [], items: 0, lastRound: [0, 0] };
  }

  attach(pipeline: PipelineBuilder): Collector {
    const { arena, entryBytes } = this;
    const { ordered, slice } = this.options;
    const region = pipeline.program.region({ kind: 'entries', arena, entryBytes, partitions: 1, ordered });
    const values = this.columns.map((expr, index) => ({ expr, field: this.fields[index] }));
    pipeline.addVisit('append', (row) => storeValues(row, arena, row.k.take(region, i32(entryBytes)), values));
    if (slice && Number.isFinite(slice.count)) pipeline.enough = slice.offset + slice.count;
    return (run, outputs) => {
      const { segments } = this.contents(run);
      for (const segment of segmentsIn(outputs, region).sort((a, b) => a.morsel - b.morsel)) segments.push(segment);
    };
  }

  open(pipeline: PipelineBuilder): void {
    const { slice } = this.options;
    this.openPart(pipeline, this.columns, (run) => {
      const { segments } = this.contents(run);
      return slice ? sliceOf(segments, this.entryBytes, slice) : segments;
    });
  }

  /** Reads some of the rows, perhaps as other columns. */
  protected openPart(pipeline: PipelineBuilder, columns: readonly Column[], segments: Late<readonly Segment[]>): void {
    const rowsBound = Math.min(this.options.rowsBound, this.options.slice?.count ?? Number.POSITIVE_INFINITY);
    this.provide(pipeline, columns, pipeline.readSegments(segments, this.entryBytes, rowsBound));
  }

  protected provide(pipeline: PipelineBuilder, columns: readonly Column[], entryOf: (row: Row) => I32): void {
    for (const [index, column] of columns.entries())
      provideField(pipeline.columns, column, this.fields[index], entryOf);
  }
}
