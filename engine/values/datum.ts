import { internalError } from '../../core/errors.ts';
import { isBytes, isFloat, type SqlType } from '../../core/types/sql-type.ts';
import { type Range, rangeContains, signedRange } from '../../core/types/value.ts';
import type { Operand } from '../../wasm/operand.ts';
import { type F64, f64, type I32, type I64, i32, i64 } from '../../wasm/scalars.ts';

/** A non-NULL SQL value in a kernel's registers. `formOf` says which form a value takes. */
export type Datum =
  /** BOOLEAN as 0 or 1, and the NULL type. */
  | { readonly form: 'bool'; readonly bit: I32 }
  /** Any type whose values are bigints, when its range fits 64 bits. */
  | { readonly form: 'int'; readonly value: I64 }
  /** A DECIMAL that may not fit 64 bits. Also INTERVAL: microseconds in `low`, `months << 32 | days` in `high`. */
  | { readonly form: 'wide'; readonly low: I64; readonly high: I64 }
  /** DOUBLE, and REAL widened. */
  | { readonly form: 'float'; readonly value: F64 }
  /** TEXT, BYTEA, UUID and JSONB. It is safe to read 32 bytes past the end, though they hold anything. */
  | { readonly form: 'bytes'; readonly address: I32; readonly length: I32 };

export type Form = Datum['form'];
export type DatumOf<F extends Form> = Extract<Datum, { form: F }>;

/** What is certain of a value before it is computed. */
export interface Domain {
  readonly type: SqlType;
  /** Exact bounds, present for every type whose values are bigints. */
  readonly range?: Range;
}

export const INT64: Range = signedRange(64);

export function formOf({ type, range }: Domain): Form {
  if (range) return type.kind !== 'decimal' || rangeContains(INT64, range) ? 'int' : 'wide';
  if (isFloat(type)) return 'float';
  if (isBytes(type)) return 'bytes';
  return type.kind === 'interval' ? 'wide' : 'bool';
}

export const boolDatum = (bit: I32): DatumOf<'bool'> => ({ form: 'bool', bit });
export const intDatum = (value: I64): DatumOf<'int'> => ({ form: 'int', value });
export const wideDatum = (low: I64, high: I64): DatumOf<'wide'> => ({ form: 'wide', low, high });
export const floatDatum = (value: F64): DatumOf<'float'> => ({ form: 'float', value });
export const bytesDatum = (address: I32, length: I32): DatumOf<'bytes'> => ({ form: 'bytes', address, length });

/** Narrows a datum to the form that its type guarantees. */
export function asForm<F extends Form>(form: F, datum: Datum): DatumOf<F> {
  if (datum.form !== form) throw internalError(`a ${datum.form} value stands where a ${form} one must`);
  return datum as DatumOf<F>;
}

/** Moves a number between 64 and 128 bits. The value must fit. */
export function inForm(form: Form, datum: Datum): Datum {
  if (form === 'wide' && datum.form === 'int') return wideDatum(datum.value, datum.value.shr(63));
  if (form === 'int' && datum.form === 'wide') return intDatum(datum.low);
  return asForm(form, datum);
}

export function partsOf(datum: Datum): Operand[] {
  switch (datum.form) {
    case 'bool':
      return [datum.bit];
    case 'wide':
      return [datum.low, datum.high];
    case 'bytes':
      return [datum.address, datum.length];
    default:
      return [datum.value];
  }
}

/** Builds a datum of the same form from each register in turn. */
export function mapParts(datum: Datum, change: <T extends Operand>(part: T, index: number) => T): Datum {
  switch (datum.form) {
    case 'bool':
      return boolDatum(change(datum.bit, 0));
    case 'int':
      return intDatum(change(datum.value, 0));
    case 'float':
      return floatDatum(change(datum.value, 0));
    case 'wide':
      return wideDatum(change(datum.low, 0), change(datum.high, 1));
    case 'bytes':
      return bytesDatum(change(datum.address, 0), change(datum.length, 1));
  }
}

export function zeroDatum(form: Form): Datum {
  switch (form) {
    case 'bool':
      return boolDatum(i32(0));
    case 'int':
      return intDatum(i64(0));
    case 'float':
      return floatDatum(f64(0));
    case 'wide':
      return wideDatum(i64(0), i64(0));
    case 'bytes':
      return bytesDatum(i32(0), i32(0));
  }
}
