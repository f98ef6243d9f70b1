import type { Column } from '../../../planner/logical/expr.ts';
import type { SortKey } from '../../../planner/logical/plan.ts';
import type { Slice } from '../../../planner/physical/operators.ts';
import { load } from '../../../wasm/memory.ts';
import type { I32 } from '../../../wasm/scalars.ts';
import type { Segment } from '../../runtime/work.ts';
import { decoded } from '../../values/shape.ts';
import type { Row } from '../expressions/row.ts';
import type { PipelineBuilder } from '../pipeline-builder.ts';
import type { Run } from '../run.ts';
import { countRows, sliceOf } from '../segments.ts';
import { RowBuffer } from '../stores/row-buffer.ts';
import type { Collector, Feed, Tasks } from '../stores/store.ts';
import { gatherEntries } from './gather.ts';
import { ItemSort } from './item-sort.ts';
import { RankedText } from './ranked-text.ts';
import { ITEM_BYTES, ITEM_ENTRY, SortKeys } from './sort-keys.ts';
import { addTopFilter, MAX_TOP_ROWS } from './top-filter.ts';

export interface SortSpec {
  readonly keys: readonly SortKey[];
  /** This many leading keys need only bring equal values together, so they may stay dictionary codes. */
  readonly groupingKeys?: number;
  /** They include the keys' columns. */
  readonly columns: readonly Column[];
  readonly slice: Slice;
}

/** Rows that are read in order. The rows stay put, and small items that point to them are sorted. */
export class SortedRows extends RowBuffer {
  readonly keys: SortKeys;
  private readonly slice: Slice;
  private readonly ranked: readonly RankedText[];
  private readonly itemSort: ItemSort;

  constructor({ columns, keys, groupingKeys = 0, slice }: SortSpec, feed: Feed) {
    const ordering = keys.slice(groupingKeys).map(({ column }) => column);
    const ranked = ordering.flatMap((column) => RankedText.of(column, feed.shapeOf(column)) ?? []);
    const rankOf = (column: Column): RankedText | undefined => ranked.find(({ text }) => text.id === column.id);
    const comparesText = (column: Column): boolean => ordering.some(({ id }) => id === column.id) && !rankOf(column);
    const shapes = columns.map((column) =>
      comparesText(column) ? decoded(feed.shapeOf(column)) : feed.shapeOf(column),
    );
    super([...columns, ...ranked.map(({ column }) => column)], [...shapes, ...ranked.map(({ shape }) => shape)], {
      rowsBound: feed.rowsBound,
      ordered: keys.length === 0,
    });
    this.slice = slice;
    this.ranked = ranked;
    this.keys = new SortKeys(
      keys.map((key) => {
        const { column } = rankOf(key.column) ?? key;
        return { ...key, column, field: this.fields[this.columns.findIndex(({ id }) => id === column.id)] };
      }),
    );
    this.itemSort = new ItemSort(this.keys, this.entryBytes);
  }

  override attach(pipeline: PipelineBuilder): Collector {
    for (const rank of this.ranked) rank.provide(pipeline.columns);
    if (pipeline.uses('top-n')) this.dropUnwanted(pipeline);
    return super.attach(pipeline);
  }

  override *finish(run: Run): Iterable<Tasks> {
    const rows = this.contents(run);
    rows.items = rows.arena.allocate(countRows(rows.segments) * ITEM_BYTES);
    yield* this.itemSort.jobs(rows.segments, rows.items, run);
    if (this.keys.keys.length > 0) yield* gatherEntries(this.wantedItems(run), this.entryBytes, rows.arena);
  }

  override open(pipeline: PipelineBuilder): void {
    this.openItems(pipeline);
  }

  protected dropUnwanted(pipeline: PipelineBuilder): void {
    const wanted = Math.max(1, this.slice.offset + this.slice.count);
    if (wanted <= MAX_TOP_ROWS && wanted < pipeline.rowsBound) addTopFilter(pipeline, this.keys, wanted);
  }

  /** The function that it returns gives the address of a row's item. */
  protected openItems(pipeline: PipelineBuilder): (row: Row) => I32 {
    const itemOf = pipeline.readSegments(
      (run) => this.wantedItems(run),
      ITEM_BYTES,
      Math.min(this.options.rowsBound, this.slice.count),
    );
    this.provide(pipeline, this.columns, (row) => row.once(this, () => row.f.let(load.i32(itemOf(row), ITEM_ENTRY))));
    return itemOf;
  }

  private wantedItems(run: Run): Segment[] {
    const { items, segments } = this.contents(run);
    return sliceOf([{ address: items, count: countRows(segments) }], ITEM_BYTES, this.slice);
  }
}
