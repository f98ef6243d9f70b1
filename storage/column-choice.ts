import type { StoredBatch, TableVersion } from './table-version.ts';

/** A version with the columns at some places, in that order, and with their shreds. It has the same slabs. */
export function withColumnsAt(version: TableVersion, places: readonly number[]): TableVersion {
  const kept = [...(version.shreds ?? []).entries()].filter(([, { source }]) => places.includes(source));
  const chunkPlaces = [...places, ...kept.map(([index]) => version.columns.length + index)];
  const pick = (batch: StoredBatch): StoredBatch => ({
    ...batch,
    chunks: chunkPlaces.map((place) => batch.chunks[place]),
  });
  const batches = version.batches.map(pick);
  return {
    ...version,
    columns: places.map((place) => version.columns[place]),
    shreds: kept.length > 0 ? kept.map(([, shred]) => ({ ...shred, source: places.indexOf(shred.source) })) : undefined,
    batches,
    sample: version.sample === version.batches ? batches : version.sample.map(pick),
  };
}
