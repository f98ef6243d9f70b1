import { checkLimit, LIMITS } from '../../core/limits.ts';
import { LOAD_LIMITS } from '../source-batch.ts';
import type { FlatTable } from './flatbuffer.ts';
import { type ArrowField, type ArrowType, TYPE_ID } from './shape.ts';

/* The slots are those of Schema.fbs in the Arrow specification. */

export interface IpcSchema {
  readonly fields: readonly ArrowField[];
  readonly metadata: ReadonlyMap<string, string>;
  readonly isBigEndian: boolean;
  /** The type of each dictionary's entries, by its id. */
  readonly dictionaryTypes: ReadonlyMap<number, ArrowType>;
}

const MILLISECOND = 1;
/** Tables may share children, so a small schema could otherwise spell out a vast one. */
const MAX_FIELDS = 16 * LIMITS.columns;

export function readSchema(schema: FlatTable): IpcSchema {
  const dictionaryTypes = new Map<number, ArrowType>();
  let fieldCount = 0;
  const readField = (field: FlatTable, depth: number): ArrowField => {
    checkLimit(depth, LOAD_LIMITS.nesting, 'levels of nesting');
    checkLimit(++fieldCount, MAX_FIELDS, 'fields in a schema');
    const children = field.tables(5).map((child) => readField(child, depth + 1));
    const typeId = field.integer(2, 1);
    const details = field.table(3);
    const type = { typeId, children, ...(details && detailsOf(typeId, details, children.length)) } as ArrowType;
    const common = { name: field.text(0), nullable: field.integer(1, 1) !== 0, metadata: entriesOf(field, 6) };
    const encoding = field.table(4);
    if (!encoding) return { ...common, type };
    const id = encoding.integer(0, 8);
    dictionaryTypes.set(id, type);
    const index = encoding.table(1);
    const indices = index ? detailsOf(TYPE_ID.int, index, 0) : { bitWidth: 32, isSigned: true };
    return { ...common, type: { typeId: TYPE_ID.dictionary, id, indices, dictionary: type } as ArrowType };
  };
  const fields = schema.tables(1).map((field) => readField(field, 0));
  return { fields, metadata: entriesOf(schema, 2), isBigEndian: schema.integer(0, 2) !== 0, dictionaryTypes };
}

function entriesOf(table: FlatTable, slot: number): Map<string, string> {
  return new Map(table.tables(slot).map((entry) => [entry.text(0), entry.text(1)]));
}

function detailsOf(typeId: number, type: FlatTable, childCount: number): Partial<ArrowType> {
  switch (typeId) {
    case TYPE_ID.int:
      return { bitWidth: type.integer(0, 4), isSigned: type.integer(1, 1) !== 0 };
    case TYPE_ID.float:
      return { precision: type.integer(0, 2) };
    case TYPE_ID.decimal:
      return { precision: type.integer(0, 4), scale: type.integer(1, 4), bitWidth: type.integer(2, 4, 128) };
    case TYPE_ID.date:
    case TYPE_ID.duration:
      return { unit: type.integer(0, 2, MILLISECOND) };
    case TYPE_ID.time:
      return { unit: type.integer(0, 2, MILLISECOND), bitWidth: type.integer(1, 4, 32) };
    case TYPE_ID.timestamp:
      return { unit: type.integer(0, 2), timezone: type.text(1) };
    case TYPE_ID.interval:
      return { unit: type.integer(0, 2) };
    case TYPE_ID.fixedSizeBinary:
      return { byteWidth: type.integer(0, 4) };
    case TYPE_ID.fixedSizeList:
      return { listSize: type.integer(0, 4) };
    case TYPE_ID.union: {
      const ids = type.structs(1, 4, (view, at) => view.getInt32(at, true));
      const places = Array.from({ length: childCount }, (_, index) => [ids[index] ?? index, index]);
      return { mode: type.integer(0, 2), typeIdToChildIndex: Object.fromEntries(places) };
    }
    default:
      return {};
  }
}
