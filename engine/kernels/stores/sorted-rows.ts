import type { Column } from '../../../planner/logical/expr.ts';
import type { SortKey } from '../../../planner/logical/plan.ts';
import type { Slice } from '../../../planner/physical/operators.ts';
import type { Arena } from '../../runtime/arena.ts';
import { decoded } from '../../values/shape.ts';
import { load } from '../../wasm/memory.ts';
import type { I32 } from '../../wasm/scalars.ts';
import type { Row } from '../expressions/row.ts';
import type { PipelineBuilder } from '../pipeline-builder.ts';
import { Program } from '../program.ts';
import { ITEM_BYTES, ITEM_ENTRY, planMergeSort } from './merge-sort.ts';
import { RowBuffer, sliceOf } from './row-buffer.ts';
import { SortKeys } from './sort-keys.ts';
import { type Collector, type Store, shapeAcross, type Tasks } from './store.ts';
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
export class SortedRows implements Store {
  readonly rows: RowBuffer;
  readonly keys: SortKeys;
  /** The address of the sorted items, once it is finished. */
  items = 0;

  constructor(
    readonly arena: Arena,
    private readonly sort: SortSpec,
    inputs: readonly PipelineBuilder[],
  ) {
    const { columns, keys } = sort;
    const keyIds = new Set(keys.slice(sort.groupingKeys).map(({ column }) => column.id));
    const shapes = columns.map((column) => {
      const shape = shapeAcross(inputs, column);
      return keyIds.has(column.id) ? decoded(shape) : shape;
    });
    this.rows = new RowBuffer(arena, columns, shapes, { ordered: keys.length === 0 });
    this.keys = new SortKeys(
      keys.map((key) => ({ ...key, field: this.rows.fields[columns.findIndex(({ id }) => id === key.column.id)] })),
    );
  }

  attach(pipeline: PipelineBuilder): Collector {
    const { offset, count } = this.sort.slice;
    const wanted = Math.max(1, offset + count);
    if (wanted <= MAX_TOP_ROWS && wanted < pipeline.rowsBound && pipeline.uses('top-n')) {
      addTopFilter(pipeline, this.keys, wanted);
    }
    return this.rows.attach(pipeline);
  }

  *finish(): Iterable<Tasks> {
    const program = new Program(this.arena.heap);
    const { phases, items } = planMergeSort(program, this.arena, this.keys, this.rows);
    this.items = items;
    yield { label: 'sort', program, phases, rows: 4 * this.rows.count };
  }

  open(pipeline: PipelineBuilder): void {
    this.openItems(pipeline);
  }

  /** The function that it returns gives the address of a row's item. */
  openItems(pipeline: PipelineBuilder): (row: Row) => I32 {
    const items = sliceOf([{ address: this.items, count: this.rows.count }], ITEM_BYTES, this.sort.slice);
    const itemOf = pipeline.readSegments(items, ITEM_BYTES);
    this.rows.provide(pipeline, (row) => row.once(this, () => row.f.let(load.i32(itemOf(row), ITEM_ENTRY))));
    return itemOf;
  }
}
