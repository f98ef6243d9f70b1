// Which batches are worth writing again. Writes only delete by bitmap and append, and leave the tidying for later.

import { liveCountOf } from './row-ids.ts';
import type { StoredBatch, TableVersion } from './table-version.ts';
import { MAX_BATCH_ROWS, plainBytesOf } from './table-version.ts';

export const FULL_BATCH_BYTES = 64 * 2 ** 20;
const SMALL_BATCH_ROWS = MAX_BATCH_ROWS / 2;
/** A batch is worth copying once this share of it is deleted, which costs about a microsecond for each deleted row. */
const DEAD_SHARE = 1 / 16;
const FEWEST_DEAD_ROWS = 256;

/** Neighbouring batches that should become one. */
export interface BatchMerge {
  readonly first: number;
  readonly count: number;
}

/** Any two small batches fit in one. */
export function isSmall(batch: StoredBatch): boolean {
  return liveCountOf(batch) < SMALL_BATCH_ROWS && bytesOfLiveRows(batch) < FULL_BATCH_BYTES / 2;
}

function bytesOfLiveRows(batch: StoredBatch): number {
  return (batch.chunks.reduce((sum, chunk) => sum + plainBytesOf(chunk), 0) * liveCountOf(batch)) / batch.rowCount;
}

function isWasteful(batch: StoredBatch): boolean {
  const dead = batch.rowCount - liveCountOf(batch);
  const hasLongRows = (): boolean => bytesOfLiveRows({ ...batch, live: undefined }) > FULL_BATCH_BYTES / 64;
  return dead >= DEAD_SHARE * batch.rowCount && (dead >= FEWEST_DEAD_ROWS || hasLongRows());
}

/** The first merges that a table needs. The small batches at its end are left to the appends that will take them in. */
export function mergesFor({ batches }: TableVersion, most: number): BatchMerge[] {
  const merges: BatchMerge[] = [];
  const tail = batches.findLastIndex((batch) => !isSmall(batch)) + 1;
  for (let first = 0, end = 1; first < batches.length && merges.length < most; first = end++) {
    let [rows, bytes] = [liveCountOf(batches[first]), 0];
    for (; end < tail && rows < SMALL_BATCH_ROWS && isSmall(batches[end]); end++) {
      bytes += bytesOfLiveRows(batches[end - 1]);
      if (bytes >= FULL_BATCH_BYTES / 2) break;
      rows += liveCountOf(batches[end]);
    }
    if (end - first > 1 || isWasteful(batches[first])) merges.push({ first, count: end - first });
  }
  return merges;
}
