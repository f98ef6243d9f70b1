import { isCollated } from '../../core/types/collation.ts';
import type { SqlType } from '../../core/types/sql-type.ts';
import { MICROS_PER_DAY } from '../../core/types/value.ts';
import type { FunctionBuilder } from '../../wasm/function-builder.ts';
import { type F64, f64, type I32, type I64, i32, i64 } from '../../wasm/scalars.ts';
import { bigEndian, compareBytes, equalBytes, firstWord, hashBytes, MIXER } from './byte-strings.ts';
import { compareCollated, roughKeyOf } from './collated.ts';
import { asForm, type Datum, type DatumOf, INT64, inForm, wideDatum } from './datum.ts';
import { wideLess } from './int128.ts';
import { atOneScale, compareNumerics, isNumericDatum, numericHashWord, orderedNumericWord } from './numeric-order.ts';
import { anyNull, type Cell, unlessNull } from './shape.ts';

// Equality, order and hashing, which must agree: NaN equals itself and is the largest, -0 equals 0,
// a month equals 30 days, and 1.5 equals 1.50. Operands are held in locals.

export function equal(f: FunctionBuilder, type: SqlType, a: Datum, b: Datum): I32 {
  if (isNumericDatum(a)) {
    const digits = atOneScale(a, b);
    return digits ? digits[0].eq(digits[1]) : compareNumerics(f, a, b).isZero();
  }
  if (a.form === 'wide' || b.form === 'wide') {
    const [x, y] = [comparableWide(f, type, a), comparableWide(f, type, b)];
    return x.low.eq(y.low).and(x.high.eq(y.high));
  }
  switch (a.form) {
    case 'bool':
      return a.bit.eq(asForm('bool', b).bit);
    case 'int':
      return a.value.eq(asForm('int', b).value);
    case 'float': {
      const other = asForm('float', b).value;
      return a.value.eq(other).or(a.value.ne(a.value).and(other.ne(other)));
    }
    case 'bytes': {
      const other = asForm('bytes', b);
      return equalBytes(f, a.address, a.length, other.address, other.length);
    }
  }
}

export function less(f: FunctionBuilder, type: SqlType, a: Datum, b: Datum): I32 {
  if (isNumericDatum(a)) {
    const digits = atOneScale(a, b);
    return digits ? digits[0].lt(digits[1]) : compareNumerics(f, a, b).lt(0);
  }
  if (a.form === 'wide' || b.form === 'wide') {
    return wideLess(comparableWide(f, type, a), comparableWide(f, type, b));
  }
  switch (a.form) {
    case 'bool':
      return a.bit.ltU(asForm('bool', b).bit);
    case 'int':
      return a.value.lt(asForm('int', b).value);
    case 'float':
      return a.value.eq(a.value).and(a.value.ge(asForm('float', b).value).isZero());
    case 'bytes':
      return order(f, type, a, b).lt(0);
  }
}

/** Negative, zero or positive, as `a` sorts before, with or after `b`. */
export function order(f: FunctionBuilder, type: SqlType, a: Datum, b: Datum): I32 {
  if (a.form === 'loose') return compareNumerics(f, a, b);
  if (a.form !== 'bytes') return less(f, type, b, a).sub(less(f, type, a, b));
  const other = asForm('bytes', b);
  return f.call(isCollated(type) ? compareCollated : compareBytes, a.address, a.length, other.address, other.length)[0];
}

/** IS NOT DISTINCT FROM. */
export function indistinct(f: FunctionBuilder, type: SqlType, a: Cell, b: Cell): I32 {
  const same = unlessNull(anyNull([a, b]), equal(f, type, a.datum, b.datum));
  return a.isNull && b.isNull ? same.or(a.isNull.and(b.isNull)) : same;
}

