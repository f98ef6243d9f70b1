import { checkLimit } from '../../core/limits.ts';
import { infinitySignOf } from '../../core/types/infinity.ts';
import { jsonArrayText, jsonObjectText } from '../../core/types/jsonb.ts';
import type { SqlType } from '../../core/types/sql-type.ts';
import { JSONB } from '../../core/types/sql-type.ts';
import { finiteRangeOf, fitsType } from '../../core/types/value.ts';
import { allValid, nullVector, setNull, vectorOf } from '../../core/vectors/build.ts';
import { type IntegerVector, integerWords, rangeOfIntegers, resizeIntegers } from '../../core/vectors/integers.ts';
import { bytesOf, isValid } from '../../core/vectors/read.ts';
import { concatVectors, rowCountOf, takeRows, takeStrings } from '../../core/vectors/slice.ts';
import type { Vector } from '../../core/vectors/vector.ts';
import type { TypedLists } from '../arrays.ts';
import { declaredIntegers } from '../declared-types.ts';
import { jsonbOfMap, jsonbOfRows } from '../json-text.ts';
import { REMEMBERED_TYPES_KEY, remembersArrays, restoreArrays, restoreType } from '../remembered-types.ts';
import { distinctNames, locatedError, type SourceBatch, type SourceColumn, type TypedVector } from '../source-batch.ts';
import { ArrowRows, damaged } from './buffers.ts';
import { integers, readScalars } from './scalars.ts';
import {
  type ArrowBatch,
  type ArrowData,
  type ArrowField,
  type ArrowTable,
  EXTENSION_KEY,
  emptyData,
  QUOIN_SCHEMA_KEY,
  TYPE_ID,
} from './shape.ts';

/** Slices hold about this many values, so that reading one takes a few milliseconds. */
const SLICE_VALUES = 2 ** 18;
const NESTED_SLICE_ROWS = 1024;
/** In one slice of a nested column. Each becomes a string for a moment. */
const MAX_NESTED_VALUES = 2 ** 23;
const NESTED: readonly number[] = [
  TYPE_ID.list,
  TYPE_ID.largeList,
  TYPE_ID.listView,
  TYPE_ID.largeListView,
  TYPE_ID.fixedSizeList,
  TYPE_ID.struct,
  TYPE_ID.map,
  TYPE_ID.union,
];

/** Copies Arrow arrays into vectors. Nested values become JSONB, unless arrays are asked for. */
export class ArrowBatchReader {
  private readonly wants: (name: string) => boolean;
  private readonly declaredType: ((name: string) => SqlType | undefined) | undefined;
  private readonly notes = new Set<string>();
  private readonly dictionaries = new WeakMap<object, TypedVector>();

  constructor(wants: (name: string) => boolean, declaredType?: (name: string) => SqlType | undefined) {
    this.wants = wants;
    this.declaredType = declaredType;
  }

  /** Gives at least one batch, so that a table without rows still has its columns. */
  *read(source: ArrowBatch | ArrowTable): Generator<SourceBatch> {
    const { fields, metadata } = source.schema;
    const isOwn = metadata?.has(QUOIN_SCHEMA_KEY) ?? false;
    const names = distinctNames(
      fields.map(({ name }) => name),
      this.notes,
    );
    const wanted = [...fields.keys()].filter((index) => this.wants(names[index]));
    const sliceRows = wanted.some((index) => NESTED.includes(fields[index].type.typeId))
      ? NESTED_SLICE_ROWS
      : 2 ** Math.floor(Math.log2(SLICE_VALUES / Math.max(4, wanted.length)));
    const slice = (arrays: readonly ArrowData[], start: number, rowCount: number): SourceBatch => {
      const columns = wanted.map((index): SourceColumn => {
        try {
          const field = fields[index];
          const rows = new ArrowRows(arrays[index], start, rowCount);
          const remembered = field.metadata?.get(REMEMBERED_TYPES_KEY);
          const wantsArrays = remembersArrays(remembered) || this.declaredType?.(names[index])?.kind === 'array';
          const lists = wantsArrays ? this.listsOf(rows) : undefined;
          const column = lists?.items ?? this.vectorOf(rows, field);
          if (isOwn && !couldBeSaved(column)) throw damaged();
          const restored = lists ? restoreArrays(lists, remembered, start) : restoreType(column, remembered, start);
          return { name: names[index], notNull: isOwn && !field.nullable, ...restored };
        } catch (error) {
          throw locatedError(`Column "${names[index]}"`, error);
        }
      });
      return { rowCount, columns, notes: [...this.notes] };
    };
    const filled = ('batches' in source ? source.batches : [source]).filter(
      ({ data }) => data.length > 0 && wanted.length > 0,
    );
    if (filled.length === 0)
      yield slice(
        fields.map(({ type }) => emptyData(type)),
        0,
        0,
      );
    for (const { data } of filled) {
      for (let start = 0; start < data.length; start += sliceRows) {
        yield slice(data.children, start, Math.min(sliceRows, data.length - start));
      }
    }
  }

