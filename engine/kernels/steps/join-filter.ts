import type { JoinFilter } from '../../../planner/physical/join-filters.ts';
import { rangeContains } from '../../../planner/types/value.ts';
import { type I32, i32 } from '../../wasm/scalars.ts';
import type { Row } from '../expressions/row.ts';
import type { Kernel } from '../kernel.ts';
import type { PipelineBuilder } from '../pipeline-builder.ts';
import type { HashMap } from '../stores/hash-map.ts';
import type { JoinContents } from '../stores/join-index.ts';
import type { ScannedColumn } from '../table-scan.ts';
import { selectByBlocks } from './simd-filter.ts';

/** Drops rows whose keys a finished hash map lacks, and skips the batches that lie outside its keys' range. */
export function addJoinFilter(pipeline: PipelineBuilder, { keys }: JoinFilter, { contents }: HashMap): void {
  const column = keys.length === 1 ? pipeline.scan?.columnOf(keys[0]) : undefined;
  if (column) {
    if (pipeline.decide((run) => holdsEveryValue(contents(run), column))) return;
    pipeline.scan?.restrict(column, (run) => contents(run).keyRange);
    pipeline.filterShares.push((run) => {
      const { distinctKeys, count } = contents(run);
      return Math.min(1, (distinctKeys ?? count) / Math.max(1, column.stored.distinct));
    });
  }
  const index = pipeline.decide((run) => contents(run).index);
  const test = (row: Row): I32 => index.mayContain(row, keys);
  const mayBeWhole = pipeline.mayBeWhole && keys.every((key) => pipeline.columns.shapeOf(key).range);
  pipeline.addSelection(
    'joinFilter',
    (k, count) => {
      if (mayBeWhole) returnIfWholeBlocks(pipeline, k, count, test);
      return pipeline.keepRows(k, count, test);
    },
    { optional: true },
  );
}

/** While no row has been dropped there are no lanes to read, and the answers of a block can be written at once. */
function returnIfWholeBlocks(pipeline: PipelineBuilder, k: Kernel, count: I32, test: (row: Row) => I32): void {
  const { f } = k;
  const testByte = (first: I32): I32 => {
    const bits = f.variable(i32(0));
    for (let bit = 7; bit >= 0; bit--) f.set(bits, bits.add(bits).add(test(pipeline.rowAfter(k, first, bit))));
    return bits;
  };
  const isWhole = count.eq(k.initial(pipeline.context.rowCountSlot)).and(count.and(7).isZero());
  f.if(isWhole, () => f.return(selectByBlocks(k, count, pipeline.rowLane, 8, testByte)));
}

function holdsEveryValue({ keyRange, distinctKeys = 0 }: JoinContents, { shape }: ScannedColumn): boolean {
  if (!keyRange || !shape.range) return false;
  return distinctKeys > keyRange.max - keyRange.min && rangeContains(keyRange, shape.range);
}
