import type { JoinFilter } from '../../../planner/physical/join-filters.ts';
import { rangeContains } from '../../../planner/types/value.ts';
import { evaluate } from '../expressions/evaluate.ts';
import type { PipelineBuilder } from '../pipeline-builder.ts';
import type { HashMap } from '../stores/hash-map.ts';
import type { JoinContents } from '../stores/join-index.ts';
import type { ScannedColumn } from '../table-scan.ts';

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

function holdsEveryValue({ keyRange, distinctKeys = 0 }: JoinContents, { shape }: ScannedColumn): boolean {
  if (!keyRange || !shape.range) return false;
  return distinctKeys > keyRange.max - keyRange.min && rangeContains(keyRange, shape.range);
}
