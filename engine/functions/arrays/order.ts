/**
 * An array's *order key* is bytes that compare as PostgreSQL compares the arrays: item by item with NULL last, then by
 * length, and then by the first subscript. No key is the start of another, and equal arrays have equal keys.
 */

import { itemWidthOf } from '../../../core/types/array.ts';
import type { ExactNumber } from '../../../core/types/decimal.ts';
import { magnitudeOf } from '../../../core/types/decimal.ts';
import { BYTEA, DOUBLE, type SqlType } from '../../../core/types/sql-type.ts';
import type { FunctionBuilder, Variable } from '../../../wasm/function-builder.ts';
import { load } from '../../../wasm/memory.ts';
import { type I32, type I64, i32 } from '../../../wasm/scalars.ts';
import { allowInterruptIfLong } from '../../runtime/interrupts.ts';
import { ArrayBuilder } from '../../values/arrays.ts';
import { bigEndian, copyBytes } from '../../values/byte-strings.ts';
import { comparableWide, order, orderedWord } from '../../values/compare.ts';
import { asForm, bytesDatum, type Datum, INT64 } from '../../values/datum.ts';
import { bytesOf, hosted, NEVER_FAILS, scalar } from '../define.ts';
import type { ScalarFunction } from '../definition.ts';
import { generated, readerOf, SAME_ARRAY } from './define.ts';

const [END, ITEM, NULL_ITEM] = [0, 1, 2];

/** Writes the first bytes of a signed word, so that they compare as it does. */
function writeWord(f: FunctionBuilder, end: Variable<I32>, word: I64, width = 8): void {
  f.store(end, bigEndian(f, word.shl(64 - 8 * width).xor(INT64.min)));
  f.increment(end, width);
}

function writeByte(f: FunctionBuilder, end: Variable<I32>, byte: I32): void {
  f.storeNarrow(1, end, byte);
  f.increment(end);
}

function writeItem(f: FunctionBuilder, end: Variable<I32>, type: SqlType, datum: Datum): void {
  if (datum.form === 'bytes') {
    // A string ends in 0, so its own 0 and 1 become 1 1 and 1 2.
    f.forRange(0, datum.length, (index) => {
      const byte = f.let(load.u8(datum.address.add(index)));
      f.if(byte.ltU(2), () => writeByte(f, end, i32(1)));
      writeByte(f, end, byte.add(byte.ltU(2)));
    });
    writeByte(f, end, i32(0));
  } else if (datum.form === 'wide') {
    const { low, high } = comparableWide(f, type, datum);
    writeWord(f, end, high);
    writeWord(f, end, low.xor(INT64.min));
  } else writeWord(f, end, orderedWord(f, type, datum), itemWidthOf(type.kind === 'real' ? DOUBLE : type));
}

const keyOfItems = generated((emitter, [argument]) => {
  const { f } = emitter;
  const array = readerOf(emitter, argument);
  const key = f.let(emitter.allocate(bytesOf(argument).length.mul(2).add(array.count)));
  const end = f.variable(key);
  array.forEachItem(({ datum, isNull }) => {
    writeByte(f, end, isNull.select(i32(NULL_ITEM), i32(ITEM)));
    f.if(isNull.isZero(), () => writeItem(f, end, array.item, datum));
  });
  writeByte(f, end, i32(END));
  writeWord(f, end, array.lower().toI64(), 4);
  return bytesDatum(key, end.sub(key));
});

/** The sign, then the place of the first digit, then the digits. A negative number has them inverted. */
export function keyOfNumber({ unscaled, scale }: ExactNumber): Uint8Array {
  const digits = String(magnitudeOf(unscaled));
  const key = Buffer.from(`     ${digits.replace(/0+$/, '')}\0`);
  if (unscaled !== 0n) key.writeUInt32BE(2 ** 31 + digits.length - scale, 1);
  const signed = unscaled < 0n ? key.map((byte) => ~byte) : key;
  signed[0] = 1 + Math.sign(Number(unscaled));
  return signed;
}

