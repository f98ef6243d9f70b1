import { gunzipSync, gzipSync } from 'node:zlib';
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

const LOADERS = {
  async snappy(): Promise<Codec> {
    const { snappyCompressor, snappyUncompressor } = await import('hysnappy');
    const uncompress = snappyUncompressor();
    return {
      compress: snappyCompressor(),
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

/** Node cuts small Buffers from a pool that they share. */
export function unpooled(bytes: Buffer): Uint8Array {
  return bytes.length === bytes.buffer.byteLength ? new Uint8Array(bytes.buffer) : new Uint8Array(bytes);
}
