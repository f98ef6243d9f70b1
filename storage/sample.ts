import type { ColumnWriter } from './column-writer.ts';
import { footprintOfAll, NewChunk } from './new-chunk.ts';
import { liveCountOf, livePositionsOf } from './row-ids.ts';
import type { Slabs } from './slabs.ts';
import type { StoredBatch } from './table-version.ts';
import { newBatchId } from './table-version.ts';
import { uniformBatch } from './uniform.ts';

export const SAMPLE_ROWS = 2048;

/**
 * Draws one row at random from each of `SAMPLE_ROWS` equal stretches of a larger table, into a slab of its own.
 * The draw depends only on the row count, so the same data always gets the same plans.
 */
export function drawSample(
  slabs: Slabs,
  columns: readonly ColumnWriter[],
  batches: readonly StoredBatch[],
  rowCount: number,
): StoredBatch {
  const drawn = placesByBatch(batches, rowCount, SAMPLE_ROWS);
  const fresh = columns.map((column, index) => {
    const slices = drawn.map(({ batch, places }) => column.read(batch.chunks[index], batch.rowCount, places));
    return new NewChunk(slices, column.range);
  });
  slabs.openExactly(footprintOfAll(fresh));
  return uniformBatch(
    newBatchId(),
    SAMPLE_ROWS,
    fresh.map((chunk) => chunk.writeTo(slabs)),
  );
}

/** The positions of `count` rows, one from each of as many equal stretches of the batches' `rowCount` live ones. */
export function placesByBatch<Batch extends Pick<StoredBatch, 'rowCount' | 'live'>>(
  batches: readonly Batch[],
  rowCount: number,
  count: number,
): { batch: Batch; places: Int32Array }[] {
  let state = 0x1f123bb5;
  const rows: number[] = [];
  for (let stretch = 0, start = 0; stretch < count; stretch++) {
    const end = Math.floor(((stretch + 1) * rowCount) / count);
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    rows.push(start + Math.floor((state / 2 ** 32) * (end - start)));
    start = end;
  }
  let first = 0;
  let next = 0;
  return batches.flatMap((batch) => {
    const places: number[] = [];
    const end = first + liveCountOf(batch);
    while (next < rows.length && rows[next] < end) places.push(rows[next++] - first);
    first = end;
    if (places.length === 0) return [];
    const positions = batch.live && livePositionsOf(batch);
    return [{ batch, places: new Int32Array(positions ? places.map((place) => positions[place]) : places) }];
  });
}
