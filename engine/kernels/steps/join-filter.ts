import type { JoinFilter } from '../../../planner/physical/join-filters.ts';
import { rangeContains } from '../../../planner/types/value.ts';
import { evaluate } from '../expressions/evaluate.ts';
import type { PipelineBuilder } from '../pipeline-builder.ts';
import type { HashMap } from '../stores/hash-map.ts';

/** Drops rows whose keys a finished hash map lacks, and skips the batches that lie outside its keys' range. */
export function addJoinFilter(pipeline: PipelineBuilder, { keys }: JoinFilter, map: HashMap): void {
  const { index, keyRange } = map;
  const column = pipeline.scan?.columnOf(keys[0]);
  if (column && keyRange) {
    pipeline.scan?.restrict(column, keyRange);
    const holdsEveryKey = BigInt(index.distinctKeys ?? 0) > keyRange.max - keyRange.min;
    if (holdsEveryKey && column.shape.range && rangeContains(keyRange, column.shape.range)) return;
  }
  if (column && keys.length === 1) {
    pipeline.filterShare *= Math.min(1, (index.distinctKeys ?? map.count) / Math.max(1, column.stored.distinct));
  }
  pipeline.addFilter(
    'joinFilter',
    (row) =>
      index.mayContain(
        row.k,
        keys.map((key) => ({ ...evaluate(row, key), type: key.type })),
      ),
    { optional: true },
  );
}
