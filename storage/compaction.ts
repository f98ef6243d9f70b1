import { footprintOf, type Slabs, spansOf } from './slabs.ts';
import type { Span, StoredBatch, StoredColumn } from './table-version.ts';
import { withChunks } from './uniform.ts';

// Moves a table's chunks out of slabs that are mostly unused, so that those can be freed.

const LEAST_LIVE_SHARE = 0.85;

/** The slabs that hold dictionaries and the sample. */
export function pinnedSlabs(columns: readonly StoredColumn[], sample: StoredBatch | undefined): Set<number> {
  return new Set([
    ...columns.flatMap(({ encoding }) => (encoding.layout === 'dictionary' ? [encoding.dictionary.values.slab] : [])),
    ...(sample?.chunks.map(({ values }) => values.slab) ?? []),
  ]);
}

/**
 * Drops the slabs that nothing uses, and moves what is left of sparse ones into slabs that fit. Slabs become sparse
 * when a column is rewritten or small batches are merged, and the last one of a load is rarely full.
 * The `pinned` slabs stay as they are.
 */
export async function compactSlabs(
  slabs: Slabs,
  batches: StoredBatch[],
  pinned: ReadonlySet<number>,
  checkpoint: () => Promise<void> | void,
): Promise<void> {
  const live = new Array<number>(slabs.buffers.length).fill(0);
  for (const { chunks } of batches) {
    for (const { values, offsets, validity } of chunks) {
      live[values.slab] += footprintOf(values.length);
      if (offsets) live[offsets.slab] += footprintOf(offsets.length);
      if (validity) live[validity.slab] += footprintOf(validity.length);
    }
  }
  const sparse: number[] = [];
  live.forEach((bytes, slab) => {
    if (pinned.has(slab)) return;
    if (bytes === 0) slabs.drop(slab);
    else if (bytes < LEAST_LIVE_SHARE * slabs.buffers[slab].byteLength) sparse.push(slab);
  });
  for (const slab of sparse) {
    // A delete must work when memory is full, and that is when it is needed.
    if (!slabs.hasRoomFor(live[slab])) continue;
    slabs.openExactly(live[slab]);
    const move = (span: Span): Span => (span.slab === slab ? slabs.write([slabs.read(span)]) : span);
    for (const [index, { chunks }] of batches.entries()) {
      if (!chunks.some((chunk) => spansOf(chunk).some((span) => span.slab === slab))) continue;
      const moved = chunks.map(({ values, offsets, validity, ...facts }) => ({
        values: move(values),
        offsets: offsets && move(offsets),
        validity: validity && move(validity),
        ...facts,
      }));
      batches[index] = withChunks(batches[index], moved);
      await checkpoint();
    }
    slabs.drop(slab);
  }
}
