import { freeBuffers } from '../core/vectors/free-buffers.ts';
import { rowBuffersOf } from '../core/vectors/slice.ts';
import type { RowBatch } from '../core/vectors/vector.ts';

/** The buffers of the batches that a table's writer has yet to store. Dictionaries may serve later batches, and stay. */
export class HeldBuffers {
  private readonly batches: { readonly endRow: number; readonly buffers: readonly ArrayBuffer[] }[] = [];
  private rowCount = 0;

  /** Takes over a batch that was just appended, and frees those before the last `heldRows` rows. */
  add({ rowCount, columns }: RowBatch, heldRows: number): void {
    this.rowCount += rowCount;
    this.batches.push({ endRow: this.rowCount, buffers: rowBuffersOf(columns) });
    while (this.batches[0]?.endRow <= this.rowCount - heldRows) freeBuffers(this.batches.shift()?.buffers ?? []);
  }
}
