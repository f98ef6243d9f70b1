import { buffersOf } from '../core/vectors/slice.ts';
import type { RowBatch } from '../core/vectors/vector.ts';
import type { Channel } from './channel.ts';

/** Below this, copying rows into the message is faster than handing over each of their buffers. */
const TRANSFER_BYTES = 32 * 1024;

/** At least one byte a row, so that rows without columns count too. */
export function byteSizeOf({ columns, rowCount }: RowBatch): number {
  let bytes = 0;
  for (const vector of columns) {
    bytes += vector.values.byteLength + (vector.validity?.byteLength ?? 0);
    if (vector.layout === 'bytes') bytes += vector.offsets.byteLength;
    if (vector.layout === 'dictionary') bytes += vector.dictionary.offsets.byteLength + vector.dictionary.values.length;
  }
  return Math.max(bytes, rowCount);
}

/** Sends a message that holds `batches`, which the sender must not use again. */
export function sendRows<Sent, Received>(
  channel: Channel<Sent, Received>,
  message: Sent,
  batches: readonly RowBatch[],
): void {
  if (batches.reduce((bytes, batch) => bytes + byteSizeOf(batch), 0) < TRANSFER_BYTES) channel.send(message);
  else channel.sendWithBuffers(message, buffersOf(batches.flatMap((batch) => batch.columns)));
}
