import { gunzipSync, gzipSync } from 'node:zlib';
import { copyInto } from '../../core/vectors/workbench.ts';
import { inputError } from '../source-batch.ts';

/** Each result has an ArrayBuffer to itself, so it can be handed to another thread. */
export interface Codec {
  compress(bytes: Uint8Array): Uint8Array;
  /** Throws if the bytes are damaged or unpack to more than `limit`, so a small input cannot grow without bound. */
  decompress(packed: Uint8Array, limit: number): Uint8Array;
}

/** The fastest levels: beyond them, files get little smaller and saving gets much slower. */
const GZIP_LEVEL = 1;
const ZSTD_LEVEL = 1;
/** A Wasm codec holds its input and its output in a memory of 2 GiB, and does not check that they fit. */
const WASM_BYTES = 2 ** 31 - 2 ** 26;
const SAMPLE_BYTES = 2 ** 14;
const STAGING_BYTES = 2 ** 21;
const WORTHWHILE_RATIO = 0.9;
const SNAPPY_LONG_LITERAL = 63 << 2;

const LOADERS = {
  async snappy(): Promise<Codec> {
    const { snappyCompressor, snappyUncompressor } = await import('hysnappy');
    const [compress, uncompress] = [snappyCompressor(), snappyUncompressor()];
    return {
      compress: (bytes) => (mayShrink(bytes, compress) ? compress(unshared(bytes)) : snappyLiteral(bytes)),
      decompress(packed, limit) {
        // The library writes as many bytes as the data asks for, whatever room it was given.
        const size = snappySize(packed);
        if (!(size <= limit)) throw damagedData();
        checkWasmRoom(packed.length + size);
        return uncompress(packed, size);
      },
    };
  },
  async gzip(): Promise<Codec> {
    return {
      compress: (bytes) => unpooled(gzipSync(bytes, { level: GZIP_LEVEL })),
      decompress: (packed, limit) => unpooled(gunzipSync(packed, { maxOutputLength: Math.max(1, limit) })),
    };
  },
  async zstd(): Promise<Codec> {
    const { compress, decompress, isLoaded } = await import('@foxglove/wasm-zstd');
    await isLoaded;
    return {
      compress: (bytes) => unpooled(compress(bytes, ZSTD_LEVEL)),
      decompress(packed, limit) {
        checkWasmRoom(packed.length + limit);
        return unpooled(decompress(packed, limit));
      },
    };
  },
} as const;

export type CodecName = keyof typeof LOADERS;

const loaded: Partial<Record<CodecName, Promise<Codec>>> = {};

/** A thread sets a codec up when it first needs it. */
export function loadCodec(name: CodecName): Promise<Codec> {
  loaded[name] ??= LOADERS[name]();
  return loaded[name];
}

export function damagedData(): Error {
  return inputError('its compressed data is damaged');
}

function checkWasmRoom(bytes: number): void {
  if (bytes > WASM_BYTES) throw inputError('a compressed block is too large to unpack');
}

/** Snappy's data starts with its unpacked size, seven bits to a byte. */
function snappySize(packed: Uint8Array): number {
  let size = 0;
  for (const [place, byte] of packed.subarray(0, 5).entries()) {
    size += (byte & 0x7f) * 128 ** place;
    if (byte < 0x80) return size;
  }
  throw damagedData();
}

let staging: Buffer | undefined;

/** The library copies its input with `set`, which on shared memory is slower than two plain copies. */
function unshared(bytes: Uint8Array): Uint8Array {
  if (bytes.length > STAGING_BYTES || bytes.buffer instanceof ArrayBuffer) return bytes;
  staging ??= Buffer.allocUnsafeSlow(STAGING_BYTES);
  copyInto(staging, 0, bytes);
  return staging.subarray(0, bytes.length);
}

/** Unlike the reference library, hysnappy is slowest on bytes that do not shrink. So a sample is tried first. */
function mayShrink(bytes: Uint8Array, compress: Codec['compress']): boolean {
  if (bytes.length < 4 * SAMPLE_BYTES) return true;
  const middle = (bytes.length >>> 4) << 3;
  return compress(bytes.subarray(middle, middle + SAMPLE_BYTES)).length < SAMPLE_BYTES * WORTHWHILE_RATIO;
}

/** Snappy's data for bytes as they are: their size, and one literal whose length less one takes four bytes. */
function snappyLiteral(bytes: Uint8Array): Uint8Array {
  const size: number[] = [];
  for (let rest = bytes.length; rest > 0; rest >>>= 7) size.push(rest > 0x7f ? (rest & 0x7f) | 0x80 : rest);
  const packed = Buffer.allocUnsafeSlow(size.length + 5 + bytes.length);
  packed.set([...size, SNAPPY_LONG_LITERAL]);
  copyInto(packed, packed.writeUInt32LE(bytes.length - 1, size.length + 1), bytes);
  return unpooled(packed);
}

/** Node cuts small Buffers from a pool that they share. */
export function unpooled(bytes: Buffer): Uint8Array {
  return bytes.length === bytes.buffer.byteLength ? new Uint8Array(bytes.buffer) : new Uint8Array(bytes);
}
