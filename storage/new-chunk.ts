import { compressText, TEXT_BYTES } from '../core/phrases/compress.ts';
import type { CompressedText } from '../core/phrases/format.ts';
import type { Range } from '../core/types/value.ts';
import type { VectorOf } from '../core/vectors/read.ts';
import { bytesOf } from '../core/vectors/read.ts';
import { concatOffsets, concatValidity } from '../core/vectors/slice.ts';
import type { Packing, Vector } from '../core/vectors/vector.ts';
import { lengthOf, withWorkbench } from '../core/vectors/workbench.ts';
import type { Slabs } from './slabs.ts';
import { footprintOf } from './slabs.ts';
import type { Chunk } from './table-version.ts';

/** A chunk's buffers and facts, ready to be written to a slab. */
export class NewChunk {
  private readonly values: readonly Uint8Array[];
  private readonly offsets?: Uint8Array;
  private readonly validity?: Uint8Array;
  private readonly packing?: Packing;

  /** Joins slices of one encoding. `compressed` has their strings. */
  constructor(
    slices: readonly Vector[],
    private readonly range?: Range,
    private readonly compressed?: CompressedText,
  ) {
    const [first] = slices;
    this.values = compressed ? [compressed.bytes] : slices.map(({ values }) => values);
    this.offsets = first.layout === 'bytes' ? bytesOf(concatOffsets(slices as VectorOf<'bytes'>[])) : undefined;
    this.validity = concatValidity(slices);
    this.packing = first.layout === 'numeric' ? first.packing : undefined;
  }

  /** The bytes of a slab that it will take. */
  get footprint(): number {
    const { values, offsets, validity } = this;
    return (
      footprintOf(lengthOf(values)) +
      (offsets ? footprintOf(offsets.length) : 0) +
      (validity ? footprintOf(validity.length) : 0)
    );
  }

  /** Copies it into room already made. */
  writeTo(slabs: Slabs): Chunk {
    const { values, offsets, validity, range, packing, compressed } = this;
    return {
      values: slabs.write(values),
      offsets: offsets && slabs.write([offsets]),
      validity: validity && slabs.write([validity]),
      range,
      packing,
      compression: compressed && { textBytes: compressed.textBytes, phraseCount: compressed.phraseCount },
    };
  }
}

export function footprintOfAll(chunks: readonly NewChunk[]): number {
  return chunks.reduce((sum, { footprint }) => sum + footprint, 0);
}

/** The strings of some slices as phrases, if they are strings and that pays. */
export function compressSlices(slices: readonly Vector[]): CompressedText | undefined {
  const texts = slices.map(({ values }) => values);
  if (slices[0].layout !== 'bytes' || lengthOf(texts) < TEXT_BYTES.least) return undefined;
  return withWorkbench((bench) => {
    const text = compressText(bench, texts);
    return text && { ...text, bytes: bench.copy(text.bytes.byteOffset, text.bytes.length) };
  });
}
