import { QuoinError } from '../../core/errors.ts';
import type { MemoryBudget } from '../../core/memory-budget.ts';
import { bufferOf, viewOf } from '../../core/vectors/read.ts';
import { loadCodec } from '../codecs/codecs.ts';
import { readLz4Frame, unpackLz4 } from '../codecs/lz4.ts';
import { checkRoom, type ReadContext, type Shipment } from '../format.ts';
import { damaged } from './buffers.ts';

/** Some buffers of a record batch, each after the 64-bit size that it unpacks to. */
export interface UnpackTask {
  readonly codec: number;
  readonly buffers: readonly Uint8Array[];
}

const LZ4_CODEC = 0;
const SIZE_BYTES = 8;
const NOT_COMPRESSED = -1;
/** A task gets buffers until they unpack to this much, which takes a PP about 10 ms. */
const TASK_BYTES = 2 ** 20;
const ZSTD_BLOCK_BYTES = 2 ** 17;

function declaredSize(buffer: Uint8Array): number {
  return buffer.length === 0 ? 0 : Number(viewOf(buffer).getBigInt64(0, true));
}

/** Has the PPs unpack a record batch's buffers, so that the UM stays free for queries. */
export async function unpackBuffers(
  codec: number,
  buffers: readonly Uint8Array[],
  context: Pick<ReadContext, 'budget' | 'run'>,
): Promise<Uint8Array[]> {
  const sizes = buffers.map((buffer) => Math.max(declaredSize(buffer), buffer.length));
  checkRoom(
    context.budget,
    sizes.reduce((sum, size) => sum + size, 0),
  );
  const shares: Uint8Array[][] = [];
  let bytes = TASK_BYTES;
  buffers.forEach((buffer, index) => {
    if (bytes >= TASK_BYTES) {
      shares.push([]);
      bytes = 0;
    }
    shares[shares.length - 1].push(new Uint8Array(buffer));
    bytes += sizes[index];
  });
  const unpack = (share: Uint8Array[]): Promise<Uint8Array[]> =>
    context.run({ codec, buffers: share } satisfies UnpackTask, arrayBuffersOf(share));
  return (await Promise.all(shares.map(unpack))).flat();
}

export async function runUnpackTask(
  { codec, buffers }: UnpackTask,
  budget: MemoryBudget,
): Promise<Shipment<Uint8Array[]>> {
  const zstd = codec === LZ4_CODEC ? undefined : await loadCodec('zstd');
  const withRoom = (bytes: number): number => {
    checkRoom(budget, bytes);
    return bytes;
  };
  const unpack = (packed: Uint8Array, size: number | undefined): Uint8Array => {
    if (zstd) return zstd.decompress(packed, withRoom(size ?? zstdLimit(packed)));
    const { blocks, limit } = readLz4Frame(packed);
    return unpackLz4(blocks, withRoom(size ?? limit));
  };
  const result = buffers.map((buffer) => {
    const [declared, packed] = [declaredSize(buffer), buffer.subarray(SIZE_BYTES)];
    if (declared === NOT_COMPRESSED) return packed;
    if (declared === 0) return new Uint8Array(0);
    // apache-arrow 21 declares the packed size by mistake.
    const size = declared === packed.length ? undefined : declared;
    try {
      const bytes = unpack(packed, size);
      if (bytes.length === (size ?? bytes.length)) return bytes;
    } catch (error) {
      if (error instanceof QuoinError) throw error;
    }
    throw damaged();
  });
  return { result, transfer: arrayBuffersOf(result) };
}

function arrayBuffersOf(arrays: readonly Uint8Array[]): ArrayBuffer[] {
  return arrays.map(({ buffer }) => buffer as ArrayBuffer);
}

/** The most that a Zstandard frame can unpack to, by the number of its blocks (RFC 8878, section 3.1.1). */
function zstdLimit(frame: Uint8Array): number {
  const flags = frame[4];
  const isOneSegment = (flags >>> 5) & 1;
  const [windowBytes, dictionaryBytes] = [1 - isOneSegment, [0, 1, 2, 4][flags & 3]];
  let at = 5 + windowBytes + dictionaryBytes + [isOneSegment, 2, 4, 8][flags >>> 6];
  for (let blocks = 1; ; blocks++) {
    const header = bufferOf(frame).readUIntLE(at, 3);
    const [isLast, isRun] = [header & 1, ((header >>> 1) & 3) === 1];
    if (isLast) return blocks * ZSTD_BLOCK_BYTES;
    at += 3 + (isRun ? 1 : header >>> 3);
  }
}