/** The key and then the array, with the key's length last. `min` and `max` compare these. */
const ranked = generated((emitter, args) => {
  const { f } = emitter;
  const [key, array] = args.map(bytesOf);
  const length = f.let(key.length.add(array.length));
  const both = f.let(emitter.allocate(length.add(4)));
  copyBytes(f, both, key.address, key.length);
  copyBytes(f, f.let(both.add(key.length)), array.address, array.length);
  f.store(both.add(length), key.length);
  return bytesDatum(both, length.add(4));
});

const unranked = generated(({ f }, [both]) => {
  const { address, length } = bytesOf(both);
  const keyLength = f.let(load.i32(address.add(length).sub(4)));
  return bytesDatum(address.add(keyLength), length.sub(keyLength).sub(4));
});

/** A stable merge sort of the indexes from 0 up to `count`. Gives the address of their list. */
function sortIndexes(f: FunctionBuilder, room: I32, count: I32, precedes: (a: I32, b: I32) => I32): I32 {
  const [from, to, run] = [f.variable(room), f.variable(room.add(count.shl(2))), f.variable(i32(1))];
  const indexAt = (place: I32): I32 => f.let(load.i32(from.add(place.shl(2))));
  f.forRange(0, count, (index) => f.store(from.add(index.shl(2)), index));
  f.while(run.ltU(count), () => {
    allowInterruptIfLong(f, count);
    const place = f.variable(i32(0));
    f.while(place.ltU(count), () => {
      const middle = f.let(place.add(run).minU(count));
      const [left, right, end] = [f.variable(place), f.variable(middle), f.let(middle.add(run).minU(count))];
      f.while(place.ltU(end), () => {
        const takesRight = f.variable(left.eq(middle));
        f.if(left.ltU(middle).and(right.ltU(end)), () => f.set(takesRight, precedes(indexAt(right), indexAt(left))));
        f.store(to.add(place.shl(2)), indexAt(takesRight.select(right, left)));
        f.increment(right, takesRight);
        f.increment(left, takesRight.isZero());
        f.increment(place);
      });
    });
    const sorted = f.let(to);
    f.set(to, from);
    f.set(from, sorted);
    f.set(run, run.shl(1));
  });
  return from;
}

const sorting = generated((emitter, [argument, ...flags]) => {
  const { f } = emitter;
  const array = readerOf(emitter, argument);
  const [descending, nullsFirst = descending] = flags.map(({ datum }) => asForm('bool', datum).bit);
  const built = new ArrayBuilder(emitter, array.item, array.count);
  const sorted = sortIndexes(f, f.let(emitter.allocate(array.count.shl(3))), array.count, (first, second) => {
    const [a, b] = [array.cellAt(first), array.cellAt(second)];
    const sign = f.let(order(f, array.item, a.datum, b.datum));
    const byNulls = nullsFirst.select(a.isNull.gtU(b.isNull), a.isNull.ltU(b.isNull));
    return a.isNull.or(b.isNull).select(byNulls, descending.select(sign.gt(0), sign.lt(0)));
  });
  f.forRange(0, array.count, (place) => built.push(array.cellAt(f.let(load.i32(sorted.add(place.shl(2)))))));
  return built.finish(array.lower());
});

export const ARRAY_ORDER: readonly ScalarFunction[] = [
  scalar('order_key', ['array'], BYTEA, keyOfItems, NEVER_FAILS),
  scalar('order_key', ['numeric'], BYTEA, hosted(keyOfNumber), NEVER_FAILS),
  scalar('ranked', ['bytea', 'array'], BYTEA, ranked, NEVER_FAILS),
  scalar('ranked', ['bytea', 'record'], BYTEA, ranked, NEVER_FAILS),
  scalar('unranked', ['bytea'], SAME_ARRAY, unranked, NEVER_FAILS),
  scalar('sorted', ['any', 'boolean'], SAME_ARRAY, sorting, { variadic: true, canFail: false }),
];
