import type { ColumnDefinition } from '../core/columns.ts';
import type { MemoryBudget } from '../core/memory-budget.ts';
import { columnsAndShredsOf } from '../core/shreds.ts';
import { withColumnsAt } from './column-choice.ts';
import { compactSlabs, pinnedSlabs } from './compaction.ts';
import { Slabs } from './slabs.ts';
import type { TableVersion } from './table-version.ts';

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
  const picked = withColumnsAt(source, places);
  const columns = picked.columns.map((column, index) => ({ ...column, isInferred: false, ...definitions[index] }));
  const batches = [...picked.batches];
  const sample = picked.sample === picked.batches ? undefined : picked.sample[0];
  const slabs = new Slabs(budget, source.slabs);
  try {
    await compactSlabs(slabs, batches, pinnedSlabs(columnsAndShredsOf(picked), sample), checkpoint);
    return { ...picked, versionId, columns, slabs: slabs.handOver(), batches, sample: sample ? [sample] : batches };
  } finally {
    slabs.abandon();
  }
}
