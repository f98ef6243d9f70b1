import { hasOneScale } from '../../core/types/alignment.ts';
import type { SqlType } from '../../core/types/sql-type.ts';
import { widthOf } from '../../core/vectors/build.ts';
import type { IntegerWidth } from '../../core/vectors/vector.ts';
import type { FunctionBuilder } from '../../wasm/function-builder.ts';
import { load, loadSigned, type Width } from '../../wasm/memory.ts';
import { type I32, i32 } from '../../wasm/scalars.ts';
import {
  alignedDatum,
  boolDatum,
  bytesDatum,
  type Datum,
  type Form,
  floatDatum,
  inForm,
  intDatum,
  looseDatum,
  mapParts,
  wideDatum,
} from './datum.ts';
import { type Cell, type Shape, storedForm, storedRange } from './shape.ts';

/** Where and how a row holds one value. It is plain data. */
export interface FieldFormat {
  readonly type: SqlType;
  readonly form: Form;
  readonly width: IntegerWidth;
  readonly offset: number;
  /** A byte that is 0 for NULL, so that a row of zeros is a row of NULLs. Absent if the value is never NULL. */
  readonly presenceOffset?: number;
}

export interface Field {
  readonly shape: Shape;
  readonly format: FieldFormat;
}

/** Lays out the rows of a hash map, an aggregation or a sort, each value as narrow as its shape allows. */
export class RowLayout {
  private used = 0;

  /** A positive multiple of four. */
  get size(): number {
    return Math.max(4, (this.used + 3) & ~3);
  }

  reserve(bytes: number): number {
    this.used += bytes;
    return this.used - bytes;
  }

  add(shape: Shape): Field {
    const width = storedWidth(shape);
    const offset = this.reserve(width + scaleBytesOf(storedForm(shape)));
    const presenceOffset = shape.nullable ? this.reserve(1) : undefined;
    return { shape, format: { type: shape.type, form: storedForm(shape), width, offset, presenceOffset } };
  }
}

export function storedWidth(shape: Shape): IntegerWidth {
  const range = storedRange(shape) ?? shape.alignment?.range;
  const form = storedForm(shape);
  return range ? widthOf(range) : form === 'wide' || form === 'loose' ? 16 : 8;
}

/** A NUMERIC's scale follows its digits, unless there is only one that it can have. */
export function scaleBytesOf(form: Form): number {
  return form === 'loose' ? 4 : typeof form === 'object' && !hasOneScale(form) ? 1 : 0;
}

/** Reads into locals. Bytes are an address and a length. */
export function loadDatum(f: FunctionBuilder, form: Form, width: IntegerWidth, address: I32, offset: number): Datum {
  return mapParts(datumAt(form, width, address, offset), (part) => f.let(part));
}

function datumAt(form: Form, width: IntegerWidth, address: I32, offset: number): Datum {
  if (typeof form === 'object') {
    const scale = hasOneScale(form) ? i32(form.maxScale) : load.u8(address, offset + width);
    return alignedDatum(loadSigned(width as Width, address, offset), scale, form);
  }
  switch (form) {
    case 'loose':
      return looseDatum(load.i64(address, offset), load.i64(address, offset + 8), load.i32(address, offset + 16));
    case 'bool':
      return boolDatum(load.u8(address, offset));
    case 'float':
      return floatDatum(width === 4 ? load.f32(address, offset).toF64() : load.f64(address, offset));
    case 'bytes':
      return bytesDatum(load.i32(address, offset), load.i32(address, offset + 4));
    default:
      if (width === 16) return inForm(form, wideDatum(load.i64(address, offset), load.i64(address, offset + 8)));
      return inForm(form, intDatum(loadSigned(width, address, offset)));
  }
}

export function storeDatum(f: FunctionBuilder, datum: Datum, width: IntegerWidth, address: I32, offset: number): void {
  switch (datum.form) {
    case 'bool':
      f.storeNarrow(1, address, datum.bit, offset);
      return;
    case 'int':
      f.storeNarrow(width as Width, address, datum.value, offset);
      return;
    case 'aligned':
      f.storeNarrow(width as Width, address, datum.value, offset);
      if (!hasOneScale(datum.alignment)) f.storeNarrow(1, address, datum.scale, offset + width);
      return;
    case 'loose':
      f.store(address, datum.low, offset);
      f.store(address, datum.high, offset + 8);
      f.store(address, datum.scale, offset + 16);
      return;
    case 'float':
      f.store(address, datum.value, offset);
      return;
    case 'wide':
      f.store(address, datum.low, offset);
      f.store(address, datum.high, offset + 8);
      return;
    case 'bytes':
      f.store(address, datum.address, offset);
      f.store(address, datum.length, offset + 4);
  }
}

export function loadField(f: FunctionBuilder, { format }: Field, row: I32): Cell {
  const { form, width, offset, presenceOffset } = format;
  return {
    datum: loadDatum(f, form, width, row, offset),
    isNull: presenceOffset === undefined ? undefined : f.let(load.u8(row, presenceOffset).isZero()),
  };
}

/** Stores the address of bytes, and not the bytes: the caller sees to it that they last. */
export function storeField(f: FunctionBuilder, { format }: Field, row: I32, { datum, isNull }: Cell): void {
  storeDatum(f, inForm(format.form, datum), format.width, row, format.offset);
  if (format.presenceOffset !== undefined) f.storeNarrow(1, row, isNull?.isZero() ?? i32(1), format.presenceOffset);
}