  private vectorOf(rows: ArrowRows, field: ArrowField): TypedVector {
    const { typeId } = rows.data.type;
    if (typeId === TYPE_ID.dictionary) return this.decodeDictionary(rows, field);
    if (typeId === TYPE_ID.runEndEncoded) return this.decodeRuns(rows);
    if (!NESTED.includes(typeId)) return readScalars(rows, field.metadata?.get(EXTENSION_KEY), this.notes);
    const documents = this.jsonOf(rows, field).map((json) => (json === 'null' ? null : json));
    return { type: JSONB, vector: vectorOf(documents, JSONB) };
  }

  /** Undefined unless they are lists of scalars. */
  private listsOf(rows: ArrowRows): TypedLists | undefined {
    const { data, count, validity } = rows;
    if (data.type.typeId !== TYPE_ID.list && data.type.typeId !== TYPE_ID.largeList) return undefined;
    const [field] = data.type.children;
    if (NESTED.includes(field.type.typeId)) return undefined;
    const { first, offsets } = rows.offsets();
    return { offsets, validity, items: this.vectorOf(new ArrowRows(data.children[0], first, offsets[count]), field) };
  }

  private entriesOf({ dictionary, type }: ArrowData, field: ArrowField): TypedVector {
    const known = dictionary && this.dictionaries.get(dictionary);
    if (known) return known;
    const arrays = dictionary?.data.length ? dictionary.data : [emptyData(type.dictionary)];
    const parts = arrays.map((data) => this.vectorOf(new ArrowRows(data), field));
    const entries = { ...parts[0], vector: concatVectors(parts.map(({ vector }) => vector)) };
    if (dictionary) this.dictionaries.set(dictionary, entries);
    return entries;
  }

  private decodeDictionary(rows: ArrowRows, field: ArrowField): TypedVector {
    const entries = this.entriesOf(rows.data, field);
    const { bitWidth, isSigned } = rows.data.type.indices;
    const indices = declaredIntegers(integers(rows, bitWidth), bitWidth, isSigned).vector as IntegerVector;
    const codes = integerWords(resizeIntegers(indices, 4));
    const size = rowCountOf(entries.vector);
    let { validity } = rows;
    for (let row = 0; row < codes.length; row++) {
      if (!isValid(validity, row)) codes[row] = 0;
      else if (codes[row] < 0 || codes[row] >= size) throw damaged();
      else if (!isValid(entries.vector.validity, codes[row])) {
        validity ??= allValid(rows.count);
        setNull(validity, row);
      }
    }
    return {
      ...entries,
      vector: size === 0 ? nullVector(rows.count, entries.type) : lookUp(entries.vector, codes, validity),
    };
  }

