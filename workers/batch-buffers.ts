import type { RowBatch } from '../engine/vectors/vector.ts';
import type { Channel } from './channel.ts';

/** Below this, copying rows into the message is faster than handing over each of their buffers. */
const TRANSFER_BYTES = 32 * 1024;

function forEachArray(batch: RowBatch, visit: (array: Uint8Array | Int32Array) => void): void {
  for (const vector of batch.columns) {
    visit(vector.values);
    if (vector.validity) visit(vector.validity);
    if (vector.layout === 'bytes') visit(vector.offsets);
    if (vector.layout === 'dictionary') {
      visit(vector.dictionary.offsets);
      visit(vector.dictionary.values);
    }
  }
}

/** At least one byte a row, so that rows without columns count too. */
export function byteSizeOf(batch: RowBatch): number {
  let bytes = 0;
  forEachArray(batch, (array) => {
    bytes += array.byteLength;
  });
  return Math.max(bytes, batch.rowCount);
}

/** Sends a message that holds `batches`, which the sender must not use again. */
export function sendRows<Sent, Received>(
  channel: Channel<Sent, Received>,
  message: Sent,
  batches: readonly RowBatch[],
): void {
  let bytes = 0;
  for (const batch of batches) bytes += byteSizeOf(batch);
  if (bytes < TRANSFER_BYTES) {
    channel.send(message);
    return;
  }
  const buffers = new Set<ArrayBuffer>();
  for (const batch of batches) forEachArray(batch, (array) => buffers.add(array.buffer as ArrayBuffer));
  channel.sendWithBuffers(message, [...buffers]);
}
