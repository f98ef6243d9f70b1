import { crc32 } from 'node:zlib';
import { ByteWriter } from 'hyparquet-writer/src/bytewriter.js';
import { writePageHeader } from 'hyparquet-writer/src/datapage.js';
import { QuoinError } from '../../../core/errors.ts';
import { countNulls } from '../../../core/vectors/bitmap.ts';
import type { Lists } from '../../../core/vectors/lists.ts';
import { concatValidity, rowCountOf, withoutDictionary } from '../../../core/vectors/slice.ts';
import { type Workbench, withWorkbench } from '../../../core/vectors/workbench.ts';
import type { Codec } from '../../codecs/codecs.ts';
import { plainStrings } from '../plain-strings.ts';
import { boundsOf } from './bounds.ts';
import { type ChunkDictionary, type ChunkVector, dictionaryOf } from './dictionary.ts';
import { PACK_BITS, WRITE_CODES, WRITE_LEVELS, WRITE_LIST_LEVELS } from './hybrid.ts';
import type { Levels } from './list-levels.ts';
import { levelsOf } from './list-levels.ts';
import type { Encoding, PageHeader, ParquetType, SchemaElement, Statistics } from './metadata-types.ts';
import { type PlainVector, plainSizeOf, writePlain } from './plain.ts';

/** One column of one row group: its finished pages, and what the footer says of them. */
export interface EncodedChunk {
  readonly parts: readonly Uint8Array[];
  readonly rowCount: number;
  /** More than the rows, if they are lists. */
  readonly valueCount: number;
  readonly unpackedBytes: number;
  /** The size of the dictionary page, which comes first, or 0. */
  readonly dictionaryBytes: number;
  readonly statistics: Statistics;
}

/** A page ends with the vector that takes it past this size. */
const PAGE_BYTES = 2 ** 19;
/** Room for the size and the header of a page's levels, and for the headers of a few codes. */
const HEADROOM_BYTES = 64;

const rowsOf = (vectors: readonly ChunkVector[]): number => vectors.reduce((sum, each) => sum + rowCountOf(each), 0);
const sizeOf = (parts: readonly Uint8Array[]): number => parts.reduce((sum, { length }) => sum + length, 0);

/** With `lists`, each vector is the items of one of them. */
export function encodeChunk(
  vectors: readonly ChunkVector[],
  element: SchemaElement,
  codec: Codec | undefined,
  lists?: readonly Lists[],
): EncodedChunk {
  const rowCount = rowsOf(vectors);
  const nullCount = vectors.reduce((sum, vector) => sum + countNulls(vector.validity, rowCountOf(vector)), 0);
  if (nullCount > 0 && element.repetition_type === 'REQUIRED') {
    throw new QuoinError('INTERNAL', `The column "${element.name}" was taken to be NOT NULL, but has a NULL.`);
  }
  return withWorkbench((bench) => {
    const pages = new PageWriter(bench, element, codec, lists?.map(levelsOf));
    const dictionary = dictionaryOf(bench, vectors, rowCount - nullCount, element.type as ParquetType);
    if (dictionary) pages.writeCoded(vectors, dictionary);
    else pages.writePlain(vectors);
    const distinct = dictionary && element.type === 'BYTE_ARRAY' ? [entriesOf(bench, dictionary)] : vectors;
    const { parts, valueCount, unpackedBytes, dictionaryBytes } = pages;
    const absent = BigInt(valueCount - rowCount + nullCount);
    const statistics = { null_count: absent, ...(nullCount < rowCount && boundsOf(distinct, element)) };
    const listCount = lists?.reduce((sum, { offsets }) => sum + offsets.length - 1, 0);
    return { parts, rowCount: listCount ?? rowCount, valueCount, unpackedBytes, dictionaryBytes, statistics };
  });
}

function entriesOf(bench: Workbench, { entries, entriesEnd, size }: ChunkDictionary): ChunkVector {
  return plainStrings(bench.copy(entries, entriesEnd - entries), size);
}

class PageWriter {
  readonly parts: Uint8Array[] = [];
  valueCount = 0;
  unpackedBytes = 0;
  dictionaryBytes = 0;
  private readonly bench: Workbench;
  private readonly physical: ParquetType;
  private readonly hasLevels: boolean;
  private readonly codec: Codec | undefined;
  /** For each vector of items that is still to be written. */
  private readonly listLevels: Levels[] | undefined;

