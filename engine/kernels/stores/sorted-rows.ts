import type { Column } from '../../../planner/logical/expr.ts';
import type { SortKey } from '../../../planner/logical/plan.ts';
import type { Slice } from '../../../planner/physical/operators.ts';
import { decoded } from '../../values/shape.ts';
import { load } from '../../wasm/memory.ts';
import type { I32 } from '../../wasm/scalars.ts';
import type { Row } from '../expressions/row.ts';
import type { PipelineBuilder } from '../pipeline-builder.ts';
import type { Run } from '../run.ts';
import { countRows, sliceOf } from '../segments.ts';
import { ITEM_BYTES, ITEM_ENTRY, MergeSort } from './merge-sort.ts';
import { RowBuffer } from './row-buffer.ts';
import { SortKeys } from './sort-keys.ts';
import type { Collector, Feed, Tasks } from './store.ts';
import { addTopFilter, MAX_TOP_ROWS } from './top-filter.ts';

export interface SortSpec {
  readonly keys: readonly SortKey[];
  /** This many leading keys need only bring equal values together, so they may stay dictionary codes. */
  readonly groupingKeys?: number;
  /** They include the keys' columns. */
  readonly columns: readonly Column[];
  readonly slice: Slice;
}

/** Rows that are read in order. The rows stay where they were written, and only small items move. */
export class SortedRows extends RowBuffer {
  readonly keys: SortKeys;
  private readonly slice: Slice;
  private readonly mergeSort: MergeSort;

  constructor({ columns, keys, groupingKeys, slice }: SortSpec, feed: Feed) {
    const keyIds = new Set(keys.slice(groupingKeys).map(({ column }) => column.id));
    const shapes = columns.map((column) =>
      keyIds.has(column.id) ? decoded(feed.shapeOf(column)) : feed.shapeOf(column),
    );
    super(columns, shapes, { rowsBound: feed.rowsBound, ordered: keys.length === 0 });
    this.slice = slice;
    this.keys = new SortKeys(
      keys.map((key) => ({ ...key, field: this.fields[columns.findIndex(({ id }) => id === key.column.id)] })),
    );
    this.mergeSort = new MergeSort(this.keys, this.entryBytes);
  }

  override attach(pipeline: PipelineBuilder): Collector {
    const wanted = Math.max(1, this.slice.offset + this.slice.count);
    if (wanted <= MAX_TOP_ROWS && wanted < pipeline.rowsBound && pipeline.uses('top-n')) {
      addTopFilter(pipeline, this.keys, wanted);
    }
    return super.attach(pipeline);
  }

  override *finish(run: Run): Iterable<Tasks> {
    const rows = this.contents(run);
    rows.items = rows.arena.allocate(countRows(rows.segments) * ITEM_BYTES);
    yield this.mergeSort.tasks(rows.segments, rows.items, run.jobArena);
  }

  override open(pipeline: PipelineBuilder): void {
    this.openItems(pipeline);
  }

  /** The function that it returns gives the address of a row's item. */
  protected openItems(pipeline: PipelineBuilder): (row: Row) => I32 {
    const itemOf = pipeline.readSegments(
      (run) => {
        const { items, segments } = this.contents(run);
        return sliceOf([{ address: items, count: countRows(segments) }], ITEM_BYTES, this.slice);
      },
      ITEM_BYTES,
      Math.min(this.options.rowsBound, this.slice.count),
    );
    this.provide(pipeline, this.columns, (row) => row.once(this, () => row.f.let(load.i32(itemOf(row), ITEM_ENTRY))));
    return itemOf;
  }
}
