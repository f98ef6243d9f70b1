import { Decompress, decompress as decompressZstd } from 'fzstd';
import lz4 from 'lz4js';
import { QuoinError } from '../../core/errors.ts';
import type { MemoryBudget } from '../../core/memory-budget.ts';
import { viewOf } from '../../core/vectors/read.ts';
import { concatBytes } from '../../core/vectors/slice.ts';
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
const LZ4_MAGIC = 0x184d2204;
const LZ4_FLAG = { contentSize: 8, blockChecksums: 16 } as const;
/** No byte of an LZ4 block stands for more than this many. */
const LZ4_GREATEST_RATIO = 255;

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

export function runUnpackTask({ codec, buffers }: UnpackTask, budget: MemoryBudget): Shipment<Uint8Array[]> {
  const result = buffers.map((buffer) => {
    const [declared, packed] = [declaredSize(buffer), buffer.subarray(SIZE_BYTES)];
    if (declared === NOT_COMPRESSED) return packed;
    if (declared === 0) return new Uint8Array(0);
    // apache-arrow 21 declares the packed size by mistake.
    const size = declared === packed.length ? undefined : declared;
    try {
      const bytes = codec === LZ4_CODEC ? unpackLz4(packed, size, budget) : unpackZstd(packed, size, budget);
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

function unpackZstd(packed: Uint8Array, size: number | undefined, budget: MemoryBudget): Uint8Array {
  if (size !== undefined) return decompressZstd(packed, new Uint8Array(size));
  const blocks: Uint8Array[] = [];
  let length = 0;
  new Decompress((block) => {
    length += block.length;
    checkRoom(budget, length);
    blocks.push(block);
  }).push(packed, true);
  return concatBytes(blocks);
}

/** The library's own reader of frames trusts each block's length, and looks for checksums in the wrong place. */
function unpackLz4(frame: Uint8Array, size: number | undefined, budget: MemoryBudget): Uint8Array {
  const view = viewOf(frame);
  if (view.getUint32(0, true) !== LZ4_MAGIC) throw damaged();
  const flags = frame[4];
  const greatestBlock = 4 ** (((frame[5] >>> 4) & 7) + 4);
  const blocks: { start: number; length: number; isStored: boolean }[] = [];
  for (let at = flags & LZ4_FLAG.contentSize ? 15 : 7; view.getInt32(at, true) !== 0; ) {
    const header = view.getInt32(at, true);
    const length = header & 0x7fffffff;
    blocks.push({ start: at + 4, length, isStored: header < 0 });
    at += 4 + length + (flags & LZ4_FLAG.blockChecksums ? 4 : 0);
  }
  const room =
    size ?? blocks.reduce((sum, { length }) => sum + Math.min(greatestBlock, length * LZ4_GREATEST_RATIO), 0);
  checkRoom(budget, room);
  const bytes = new Uint8Array(room);
  let end = 0;
  for (const { start, length, isStored } of blocks) {
    if (isStored) bytes.set(frame.subarray(start, start + length), end);
    end = isStored ? end + length : lz4.decompressBlock(frame, bytes, start, length, end);
    if (!(end <= room)) throw damaged();
  }
  return bytes.subarray(0, end);
}