  private decodeRuns({ data, start, count }: ArrowRows): TypedVector {
    const [ends, values] = data.children;
    const endOf = (run: number): number => Number(new ArrowRows(ends, run, 1).integer(ends.type.bitWidth));
    let first = 0;
    for (let last = ends.length - 1; first < last; ) {
      const middle = (first + last) >>> 1;
      if (endOf(middle) > start) last = middle;
      else first = middle + 1;
    }
    const runs = new Int32Array(count);
    let runCount = 0;
    for (let row = 0; row < count; runCount++) {
      const end = endOf(first + runCount) - start;
      if (end <= row) throw damaged();
      runs.fill(runCount, row, end);
      row = end;
    }
    const typed = this.vectorOf(new ArrowRows(values, first, runCount), data.type.children[1]);
    return { ...typed, vector: takeRows(typed.vector, runs) };
  }

  /** The JSON of each row. */
  private jsonOf(rows: ArrowRows, field: ArrowField): string[] {
    const { data, start, count, validity } = rows;
    const { typeId, children: fields, listSize } = data.type;
    checkLimit(count, MAX_NESTED_VALUES, `nested values in ${NESTED_SLICE_ROWS} rows`);
    if (!NESTED.includes(typeId)) return jsonbOfRows(this.vectorOf(rows, field));
    const child = (index: number, first: number, length: number, parent = data): string[] =>
      this.jsonOf(new ArrowRows(parent.children[index], first, length), parent.type.children[index]);
    const eachRow = (json: (row: number) => string): string[] =>
      Array.from({ length: count }, (_, row) => (isValid(validity, row) ? json(row) : 'null'));

    if (typeId === TYPE_ID.struct) {
      const members = fields.map((_, index) => child(index, start, count));
      const names = distinctNames(
        fields.map(({ name }) => name),
        this.notes,
      );
      return eachRow((row) => jsonObjectText(new Map(names.map((name, index) => [name, members[index][row]]))));
    }
    if (typeId === TYPE_ID.union) {
      return eachRow((row) => {
        const index = data.type.typeIdToChildIndex[data.typeIds?.[start + row] ?? -1];
        return child(index, Number(data.valueOffsets?.[start + row] ?? start + row), 1)[0];
      });
    }
    if (typeId === TYPE_ID.listView || typeId === TYPE_ID.largeListView) {
      const { valueOffsets, valueSizes } = data;
      return eachRow((row) =>
        jsonArrayText(child(0, Number(valueOffsets?.[start + row]), Number(valueSizes?.[start + row]))),
      );
    }
    if (typeId === TYPE_ID.fixedSizeList) {
      const items = child(0, start * listSize, count * listSize);
      return eachRow((row) => jsonArrayText(items.slice(row * listSize, (row + 1) * listSize)));
    }
    const { first, offsets } = rows.offsets();
    if (typeId === TYPE_ID.map) {
      const [keys, values] = [0, 1].map((index) => child(index, first, offsets[count], data.children[0]));
      const entries = keys.map((key, index) => [key, values[index]] as const);
      return eachRow((row) => jsonbOfMap(entries.slice(offsets[row], offsets[row + 1])));
    }
    const items = child(0, first, offsets[count]);
    return eachRow((row) => jsonArrayText(items.slice(offsets[row], offsets[row + 1])));
  }
}

/** Arrow has no checksums, but Quoin never writes a value that its type does not allow. */
function couldBeSaved({ type, vector, needsType }: TypedVector): boolean {
  const range = vector.layout === 'integer' && finiteRangeOf(type) ? rangeOfIntegers(vector) : undefined;
  const isAllowed = (value: bigint): boolean => fitsType(value, type) || infinitySignOf(value, type) !== 0;
  return !needsType && (!range || (isAllowed(range.min) && isAllowed(range.max)));
}

/** Strings stay as codes, with a copy of the dictionary, unless it is longer than the rows. */
function lookUp(entries: Vector, codes: Int32Array, validity: Uint8Array | undefined): Vector {
  if (entries.layout !== 'bytes') return { ...takeRows(entries, codes), validity };
  if (rowCountOf(entries) > codes.length)
    return { layout: 'bytes', ...takeStrings(entries, codes, validity), validity };
  const dictionary = { offsets: entries.offsets.slice(), values: entries.values.slice() };
  return { layout: 'dictionary', width: 4, values: bytesOf(codes), dictionary, validity };
}
