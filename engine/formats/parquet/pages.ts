import type { CompressionCodec, Encoding, SchemaElement } from 'hyparquet';
import { parquetHeader } from 'hyparquet/src/column.js';
import { decompressPage } from 'hyparquet/src/datapage.js';
import type { PageHeader } from 'hyparquet/src/types.js';
import { sameType, typeName } from '../../../planner/types/sql-type.ts';
import { bytesOf, viewOf } from '../../vectors/read.ts';
import { concatVectors, rowCountOf, takeRows, withoutDictionary } from '../../vectors/slice.ts';
import type { Vector } from '../../vectors/vector.ts';
import { inputError, type TypedVector } from '../source-batch.ts';
import { CODECS } from './codecs.ts';
import { decodeValues } from './encodings.ts';
import { readHybrid } from './hybrid.ts';
import { applyLogicalType } from './logical-types.ts';

/** One row group's pages of a column that has no children. */
export interface LeafChunk {
  readonly bytes: Uint8Array;
  readonly codec: CompressionCodec;
  readonly element: SchemaElement;
  /** How many levels it has: one for each value, NULL and empty list. */
  readonly levelCount: number;
  readonly maxDefinition: number;
  readonly maxRepetition: number;
}

export interface Leaf {
  /** The values that are not NULL. */
  readonly values: TypedVector;
  /** For each page. They are empty where the greatest level is 0. */
  readonly definitions: readonly Int32Array[];
  readonly repetitions: readonly Int32Array[];
}

interface DataPage {
  readonly count: number;
  readonly encoding: Encoding;
  readonly definitions: Int32Array;
  readonly repetitions: Int32Array;
  readonly body: Uint8Array;
}

/** `claim` is told of each page's bytes before they are unpacked, and throws if there is no room for them. */
export function readLeaf(chunk: LeafChunk, notes: Set<string>, claim: (bytes: number) => void): Leaf {
  const { bytes, element, maxDefinition } = chunk;
  const none = applyLogicalType(decodeValues(new Uint8Array(0), 0, 'PLAIN', element), element, notes);
  const decode = (body: Uint8Array, count: number, encoding: Encoding): Vector => {
    const { type, vector } = applyLogicalType(decodeValues(body, count, encoding, element), element, notes);
    if (!sameType(type, none.type)) throw inputError(`a value does not fit the declared ${typeName(none.type)}`);
    return vector;
  };
  const reader = { view: viewOf(bytes), offset: 0 };
  const leaf = { definitions: [] as Int32Array[], repetitions: [] as Int32Array[] };
  const vectors: Vector[] = [];
  let dictionary = none.vector;
  for (let levelsLeft = chunk.levelCount; levelsLeft > 0; ) {
    const header = parquetHeader(reader);
    const packed = bytes.subarray(reader.offset, reader.offset + header.compressed_page_size);
    if (packed.length !== header.compressed_page_size) throw inputError('a page is cut short');
    reader.offset += packed.length;
    const { num_values: count = 0 } =
      header.data_page_header ?? header.data_page_header_v2 ?? header.dictionary_page_header ?? {};
    if (!(count >= 0 && header.uncompressed_page_size >= 0)) throw inputError('a page is damaged');
    claim(header.uncompressed_page_size + 4 * count);
    if (header.type === 'DICTIONARY_PAGE') {
      dictionary = decode(unpack(packed, header.uncompressed_page_size, chunk), count, 'PLAIN');
    } else if (header.type !== 'INDEX_PAGE') {
      const page =
        header.type === 'DATA_PAGE'
          ? firstVersionPage(packed, header, chunk)
          : secondVersionPage(packed, header, chunk);
      const valueCount = maxDefinition === 0 ? page.count : countOf(page.definitions, maxDefinition);
      if (valueCount > 0) {
        const isCoded = page.encoding.endsWith('DICTIONARY');
        vectors.push(
          isCoded ? lookUp(dictionary, page.body, valueCount) : decode(page.body, valueCount, page.encoding),
        );
      }
      leaf.definitions.push(page.definitions);
      leaf.repetitions.push(page.repetitions);
      levelsLeft -= page.count;
    }
  }
  return { ...leaf, values: { ...none, vector: vectors.length === 0 ? none.vector : joinPages(vectors) } };
}

function unpack(packed: Uint8Array, size: number, { codec }: LeafChunk): Uint8Array {
  return size === 0 ? new Uint8Array(0) : decompressPage(packed, size, codec, CODECS);
}

function readLevels(bytes: Uint8Array, greatest: number, count: number): Int32Array {
  return readHybrid({ view: viewOf(bytes), offset: 0 }, 32 - Math.clz32(greatest), greatest === 0 ? 0 : count);
}

/** The whole page is compressed, and each kind of level follows its length. */
function firstVersionPage(packed: Uint8Array, header: PageHeader, chunk: LeafChunk): DataPage {
  if (!header.data_page_header) throw inputError('a page is damaged');
  const { num_values: count, encoding } = header.data_page_header;
  let body = unpack(packed, header.uncompressed_page_size, chunk);
  const [repetitions, definitions] = [chunk.maxRepetition, chunk.maxDefinition].map((greatest) => {
    const end = greatest === 0 ? 0 : 4 + viewOf(body).getUint32(0, true);
    const levels = readLevels(body.subarray(4, end), greatest, count);
    body = body.subarray(end);
    return levels;
  });
  return { count, encoding, definitions, repetitions, body };
}

/** The levels come first, uncompressed. */
function secondVersionPage(packed: Uint8Array, header: PageHeader, chunk: LeafChunk): DataPage {
  const page = header.data_page_header_v2;
  if (!page) throw inputError('a page is damaged');
  const { num_values: count, encoding, repetition_levels_byte_length: middle } = page;
  const end = middle + page.definition_levels_byte_length;
  const rest = packed.subarray(end);
  return {
    count,
    encoding,
    repetitions: readLevels(packed.subarray(0, middle), chunk.maxRepetition, count),
    definitions: readLevels(packed.subarray(middle, end), chunk.maxDefinition, count),
    body: page.is_compressed === false ? rest : unpack(rest, header.uncompressed_page_size - end, chunk),
  };
}

function countOf(levels: Int32Array, level: number): number {
  let count = 0;
  for (let index = 0; index < levels.length; index++) if (levels[index] === level) count++;
  return count;
}

function areBelow(codes: Int32Array, size: number): boolean {
  const last = (size - 1) | 0;
  let signs = 0;
  for (let row = 0; row < codes.length; row++) signs |= codes[row] | (last - codes[row]);
  return signs >= 0;
}

/** Strings stay as codes. */
function lookUp(dictionary: Vector, body: Uint8Array, count: number): Vector {
  const codes = readHybrid({ view: viewOf(body), offset: 1 }, body[0], count);
  if (!areBelow(codes, rowCountOf(dictionary))) throw inputError('a page is damaged');
  if (dictionary.layout !== 'bytes') return takeRows(dictionary, codes);
  return { layout: 'dictionary', width: 4, values: bytesOf(codes), dictionary };
}

/** A writer stops using its dictionary once that grows too large. */
function joinPages(vectors: readonly Vector[]): Vector {
  const [first] = vectors;
  const shared = first.layout === 'dictionary' ? first.dictionary : undefined;
  if (vectors.every((vector) => vector.layout === 'dictionary' && vector.dictionary === shared))
    return concatVectors(vectors);
  return concatVectors(vectors.map((vector) => (vector.layout === 'dictionary' ? withoutDictionary(vector) : vector)));
}
