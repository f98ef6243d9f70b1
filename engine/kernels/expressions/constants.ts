import type { Alignment } from '../../../core/types/alignment.ts';
import type { ExactNumber } from '../../../core/types/decimal.ts';
import { compareNumbers, isNumericValue } from '../../../core/types/numeric.ts';
import type { SqlType } from '../../../core/types/sql-type.ts';
import { type Interval, type Range, rangeContains, rangeOfType, type Value } from '../../../core/types/value.ts';
import type { Expr, InList } from '../../../planner/logical/expr.ts';
import { MAX_SLOTTED_LIST } from '../../../planner/prepare/placeholders.ts';
import { type I32, i32 } from '../../../wasm/scalars.ts';
import { equalBytes, firstWord } from '../../values/byte-strings.ts';
import { equal, less } from '../../values/compare.ts';
import {
  alignedDatum,
  boolDatum,
  bytesDatum,
  type Datum,
  floatDatum,
  formOf,
  INT64,
  ifAlignable,
  intDatum,
  looseDatum,
  wideDatum,
} from '../../values/datum.ts';
import { bytesOfValue, writeValue } from '../../values/host-value.ts';
import { isNumericDatum } from '../../values/numeric-order.ts';
import type { FieldFormat } from '../../values/row-layout.ts';
import { loadDatum, scaleBytesOf } from '../../values/row-layout.ts';
import type { Late, Run } from '../run.ts';
import type { Columns } from './columns.ts';
import type { Row } from './row.ts';

// How a kernel reads the constants of a query, and compares values with them.

export type Constant = Exclude<Value, null>;

/** The value of a placeholder, or of a literal other than NULL. */
export function constantIn(expr: Expr): Late<Constant> | undefined {
  if (expr.kind === 'placeholder') return (run) => run.values[expr.slot] as Constant;
  return expr.kind === 'literal' && expr.value !== null ? () => expr.value as Constant : undefined;
}

export function constantsIn({ slots, values }: InList): Late<readonly Constant[]> {
  return (run) => (slots?.map((slot) => run.values[slot]) ?? values) as readonly Constant[];
}

/** The bits that a number takes besides its sign, negated if it is negative. Nearby values get the same code. */
export function magnitudeOf(value: Constant): number {
  if (typeof value !== 'bigint' || value === 0n) return 0;
  return value < 0n ? 1 - value.toString(2).length : value.toString(2).length;
}

export function rangeOfMagnitude(magnitude: number): Range {
  const low = magnitude === 0 ? 0n : 1n << BigInt(Math.abs(magnitude) - 1);
  const high = magnitude === 0 ? 0n : 2n * low - 1n;
  return magnitude < 0 ? { min: -high, max: -low } : { min: low, max: high };
}

/** The code comes to depend on a NUMERIC's scale and magnitude. */
export function alignmentOfConstant(columns: Pick<Columns, 'decide'>, constant: Late<Constant>): Alignment | undefined {
  const scale = columns.decide((run) => (constant(run) as ExactNumber).scale);
  const magnitude = columns.decide((run) => magnitudeOf((constant(run) as ExactNumber).unscaled));
  return ifAlignable({ minScale: scale, maxScale: scale, range: rangeOfMagnitude(magnitude) });
}

export function constantOf({ k, columns }: Row, type: SqlType, constant: Late<Constant>): Datum {
  const as =
    <T extends Constant, Part>(part: (value: T) => Part): Late<Part> =>
    (run) =>
      part(constant(run) as T);
  const same = <T>(value: T): T => value;
  if (type.kind === 'interval') {
    const high = ({ months, days }: Interval): bigint => (BigInt(months) << 32n) | BigInt(days >>> 0);
    return wideDatum(k.i64(as(({ micros }: Interval) => micros)), k.i64(as(high)));
  }
  if (type.kind === 'numeric') {
    const alignment = alignmentOfConstant(columns, constant);
    const low = k.i64(as(({ unscaled }: ExactNumber) => unscaled));
    if (alignment) return alignedDatum(low, i32(alignment.maxScale), alignment);
    const high = k.i64(as(({ unscaled }: ExactNumber) => unscaled >> 64n));
    return looseDatum(low, high, k.i32(as(({ scale }: ExactNumber) => scale)));
  }
  const form = formOf({ type, range: rangeOfType(type) });
  if (form === 'bool') return boolDatum(k.i32(as(Number)));
  if (form === 'float') return floatDatum(k.f64(as<number, number>(same)));
  if (form === 'bytes') {
    const bytes = as((value: string) => bytesOfValue(value, type));
    const length = type.kind === 'jsonb' ? (run: Run) => bytes(run).length : as<string, number>(Buffer.byteLength);
    return bytesDatum(k.constantBytes(bytes), k.i32(length));
  }
  const low = k.i64(as<bigint, bigint>(same));
  const isNarrow = form === 'int' || columns.decide(as((value) => Math.abs(magnitudeOf(value)) < 64));
  return isNarrow ? intDatum(low) : wideDatum(low, k.i64(as((value: bigint) => value >> 64n)));
}

