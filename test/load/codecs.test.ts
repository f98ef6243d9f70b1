import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { loadCodec } from '../../formats/codecs/codecs.ts';

describe.each(['snappy', 'gzip', 'zstd'] as const)('%s', (name) => {
  test('gives back what it packed, in a buffer of its own', async () => {
    const { compress, decompress } = await loadCodec(name);
    const roundTrip = fc.property(
      fc.uint8Array({ maxLength: 300 }),
      fc.integer({ min: 1, max: 900 }),
      (part, times) => {
        const bytes = Buffer.concat(Array.from({ length: times }, () => part));
        const unpacked = decompress(compress(bytes), bytes.length);
        expect(bytes.equals(unpacked)).toBe(true);
        expect(unpacked.buffer.byteLength).toBe(bytes.length);
      },
    );
    fc.assert(roundTrip, { seed: 1, numRuns: 60 });
  });

  test('refuses data that passes its limit or is cut short', async () => {
    const { compress, decompress } = await loadCodec(name);
    const packed = compress(Uint8Array.from({ length: 100_000 }, (_, at) => at % 251));
    expect(() => decompress(packed, 99_999)).toThrow();
    expect(() => decompress(packed.subarray(0, -1), 100_000)).toThrow();
  });
});
