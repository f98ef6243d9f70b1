/*
 * What Quoin reads of apache-arrow's objects. A caller's table may come from any copy or version of the library,
 * so it is recognised by shape, and none of its methods are called.
 */

/** The Arrow format's own numbers for its types. */
export const TYPE_ID = {
  dictionary: -1,
  null: 1,
  int: 2,
  float: 3,
  binary: 4,
  utf8: 5,
  bool: 6,
  decimal: 7,
  date: 8,
  time: 9,
  timestamp: 10,
  interval: 11,
  list: 12,
  struct: 13,
  union: 14,
  fixedSizeBinary: 15,
  fixedSizeList: 16,
  map: 17,
  duration: 18,
  largeBinary: 19,
  largeUtf8: 20,
  largeList: 21,
  runEndEncoded: 22,
  binaryView: 23,
  utf8View: 24,
  listView: 25,
  largeListView: 26,
} as const;

export const EXTENSION_KEY = 'ARROW:extension:name';
/** A schema's metadata has this key if Quoin wrote it. Then a field that is not nullable was declared NOT NULL. */
export const QUOIN_SCHEMA_KEY = 'quoin.schema';

/** Each kind of type has only the members that apply to it. */
export interface ArrowType {
  readonly typeId: number;
  readonly bitWidth: number;
  readonly isSigned: boolean;
  readonly precision: number;
  readonly scale: number;
  readonly unit: number;
  readonly timezone?: string | null;
  readonly byteWidth: number;
  readonly listSize: number;
  readonly children: readonly ArrowField[];
  /** Of a union: sparse or dense. */
  readonly mode: number;
  /** Of a dictionary. */
  readonly id: number;
  readonly indices: ArrowType;
  readonly dictionary: ArrowType;
  readonly typeIdToChildIndex: Readonly<Record<number, number>>;
}

export interface ArrowField {
  readonly name: string;
  readonly type: ArrowType;
  readonly nullable?: boolean;
  readonly metadata?: ReadonlyMap<string, string> | null;
}

/** A slice has its `values`, `valueOffsets` and `typeIds` already advanced. Only bitmaps start at `offset`. */
export interface ArrowData {
  readonly type: ArrowType;
  readonly length: number;
  readonly offset: number;
  readonly nullCount?: number;
  readonly nullBitmap?: Uint8Array | null;
  readonly values?: ArrayBufferView;
  readonly valueOffsets?: Int32Array | BigInt64Array;
  readonly valueSizes?: Int32Array | BigInt64Array;
  readonly typeIds?: Int8Array;
  readonly variadicBuffers?: readonly Uint8Array[];
  readonly children: readonly ArrowData[];
  readonly dictionary?: { readonly data: readonly ArrowData[] };
}

interface HasSchema {
  readonly schema: { readonly fields: readonly ArrowField[]; readonly metadata?: ReadonlyMap<string, string> | null };
}

export interface ArrowBatch extends HasSchema {
  readonly data: ArrowData;
}

export interface ArrowTable extends HasSchema {
  readonly batches: readonly ArrowBatch[];
}

export function isArrow(value: object): value is ArrowBatch | ArrowTable {
  const { schema, batches, data } = value as Partial<ArrowBatch & ArrowTable>;
  return Array.isArray(schema?.fields) && (Array.isArray(batches) || data?.type?.typeId === TYPE_ID.struct);
}

/** No rows of a type. */
export function emptyData(type: ArrowType): ArrowData {
  return { type, length: 0, offset: 0, children: (type.children ?? []).map((field) => emptyData(field.type)) };
}