export function equalsConstant(row: Row, type: SqlType, datum: Datum, constant: Late<Constant>): I32 {
  const { f, k } = row;
  if (datum.form !== 'bytes') return equal(f, type, datum, constantOf(row, type, constant));
  const bytes = (run: Run): Uint8Array => bytesOfValue(constant(run) as string | Uint8Array, type);
  const length = k.i32((run) => bytes(run).length);
  const word = k.i64((run) =>
    bytes(run)
      .subarray(0, 8)
      .reduceRight((sum, byte) => (sum << 8n) | BigInt(byte), 0n),
  );
  // One word settles nearly every row, with no branch on the data.
  const same = f.variable(datum.length.eq(length).and(firstWord(datum.address, datum.length).eq(word)));
  f.if(same.and(length.gtU(8)), () =>
    f.set(same, equalBytes(f, datum.address, length, k.constantBytes(bytes), length)),
  );
  return same;
}

/** A short list is tested value by value, with no branch. */
export function isAmong(row: Row, datum: Datum, list: InList): I32 {
  const { type } = list.args[0];
  if (list.values.length > MAX_SLOTTED_LIST && type.kind !== 'interval')
    return searchSorted(row, type, datum, list.values);
  const constants = constantsIn(list);
  const found = row.f.variable(i32(0));
  for (const index of list.values.keys()) {
    row.f.set(found, found.or(equalsConstant(row, type, datum, (run) => constants(run)[index])));
  }
  return found;
}

/** A binary search whose steps do not branch on the data. */
function searchSorted({ f, k }: Row, type: SqlType, datum: Datum, values: readonly Value[]): I32 {
  const form = isNumericDatum(datum) ? 'loose' : datum.form;
  const width = form === 'wide' || form === 'loose' ? 16 : 8;
  const stride = width + scaleBytesOf(form);
  const format: FieldFormat = { type, form, width, offset: 0 };
  const sorted = (values as readonly Constant[])
    .filter((value) => form !== 'int' || rangeContains(INT64, { min: value as bigint, max: value as bigint }))
    .map((value) => (typeof value === 'string' ? bytesOfValue(value, type) : value))
    .sort(compareConstants);
  if (sorted.length === 0) return i32(0);
  const writeTable = ({ heap, jobArena }: Run): number => {
    const table = jobArena.allocate(sorted.length * stride);
    for (const [index, value] of sorted.entries()) {
      writeValue(heap, format, table + index * stride, value, (bytes) => jobArena.allocate(bytes));
    }
    return table;
  };
  const first = f.variable(k.i32(writeTable));
  const count = f.variable(k.i32(sorted.length));
  f.while(count.gtU(1), () => {
    const half = f.let(count.shrU(1));
    const middle = f.let(first.add(half.mul(stride)));
    f.set(first, less(f, type, datum, loadDatum(f, form, width, middle, 0)).select<I32>(first, middle));
    f.set(count, count.sub(half));
  });
  return equal(f, type, datum, loadDatum(f, form, width, first, 0));
}

function compareConstants(a: Constant, b: Constant): number {
  if (a instanceof Uint8Array && b instanceof Uint8Array) return Buffer.compare(a, b);
  if (isNumericValue(a) && isNumericValue(b)) return compareNumbers(a, b);
  if (Number.isNaN(a) || Number.isNaN(b)) return Number(Number.isNaN(a)) - Number(Number.isNaN(b));
  return a < b ? -1 : a > b ? 1 : 0;
}
