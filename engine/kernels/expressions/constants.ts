import type { SqlType } from '../../../planner/types/sql-type.ts';
import { rangeContains, type Value } from '../../../planner/types/value.ts';
import { firstWord } from '../../values/byte-strings.ts';
import { equal, less } from '../../values/compare.ts';
import {
  boolDatum,
  bytesDatum,
  type Datum,
  type Form,
  floatDatum,
  INT64,
  intDatum,
  wideDatum,
} from '../../values/datum.ts';
import { bytesOfValue, writeValue } from '../../values/host-value.ts';
import { type FieldFormat, loadDatum } from '../../values/row-layout.ts';
import { type I32, i32 } from '../../wasm/scalars.ts';
import type { Kernel } from '../kernel.ts';

type Constant = Exclude<Value, null>;

/** Up to this many values, a list is tested one by one with no branch. */
const MAX_UNROLLED = 8;

export function constantOf(k: Kernel, value: Constant, form: Form): Datum {
  if (typeof value === 'boolean') return boolDatum(k.i32(value ? 1 : 0));
  if (typeof value === 'number') return floatDatum(k.f64(value));
  if (typeof value === 'bigint') {
    return form === 'wide' ? wideDatum(k.i64(value), k.i64(value >> 64n)) : intDatum(k.i64(value));
  }
  if (typeof value === 'string' || value instanceof Uint8Array) {
    const bytes = bytesOfValue(value);
    return bytesDatum(k.constantBytes(bytes), k.i32(bytes.length));
  }
  return wideDatum(k.i64(value.micros), k.i64((BigInt(value.months) << 32n) | BigInt(value.days >>> 0)));
}

export function equalsConstant(k: Kernel, type: SqlType, datum: Datum, value: Constant): I32 {
  if (datum.form === 'bytes' && (typeof value === 'string' || value instanceof Uint8Array)) {
    const bytes = bytesOfValue(value);
    if (bytes.length <= 8) {
      const word = k.i64(bytes.reduceRight((sum, byte) => (sum << 8n) | BigInt(byte), 0n));
      return datum.length.eq(k.i32(bytes.length)).and(firstWord(datum.address, datum.length).eq(word));
    }
  }
  return equal(k.f, type, datum, constantOf(k, value, fits64Bits(value) ? 'int' : 'wide'));
}

export function isAmong(k: Kernel, type: SqlType, datum: Datum, values: readonly Value[]): I32 {
  const possible = values.filter(
    (value): value is Constant => value !== null && (datum.form !== 'int' || fits64Bits(value)),
  );
  if (possible.length > MAX_UNROLLED && type.kind !== 'interval') return searchSorted(k, type, datum, possible);
  const found = k.f.variable(i32(0));
  for (const value of possible) k.f.set(found, found.or(equalsConstant(k, type, datum, value)));
  return found;
}

/** A binary search whose steps do not branch on the data. */
function searchSorted(k: Kernel, type: SqlType, datum: Datum, values: readonly Constant[]): I32 {
  const { f } = k;
  const { arena } = k.program;
  const { form } = datum;
  const width = form === 'wide' ? 16 : 8;
  const format: FieldFormat = { type, form, width, offset: 0 };
  const sorted = values
    .map((value) => (typeof value === 'string' ? bytesOfValue(value) : value))
    .sort(compareConstants);
  const table = arena.allocate(sorted.length * width);
  for (const [index, value] of sorted.entries()) {
    writeValue(arena.heap, format, table + index * width, value, (bytes) => arena.allocate(bytes));
  }
  const first = f.variable(k.i32(table));
  const count = f.variable(k.i32(sorted.length));
  f.while(count.gtU(1), () => {
    const half = f.let(count.shrU(1));
    const middle = f.let(first.add(half.mul(width)));
    f.set(first, less(f, type, datum, loadDatum(f, form, width, middle, 0)).select<I32>(first, middle));
    f.set(count, count.sub(half));
  });
  return equal(f, type, datum, loadDatum(f, form, width, first, 0));
}

function compareConstants(a: Constant, b: Constant): number {
  if (a instanceof Uint8Array && b instanceof Uint8Array) return Buffer.compare(a, b);
  if (Number.isNaN(a) || Number.isNaN(b)) return Number(Number.isNaN(a)) - Number(Number.isNaN(b));
  return a < b ? -1 : a > b ? 1 : 0;
}

function fits64Bits(value: Constant): boolean {
  return typeof value !== 'bigint' || rangeContains(INT64, { min: value, max: value });
}
