import type { ColumnWriter } from './column-writer.ts';
import { footprintOfAll, NewChunk } from './new-chunk.ts';
import { liveCountOf, livePositionsOf } from './row-ids.ts';
import type { Slabs } from './slabs.ts';
import type { StoredBatch } from './table-version.ts';
import { newBatchId } from './table-version.ts';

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
  return { id: newBatchId(), rowCount: SAMPLE_ROWS, chunks: fresh.map((chunk) => chunk.writeTo(slabs)) };
}

/** The positions of `count` rows, one from each of as many equal stretches of the batches' `rowCount` live ones. */
export function placesByBatch<Batch extends Pick<StoredBatch, 'rowCount' | 'live'>>(
  batches: readonly Batch[],
  rowCount: number,
  count: number,
): { batch: Batch; places: Int32Array }[] {
  const startOf = (stretch: number): number => Math.floor((stretch * rowCount) / count);
  let state = 0x1f123bb5;
  const rows = Array.from({ length: count }, (_, stretch) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return startOf(stretch) + Math.floor((state / 2 ** 32) * (startOf(stretch + 1) - startOf(stretch)));
  });
  let first = 0;
  let next = 0;
  return batches.flatMap((batch) => {
    const places: number[] = [];
    while (next < rows.length && rows[next] < first + liveCountOf(batch)) places.push(rows[next++] - first);
    first += liveCountOf(batch);
    if (places.length === 0) return [];
    const positions = batch.live && livePositionsOf(batch);
    return [{ batch, places: Int32Array.from(places, (place) => positions?.[place] ?? place) }];
  });
}
