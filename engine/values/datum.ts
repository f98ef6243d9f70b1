import { internalError } from '../../core/errors.ts';
import { type Alignment, hasOneScale } from '../../core/types/alignment.ts';
import { powerOfTen } from '../../core/types/decimal.ts';
import { isBytes, isFloat, MAX_DECIMAL_DIGITS, type SqlType } from '../../core/types/sql-type.ts';
import { type Range, rangeContains, signedRange } from '../../core/types/value.ts';
import type { Operand } from '../../wasm/operand.ts';
import { type F64, f64, type I32, type I64, i32, i64 } from '../../wasm/scalars.ts';

// A datum is one SQL value in a kernel's registers. Its *form* says which registers those are.

/** A non-NULL SQL value in a kernel's registers. `formOf` says which form a value takes. */
export type Datum =
  /** BOOLEAN as 0 or 1, and the NULL type. */
  | { readonly form: 'bool'; readonly bit: I32 }
  /** Any type whose values are bigints, when its range fits 64 bits. */
  | { readonly form: 'int'; readonly value: I64 }
  /** A DECIMAL that may not fit 64 bits. Also INTERVAL: microseconds in `low`, `months << 32 | days` in `high`. */
  | { readonly form: 'wide'; readonly low: I64; readonly high: I64 }
  /** A NUMERIC whose digits at the largest scale fit 64 bits. `scale` is its own, and only decides how it is written. */
  | { readonly form: 'aligned'; readonly value: I64; readonly scale: I32; readonly alignment: Alignment }
  /** Any other NUMERIC: its digits in 128 bits, and its scale. */
  | { readonly form: 'loose'; readonly low: I64; readonly high: I64; readonly scale: I32 }
  /** DOUBLE, and REAL widened. */
  | { readonly form: 'float'; readonly value: F64 }
  /** TEXT, BYTEA, UUID and JSONB. It is safe to read 32 bytes past the end, though they hold anything. */
  | { readonly form: 'bytes'; readonly address: I32; readonly length: I32 };

export type DatumOf<F extends Datum['form']> = Extract<Datum, { form: F }>;
/** How values are held. Aligned ones are told by their alignment, without which their registers mean nothing. */
export type Form = Exclude<Datum['form'], 'aligned'> | Alignment;

/** What is certain of a value before it is computed. */
export interface Domain {
  readonly type: SqlType;
  /** Exact bounds, present for every type whose values are bigints. */
  readonly range?: Range;
  /** Present for a NUMERIC that is held aligned. */
  readonly alignment?: Alignment;
}

export const INT64: Range = signedRange(64);

/** 10^18 is the last power of ten in 64 bits. */
export const LAST_NARROW_POWER = 18;

/** The alignment, if kernels can hold its values aligned. */
export function ifAlignable(alignment: Alignment | undefined): Alignment | undefined {
  if (!alignment) return undefined;
  const { minScale, maxScale, range } = alignment;
  const fits =
    maxScale <= MAX_DECIMAL_DIGITS && maxScale - minScale <= LAST_NARROW_POWER && rangeContains(INT64, range);
  return fits ? alignment : undefined;
}

export function formOf({ type, range, alignment }: Domain): Form {
  if (type.kind === 'numeric') return alignment ?? 'loose';
  if (range) return type.kind !== 'decimal' || rangeContains(INT64, range) ? 'int' : 'wide';
  if (isFloat(type)) return 'float';
  if (isBytes(type)) return 'bytes';
  return type.kind === 'interval' ? 'wide' : 'bool';
}

export const boolDatum = (bit: I32): DatumOf<'bool'> => ({ form: 'bool', bit });
export const intDatum = (value: I64): DatumOf<'int'> => ({ form: 'int', value });
export const wideDatum = (low: I64, high: I64): DatumOf<'wide'> => ({ form: 'wide', low, high });
export const looseDatum = (low: I64, high: I64, scale: I32): DatumOf<'loose'> => ({ form: 'loose', low, high, scale });
export const floatDatum = (value: F64): DatumOf<'float'> => ({ form: 'float', value });
export const bytesDatum = (address: I32, length: I32): DatumOf<'bytes'> => ({ form: 'bytes', address, length });

export function alignedDatum(value: I64, scale: I32, alignment: Alignment): DatumOf<'aligned'> {
  return { form: 'aligned', value, scale, alignment };
}

export function formOfDatum(datum: Datum): Form {
  return datum.form === 'aligned' ? datum.alignment : datum.form;
}

/** A constant if it can be. */
export function ownScale({ scale, alignment }: DatumOf<'aligned'>): I32 {
  return hasOneScale(alignment) ? i32(alignment.maxScale) : scale;
}

/** Ten to a power of at most `most`. It reads the exponent once for each bit that this may have. */
export function tenToThe(exponent: I32, most = LAST_NARROW_POWER): I64 {
  const factors = [1, 2, 4, 8, 16]
    .filter((bit) => bit <= most)
    .map((bit) => exponent.and(bit).select(i64(powerOfTen(bit)), i64(1)));
  return factors.length > 0 ? factors.reduce((a, b) => a.mul(b)) : i64(1);
}

/** Narrows a datum to the form that its type guarantees. */
export function asForm<F extends Datum['form']>(form: F, datum: Datum): DatumOf<F> {
  if (datum.form !== form) throw internalError(`a ${datum.form} value stands where a ${form} one must`);
  return datum as DatumOf<F>;
}

/** Moves a number between 64 and 128 bits, or an aligned one to a wider form. The value must fit. */
export function inForm(form: Form, datum: Datum): Datum {
  if (typeof form === 'object') {
    const aligned = asForm('aligned', datum);
    const shift = form.maxScale - aligned.alignment.maxScale;
    return alignedDatum(shift > 0 ? aligned.value.mul(powerOfTen(shift)) : aligned.value, ownScale(aligned), form);
  }
  if (form === 'loose' && datum.form === 'aligned') {
    const { minScale, maxScale } = datum.alignment;
    const padding = tenToThe(i32(maxScale).sub(datum.scale), maxScale - minScale);
    const digits = minScale === maxScale ? datum.value : datum.value.div(padding);
    return looseDatum(digits, datum.value.shr(63), ownScale(datum));
  }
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
    case 'aligned':
      return [datum.value, datum.scale];
    case 'loose':
      return [datum.low, datum.high, datum.scale];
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
    case 'aligned':
      return alignedDatum(change(datum.value, 0), change(datum.scale, 1), datum.alignment);
    case 'loose':
      return looseDatum(change(datum.low, 0), change(datum.high, 1), change(datum.scale, 2));
    case 'bytes':
      return bytesDatum(change(datum.address, 0), change(datum.length, 1));
  }
}

export function zeroDatum(form: Form): Datum {
  if (typeof form === 'object') return alignedDatum(i64(0), i32(form.minScale), form);
  switch (form) {
    case 'loose':
      return looseDatum(i64(0), i64(0), i32(0));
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
