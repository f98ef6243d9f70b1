import lz4 from 'lz4js';
import { viewOf } from '../../core/vectors/read.ts';
import { damagedData } from './codecs.ts';

/* LZ4 blocks come in three wrappings: none, Hadoop's, and the standard frame. */

export interface Lz4Block {
  readonly bytes: Uint8Array;
  /** It did not shrink, so it is not compressed. */
  readonly isStored?: boolean;
}

const FRAME_MAGIC = 0x184d2204;
const FRAME_FLAG = { contentSize: 8, blockChecksums: 16 } as const;
/** No byte of a block stands for more than this many. */
const GREATEST_RATIO = 255;

export function unpackLz4(blocks: readonly Lz4Block[], limit: number): Uint8Array {
  const unpacked = new Uint8Array(limit);
  let end = 0;
  for (const { bytes, isStored } of blocks) {
    if (isStored) unpacked.set(bytes, end);
    end = isStored ? end + bytes.length : lz4.decompressBlock(bytes, unpacked, 0, bytes.length, end);
    if (!(end <= limit)) throw damagedData();
  }
  return unpacked.subarray(0, end);
}

/**
 * A frame's blocks, and the most that they can unpack to. The library's own reader of frames trusts each block's
 * length, and looks for checksums in the wrong place.
 */
export function readLz4Frame(frame: Uint8Array): { blocks: Lz4Block[]; limit: number } {
  const view = viewOf(frame);
  if (view.getUint32(0, true) !== FRAME_MAGIC) throw damagedData();
  const flags = frame[4];
  const greatestBlock = 4 ** (((frame[5] >>> 4) & 7) + 4);
  const blocks: Lz4Block[] = [];
  let limit = 0;
  for (let at = flags & FRAME_FLAG.contentSize ? 15 : 7; view.getInt32(at, true) !== 0; ) {
    const header = view.getInt32(at, true);
    const length = header & 0x7fffffff;
    blocks.push({ bytes: frame.subarray(at + 4, at + 4 + length), isStored: header < 0 });
    limit += Math.min(greatestBlock, length * GREATEST_RATIO);
    at += 4 + length + (flags & FRAME_FLAG.blockChecksums ? 4 : 0);
  }
  return { blocks, limit };
}

/** Hadoop puts each block's unpacked and packed sizes before it. Undefined if those do not add up. */
export function readHadoopBlocks(packed: Uint8Array, size: number): Lz4Block[] | undefined {
  const view = viewOf(packed);
  const blocks: Lz4Block[] = [];
  let [at, total] = [0, 0];
  while (at + 8 <= packed.length) {
    const end = at + 8 + view.getUint32(at + 4);
    blocks.push({ bytes: packed.subarray(at + 8, end) });
    total += view.getUint32(at);
    at = end;
  }
  return at === packed.length && total === size ? blocks : undefined;
}
