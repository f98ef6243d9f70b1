// biome-ignore lint/style/noRestrictedImports: the port leads to no thread, and is the only way to free a buffer.
import { MessageChannel, type MessagePort } from 'node:worker_threads';

/** Smaller buffers add little pressure, and may be part of the pool that Node shares among its own. */
const WORTH_FREEING_BYTES = 2 ** 15;

let closedPort: MessagePort | undefined;

/**
 * Frees buffers at once, by posting them to nobody. Left to the collector, every 20 MB or so of them would have it
 * mark the thread's whole heap, which took a quarter of a large load's processor time.
 */
export function freeBuffers(buffers: readonly ArrayBuffer[]): void {
  if (!closedPort) {
    closedPort = new MessageChannel().port1;
    closedPort.close();
  }
  const large = buffers.filter(({ byteLength }) => byteLength >= WORTH_FREEING_BYTES);
  if (large.length > 0) closedPort.postMessage(undefined, large);
}