  constructor(bench: Workbench, element: SchemaElement, codec: Codec | undefined, listLevels: Levels[] | undefined) {
    this.listLevels = listLevels;
    this.bench = bench;
    this.physical = element.type as ParquetType;
    this.hasLevels = element.repetition_type === 'OPTIONAL';
    this.codec = codec;
  }

  /** Codes are small, so one page takes them all. */
  writeCoded(vectors: readonly ChunkVector[], { size, entries, entriesEnd, codes, codeCount }: ChunkDictionary): void {
    const header = { num_values: size, encoding: 'PLAIN' } as const;
    this.writePage(entries, entriesEnd, { type: 'DICTIONARY_PAGE', dictionary_page_header: header });
    this.dictionaryBytes = sizeOf(this.parts);
    const bits = Math.max(1, 32 - Math.clz32(size - 1));
    this.writeDataPage(vectors, 'RLE_DICTIONARY', 4 * codeCount, (out) =>
      this.bench.run(WRITE_CODES, codes, codeCount, bits, out),
    );
  }

  writePlain(vectors: readonly ChunkVector[]): void {
    let page: PlainVector[] = [];
    let pageBytes = 0;
    for (const [index, vector] of vectors.entries()) {
      const plain = vector.layout === 'dictionary' ? withoutDictionary(vector) : vector;
      page.push(plain);
      pageBytes += plainSizeOf(plain, this.physical);
      if (pageBytes < PAGE_BYTES && index < vectors.length - 1) continue;
      this.writeDataPage(page, 'PLAIN', pageBytes, (out) => this.writePlainValues(page, out));
      page = [];
      pageBytes = 0;
    }
  }

  private writePlainValues(vectors: readonly PlainVector[], out: number): number {
    const { bench, physical } = this;
    const writeAll = (start: number): number =>
      vectors.reduce((end, vector) => writePlain(bench, vector, physical, end), start);
    if (physical !== 'BOOLEAN') return writeAll(out);
    const words = bench.take(4 * rowsOf(vectors));
    return bench.run(PACK_BITS, words, (writeAll(words) - words) / 4, 1, out);
  }

  /** `writeValues` writes at most `valueBytes` at an address, and gives their end. */
  private writeDataPage(
    vectors: readonly ChunkVector[],
    encoding: Encoding,
    valueBytes: number,
    writeValues: (out: number) => number,
  ): void {
    const lists = this.listLevels?.splice(0, vectors.length);
    const count = lists?.reduce((sum, { definition }) => sum + definition.length, 0) ?? rowsOf(vectors);
    const levels = { definition_level_encoding: 'RLE', repetition_level_encoding: 'RLE' } as const;
    const header = { num_values: count, encoding, ...levels };
    this.valueCount += count;
    this.bench.scoped((bench) => {
      const start = bench.take(HEADROOM_BYTES + (lists ? count : Math.ceil(count / 8)) + valueBytes);
      const values = lists ? this.writeListLevels(lists, count, start) : this.writeValidity(vectors, count, start);
      this.writePage(start, writeValues(values), { type: 'DATA_PAGE', data_page_header: header });
    });
  }

  private writeValidity(vectors: readonly ChunkVector[], count: number, out: number): number {
    return this.hasLevels ? this.bench.run(WRITE_LEVELS, this.bench.place(concatValidity(vectors)), count, out) : out;
  }

  private writeListLevels(lists: readonly Levels[], count: number, out: number): number {
    const { bench } = this;
    const words = bench.take(4 * count);
    const write = (kind: keyof Levels, bits: number, at: number): number => {
      let filled = 0;
      for (const { [kind]: levels } of lists) {
        bench.words(words, count).set(levels, filled);
        filled += levels.length;
      }
      return bench.run(WRITE_LIST_LEVELS, words, count, bits, at);
    };
    return write('definition', 2, write('repetition', 1, out));
  }

  private writePage(
    start: number,
    end: number,
    kind: Pick<PageHeader, 'type' | 'data_page_header' | 'dictionary_page_header'>,
  ): void {
    const size = end - start;
    const body = this.codec ? this.codec.compress(this.bench.bytes(start, size)) : this.bench.copy(start, size);
    const writer = new ByteWriter();
    const sizes = { uncompressed_page_size: size, compressed_page_size: body.length };
    writePageHeader(writer, { ...kind, ...sizes, crc: crc32(body) | 0 });
    const header = new Uint8Array(writer.getBuffer());
    this.parts.push(header, body);
    this.unpackedBytes += header.length + size;
  }
}
