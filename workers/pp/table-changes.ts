import { placesOfBatches } from '../../storage/row-ids.ts';
import type { LiveRows, StoredBatch, TableRows, TableVersion } from '../../storage/table-version.ts';
import { withLiveRows } from '../../storage/uniform.ts';

/** A stretch of the base's batches, from one place up to another. With `live`, it is one that has lost some rows. */
interface KeptBatches {
  readonly start: number;
  end: number;
  readonly live?: LiveRows;
}

/** A table version, told as what it changes in one that a PP already has. A write changes little. */
export interface TableChange {
  readonly versionId: number;
  readonly baseId: number | undefined;
  readonly batches: readonly (StoredBatch | KeptBatches)[];
  readonly slabCount: number;
  /** By their places. */
  readonly changedSlabs: readonly (readonly [number, SharedArrayBuffer])[];
}

/** The sample is left out, since only the UM reads it. */
export function changeFrom(base: TableVersion | undefined, version: TableVersion): TableChange {
  const { slabs, batches: whole, versionId } = version;
  const placesInBase = base && placesOfBatches(base);
  const batches: (StoredBatch | KeptBatches)[] = [];
  let stretch: KeptBatches | undefined;
  for (const batch of whole) {
    const start = placesInBase?.get(batch.id) ?? -1;
    const known = base?.batches[start];
    if (known !== batch) {
      stretch = undefined;
      batches.push(known?.chunks === batch.chunks && batch.live ? { start, end: start + 1, live: batch.live } : batch);
    } else if (stretch?.end === start) {
      stretch.end++;
    } else {
      stretch = { start, end: start + 1 };
      batches.push(stretch);
    }
  }
  const changedSlabs = [...slabs.entries()].filter(([place, slab]) => slab !== base?.slabs[place]);
  return { versionId, baseId: base?.versionId, batches, slabCount: slabs.length, changedSlabs };
}

export function applyChange(base: TableRows | undefined, { batches, slabCount, changedSlabs }: TableChange): TableRows {
  const slabs = base?.slabs.slice(0, slabCount) ?? [];
  for (const [place, slab] of changedSlabs) slabs[place] = slab;
  const kept = ({ start, end, live }: KeptBatches): StoredBatch[] => {
    const stretch = base?.batches.slice(start, end) ?? [];
    return live ? [withLiveRows(stretch[0], live)] : stretch;
  };
  return { slabs, sample: [], batches: batches.flatMap((item) => ('id' in item ? item : kept(item))) };
}
