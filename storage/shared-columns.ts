import type { ColumnDefinition } from '../core/columns.ts';
import type { MemoryBudget } from '../core/memory-budget.ts';
import { compactSlabs, pinnedSlabs } from './compaction.ts';
import { Slabs } from './slabs.ts';
import type { StoredBatch, TableVersion } from './table-version.ts';

export interface Sharing {
  readonly source: TableVersion;
  /** The new table's columns, and the place of each in the source. Their types are the source's. */
  readonly definitions: readonly ColumnDefinition[];
  readonly places: readonly number[];
  readonly versionId: number;
  readonly budget: MemoryBudget;
  checkpoint(): Promise<void> | void;
}

/**
 * Makes a table of some columns of another. Chunks never change, so the two share them, and all that is known of them.
 * A slab that is mostly other columns is not shared but copied from, so that it can go when the source does.
 */
export async function shareColumns(sharing: Sharing): Promise<TableVersion> {
  const { source, definitions, places, versionId, budget, checkpoint } = sharing;
  const pick = (batch: StoredBatch): StoredBatch => ({
    ...batch,
    chunks: places.map((place) => batch.chunks[place]),
  });
  const columns = places.map((place, index) => ({
    ...source.columns[place],
    isInferred: false,
    ...definitions[index],
  }));
  const batches = source.batches.map(pick);
  const sample = source.sample === source.batches ? undefined : pick(source.sample[0]);
  const slabs = new Slabs(budget, source.slabs);
  try {
    await compactSlabs(slabs, batches, pinnedSlabs(columns, sample), checkpoint);
    return { ...source, versionId, columns, slabs: slabs.handOver(), batches, sample: sample ? [sample] : batches };
  } finally {
    slabs.abandon();
  }
}
