import type { StoredBatch, TableVersion } from '../../storage/table-version.ts';

/** A table version, told as what it changes in one that a PP already has. An append changes little. */
export interface TableChange extends Omit<TableVersion, 'slabs' | 'batches'> {
  readonly baseId: number | undefined;
  /** How many of the base's first batches stay. */
  readonly keptBatches: number;
  readonly addedBatches: readonly StoredBatch[];
  readonly slabCount: number;
  /** By their places. */
  readonly changedSlabs: readonly (readonly [number, SharedArrayBuffer])[];
}

export function changeFrom(base: TableVersion | undefined, { slabs, batches, ...rest }: TableVersion): TableChange {
  let keptBatches = 0;
  while (keptBatches < batches.length && batches[keptBatches] === base?.batches[keptBatches]) keptBatches++;
  const changedSlabs = [...slabs.entries()].filter(([place, slab]) => slab !== base?.slabs[place]);
  const addedBatches = batches.slice(keptBatches);
  return { ...rest, baseId: base?.versionId, keptBatches, addedBatches, slabCount: slabs.length, changedSlabs };
}

export function applyChange(base: TableVersion | undefined, change: TableChange): TableVersion {
  const { baseId: _, keptBatches, addedBatches, slabCount, changedSlabs, ...rest } = change;
  const slabs = base?.slabs.slice(0, slabCount) ?? [];
  for (const [place, slab] of changedSlabs) slabs[place] = slab;
  return { ...rest, slabs, batches: [...(base?.batches.slice(0, keptBatches) ?? []), ...addedBatches] };
}
