import { placesOfBatches } from '../../storage/row-ids.ts';
import type { StoredBatch, TableVersion } from '../../storage/table-version.ts';

/** A table version, told as what it changes in one that a PP already has. A write changes little. */
export interface TableChange extends Omit<TableVersion, 'slabs' | 'batches'> {
  readonly baseId: number | undefined;
  /** Each is new, or is a stretch of the base's, from one place up to another. */
  readonly batches: readonly (StoredBatch | readonly [start: number, end: number])[];
  readonly slabCount: number;
  /** By their places. */
  readonly changedSlabs: readonly (readonly [number, SharedArrayBuffer])[];
}

export function changeFrom(base: TableVersion | undefined, version: TableVersion): TableChange {
  const { slabs, batches: whole, ...rest } = version;
  const placesInBase = base && placesOfBatches(base);
  const batches: (StoredBatch | [number, number])[] = [];
  for (const batch of whole) {
    const place = placesInBase?.get(batch.id);
    const last = batches.at(-1);
    if (place === undefined || base?.batches[place] !== batch) batches.push(batch);
    else if (Array.isArray(last) && last[1] === place) last[1]++;
    else batches.push([place, place + 1]);
  }
  const changedSlabs = [...slabs.entries()].filter(([place, slab]) => slab !== base?.slabs[place]);
  return { ...rest, baseId: base?.versionId, batches, slabCount: slabs.length, changedSlabs };
}

export function applyChange(base: TableVersion | undefined, change: TableChange): TableVersion {
  const { baseId: _, batches, slabCount, changedSlabs, ...rest } = change;
  const slabs = base?.slabs.slice(0, slabCount) ?? [];
  for (const [place, slab] of changedSlabs) slabs[place] = slab;
  return {
    ...rest,
    slabs,
    batches: batches.flatMap((item) => ('id' in item ? item : (base?.batches.slice(...item) ?? []))),
  };
}