/** An interval becomes whole days and the microseconds left over. */
export function comparableWide(f: FunctionBuilder, type: SqlType, datum: Datum): DatumOf<'wide'> {
  const wide = asForm('wide', inForm('wide', datum));
  if (type.kind !== 'interval') return wide;
  const rest = f.let(wide.low.rem(MICROS_PER_DAY));
  const borrow = f.let(rest.shr(63));
  const days = wide.high.shr(32).mul(30).add(wide.high.toI32().toI64()).add(wide.low.div(MICROS_PER_DAY));
  return wideDatum(f.let(rest.add(borrow.and(MICROS_PER_DAY))), f.let(days.add(borrow)));
}

/** Bits that are equal exactly when the numbers are. */
export function canonicalBits(value: F64): I64 {
  return value.eq(value).select(value.add(f64(0)).bits(), i64(0x7ff8_0000_0000_0000n));
}

/** The first bytes of a value, which never decrease as it grows. */
export function orderedBytes(f: FunctionBuilder, type: SqlType, datum: DatumOf<'bytes'>): DatumOf<'bytes'> {
  return isCollated(type) ? roughKeyOf(f, datum) : datum;
}

/** A signed word that never decreases as the value grows, whichever form holds it. */
export function orderedWord(f: FunctionBuilder, type: SqlType, datum: Datum): I64 {
  switch (datum.form) {
    case 'bool':
      return datum.bit.toI64U();
    case 'int':
      return datum.value;
    case 'float': {
      const bits = f.let(canonicalBits(datum.value));
      return bits.xor(bits.shr(63).shrU(1));
    }
    case 'aligned':
    case 'loose':
      return orderedNumericWord(f, datum);
    case 'bytes': {
      const { address, length } = orderedBytes(f, type, datum);
      return bigEndian(f, firstWord(address, length)).xor(INT64.min);
    }
    case 'wide': {
      const { low, high } = comparableWide(f, type, datum);
      return type.kind === 'interval' ? high : high.eq(low.shr(63)).select(low, high.shr(63).xor(INT64.max));
    }
  }
}

export interface Key extends Cell {
  readonly type: SqlType;
}

const NULL_WORD = 0x5bd1_e995_27d4_eb2fn;

/** Mixes keys into 64 bits, of which the high ones are the best. Equal keys hash alike whatever their widths. */
export function hashOf(f: FunctionBuilder, keys: readonly Key[]): I64 {
  return hashOfWord(f, wordOfKeys(f, keys));
}

export function hashOfWord(f: FunctionBuilder, word: I64): I64 {
  const product = f.let(word.mul(MIXER));
  return f.let(product.xor(product.shrU(32)).mul(MIXER));
}

/** A word that equal keys share. The last key is not mixed into it yet, so a lone integer gives itself. */
export function wordOfKeys(f: FunctionBuilder, keys: readonly Key[]): I64 {
  let word = i64(0);
  for (const [index, key] of keys.entries()) {
    const own = wordOrNullOf(f, key);
    word = f.let(index === 0 ? own : hashOfWord(f, word).xor(own));
  }
  return word;
}

export function highHalf(hash: I64): I32 {
  return hash.shrU(32).toI32();
}

function wordOrNullOf(f: FunctionBuilder, key: Key): I64 {
  const word = wordOf(f, key);
  return key.isNull ? key.isNull.select(i64(NULL_WORD), word) : word;
}

function wordOf(f: FunctionBuilder, { type, datum }: Key): I64 {
  switch (datum.form) {
    case 'bool':
      return datum.bit.toI64U();
    case 'int':
      return datum.value;
    case 'float':
      return canonicalBits(datum.value);
    case 'aligned':
    case 'loose':
      return numericHashWord(f, datum);
    case 'bytes':
      return hashBytes(f, datum.address, datum.length);
    case 'wide': {
      const { low, high } = comparableWide(f, type, datum);
      return low.xor(high.xor(low.shr(63)).mul(MIXER));
    }
  }
}

export function allTrue(conditions: readonly I32[]): I32 {
  return conditions.length === 0 ? i32(1) : conditions.reduce((a, b) => a.and(b));
}
