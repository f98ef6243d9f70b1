// A row id is a batch's place in a version and the row's position in that batch, as one number. Ids rise in row order.

import { isValid } from '../core/vectors/read.ts';
import type { StoredBatch, TableVersion } from './table-version.ts';
import { MAX_BATCH_ROWS } from './table-version.ts';

/** Stands in a list of row ids where there is no row. */
export const NO_ROW = -1;

export function rowIdOf(place: number, position: number): number {
  return place * MAX_BATCH_ROWS + position;
}

export function batchPlaceOf(rowId: number): number {
  return Math.floor(rowId / MAX_BATCH_ROWS);
}

export function positionOf(rowId: number): number {
  return rowId % MAX_BATCH_ROWS;
}

export function liveCountOf({ live, rowCount }: Pick<StoredBatch, 'rowCount' | 'live'>): number {
  return live ? live.count : rowCount;
}

export function livePositionsOf(batch: Pick<StoredBatch, 'rowCount' | 'live'>): Int32Array {
  const positions = new Int32Array(liveCountOf(batch));
  const bits = batch.live?.bits;
  for (let position = 0, count = 0; count < positions.length; position++) {
    if (isValid(bits, position)) positions[count++] = position;
  }
  return positions;
}

/** The id of the first of a version's last `count` rows. A write's new rows are always the last. */
export function firstOfLastRows({ batches }: TableVersion, count: number): number {
  let left = count;
  for (let place = batches.length - 1; place >= 0 && left > 0; place--) {
    const batch = batches[place];
    const before = liveCountOf(batch) - left;
    if (before >= 0) return rowIdOf(place, batch.live ? livePositionsOf(batch)[before] : before);
    left = -before;
  }
  return rowIdOf(batches.length, 0);
}

/** The ids of a version's last `count` rows. */
export function idsOfLastRows(version: TableVersion, count: number): Float64Array {
  const ids = new Float64Array(count);
  for (let place = version.batches.length - 1, left = count; left > 0; place--) {
    const { rowCount, live } = version.batches[place];
    for (let position = rowCount - 1; position >= 0 && left > 0; position--) {
      if (isValid(live?.bits, position)) ids[--left] = rowIdOf(place, position);
    }
  }
  return ids;
}

const batchPlaces = new WeakMap<readonly StoredBatch[], ReadonlyMap<number, number>>();

/** Each batch's place, by its id. */
export function placesOfBatches({ batches }: TableVersion): ReadonlyMap<number, number> {
  let places = batchPlaces.get(batches);
  if (!places) {
    const made = new Map<number, number>();
    for (let place = 0; place < batches.length; place++) made.set(batches[place].id, place);
    places = made;
    batchPlaces.set(batches, places);
  }
  return places;
}
