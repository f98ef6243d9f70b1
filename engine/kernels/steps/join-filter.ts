import { rangeContains } from '../../../core/types/value.ts';
import type { Expr } from '../../../planner/logical/expr.ts';
import type { JoinFilter } from '../../../planner/physical/join-filters.ts';
import type { StoredColumn } from '../../../storage/table-version.ts';
import { type I32, i32 } from '../../../wasm/scalars.ts';
import type { Row } from '../expressions/row.ts';
import type { Kernel } from '../kernel.ts';
import type { PipelineBuilder } from '../pipeline-builder.ts';
import type { HashMap } from '../stores/hash-map.ts';
import { type JoinContents, lookaheadIn } from '../stores/join-index.ts';
import { keysInBitmap } from './bitmap-test.ts';
import { BLOCK_ROWS, type BlockTest, narrowMask, returnIfDense } from './blocks.ts';

/** A row costs about this many times less in a block than through the lane. */
const SPARSEST_FOR_SIMD = 4;

/** Drops rows whose keys a finished hash map lacks, and skips the batches that lie outside its keys' range. */
export function addJoinFilter(pipeline: PipelineBuilder, { keys }: JoinFilter, map: HashMap): void {
  const { contents } = map;
  const columns = keys.flatMap((key) => pipeline.scan?.columnOf(key)?.column ?? []);
  if (columns.length === keys.length) {
    pipeline.scan?.wanted.add({
      columns,
      values: (run, most) => (contents(run).count <= most ? map.keyValues(run) : undefined),
    });
  }
  const column = keys.length === 1 ? pipeline.scan?.columnOf(keys[0]) : undefined;
  if (column) {
    if (pipeline.decide((run) => holdsEveryValue(contents(run), column.stored(run)))) return;
    pipeline.scan?.restrict(column, (run) => contents(run).keyRange);
    pipeline.filterShares.push((run) => {
      const { distinctKeys, count } = contents(run);
      return Math.min(1, (distinctKeys ?? count) / Math.max(1, column.stored(run).distinct));
    });
  }
  pipeline.addSelection('joinFilter', keepContained(pipeline, keys, map), { optional: true });
}

/** Drops exactly the rows whose keys a slotted index lacks, unless facts show that there are none. */
export function addSlotFilter(pipeline: PipelineBuilder, keys: readonly Expr[], map: HashMap): void {
  const column = pipeline.scan?.columnOf(keys[0]);
  const isPresent = column && !column.shape.nullable;
  if (isPresent && pipeline.decide((run) => holdsEveryValue(map.contents(run), column.stored(run)))) return;
  pipeline.addSelection('probe', keepContained(pipeline, keys, map));
}

function keepContained(
  pipeline: PipelineBuilder,
  keys: readonly Expr[],
  { contents }: HashMap,
): (k: Kernel, count: I32) => I32 {
  const index = pipeline.decide((run) => contents(run).index);
  const test = (row: Row): I32 => index.mayContain(row, keys);
  // Testing by blocks rewrites the row lane alone.
  const scan = pipeline.hasOnlyRowLane ? pipeline.scan : undefined;
  const column = keys.length === 1 ? scan?.columnOf(keys[0]) : undefined;
  const readsIntegers = keys.every((key) => scan?.columnOf(key)?.shape.range);
  return (k, count) => {
    const bitmap = column && (column.width === 2 || column.width === 4) && index.narrowBitmap?.(pipeline.columns);
    const ahead = lookaheadIn(pipeline.columns, contents, 'filter', keys);
    if (bitmap) returnIfDense(pipeline, k, count, SPARSEST_FOR_SIMD, keysInBitmap(k, column, bitmap));
    else if (index.bloomFilter && column?.shape.range && (column.width === 4 || column.width === 8)) {
      returnIfDense(pipeline, k, count, SPARSEST_FOR_SIMD, index.bloomFilter.pass(k, column));
    } else if (readsIntegers && pipeline.mayBeWhole && !ahead)
      returnIfDense(pipeline, k, count, 1, (mask) => narrowMask(k.f, mask, unrolled(pipeline, k, test)));
    return pipeline.keepRows(k, count, test, undefined, ahead);
  };
}

/** Tests a block row by row, which still saves reading and writing the lane for each. */
function unrolled(pipeline: PipelineBuilder, k: Kernel, test: (row: Row) => I32): BlockTest {
  return (first) => {
    const bits = k.f.variable(i32(0));
    for (let bit = BLOCK_ROWS - 1; bit >= 0; bit--) {
      k.f.set(bits, bits.add(bits).add(test(pipeline.rowAfter(k, first, bit))));
    }
    return bits;
  };
}

function holdsEveryValue({ keyRange, distinctKeys = 0 }: JoinContents, { range }: StoredColumn): boolean {
  if (!keyRange || !range) return false;
  return distinctKeys > keyRange.max - keyRange.min && rangeContains(keyRange, range);
}
