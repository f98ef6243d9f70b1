import { NARROW } from '../../core/vectors/integer-routines.ts';
import { byWidth, itemAt } from '../../core/vectors/routine-parts.ts';
import { rowCountOf, takeRows } from '../../core/vectors/slice.ts';
import type { Vector } from '../../core/vectors/vector.ts';
import { type Workbench, withWorkbench } from '../../core/vectors/workbench.ts';
import { load, loadSigned, type Width } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, i32, i64 } from '../../wasm/scalars.ts';
import { inputError } from '../source-batch.ts';

/*
 * Levels and dictionary indices come in Parquet's mix of runs and packed bits. They are most of a typical file, and
 * these routines read them many times faster than the library, which goes bit by bit.
 */

const DAMAGED = -1;

/** Writes `count` words and returns the greatest, which is negative if they are cut short or too large. */
const UNPACK = routine('unpackHybrid', [I32, I32, I32, I32, I32], [I32], (f, start, end, bitWidth, count, words) => {
  const at = f.variable(start);
  const out = f.variable(words);
  const last = f.let(itemAt(words, count, 4));
  const mask = f.let(i64(1).shl(bitWidth.toI64U()).sub(1));
  const greatest = f.variable(i32(0));
  const refuseIf = (condition: I32): void => f.if(condition, () => f.return(i32(DAMAGED)));
  const note = (value: I32): void => f.if(value.gtU(greatest), () => f.set(greatest, value));
  f.while(out.ltU(last), () => {
    const header = f.variable(i32(0));
    const shift = f.variable(i32(0));
    f.loop((again) => {
      refuseIf(at.geU(end));
      const byte = f.let(load.u8(at));
      f.set(header, header.or(byte.and(0x7f).shl(shift)));
      f.increment(at);
      f.increment(shift, 7);
      f.jumpIf(byte.and(0x80), again);
    });
    const isPacked = f.let(header.and(1));
    const declared = f.let(header.shrU(1).toI64U().shl(isPacked.mul(3).toI64U()));
    const room = f.let(last.sub(out).shrU(2).toI64U());
    const length = f.let(declared.ltU(room).select(declared, room));
    const stop = f.let(itemAt(out, length.toI32(), 4));
    const bits = f.let(isPacked.select(length, i64(1)).mul(bitWidth.toI64U()));
    refuseIf(bits.gtU(end.sub(at).toI64U().shl(3)));
    f.if(
      isPacked,
      () => {
        const bit = f.variable(i64(0));
        const unpackOne = (place: I32): void => {
          const value = f.let(
            load
              .i64(at.add(bit.shrU(3).toI32()))
              .shrU(bit.and(7))
              .and(mask)
              .toI32(),
          );
          f.store(place, value);
          note(value);
          f.set(bit, bit.add(bitWidth.toI64U()));
        };
        f.forRange(out, stop, unpackOne, 4);
      },
      () => {
        const value = f.let(load.i64(at).and(mask).toI32());
        f.forRange(out, stop, (place) => f.store(place, value), 4);
        note(value);
      },
    );
    f.increment(at, bits.add(7).shrU(3).toI32());
    f.set(out, stop);
  });
  f.return(greatest);
});

const LOOK_UP = byWidth((width) =>
  routine('lookUp', [I32, I32, I32, I32], [], (f, entries, codes, count, out) =>
    f.forRange(0, count, (row) => {
      const entry = itemAt(entries, load.i32(itemAt(codes, row, 4)), width);
      f.storeNarrow(width, itemAt(out, row, width), loadSigned(width, entry));
    }),
  ),
);

/** The address of `count` words, which are all below `limit`. */
function unpack(bench: Workbench, bytes: Uint8Array, bitWidth: number, count: number, limit: number): number {
  const [start, words] = [bench.place(bytes), bitWidth === 0 ? bench.takeZeros(4 * count) : bench.take(4 * count)];
  const greatest =
    bitWidth === 0
      ? 0
      : bitWidth <= 32
        ? bench.run(UNPACK, start, start + bytes.length, bitWidth, count, words)
        : DAMAGED;
  if (greatest < 0 || greatest >= limit) throw inputError('a page is damaged');
  return words;
}

/** Reads `count` numbers from 0 to `greatest`, at the given number of bytes each. */
export function readSmallNumbers(bytes: Uint8Array, greatest: number, count: number, width: 1 | 4): Uint8Array {
  return withWorkbench((bench) => {
    const words = unpack(bench, bytes, 32 - Math.clz32(greatest), count, greatest + 1);
    if (width === 1) bench.run(NARROW[4][1], words, count);
    return bench.copy(words, width * count);
  });
}

/** Reads a page of indices into a dictionary. Strings stay as codes. */
export function lookUp(dictionary: Vector, page: Uint8Array, count: number): Vector {
  return withWorkbench((bench) => {
    const size = rowCountOf(dictionary);
    const codes = unpack(bench, page.subarray(1), page[0], count, size);
    if (dictionary.layout === 'bytes') {
      const width = size <= 2 ** 8 ? 1 : size <= 2 ** 16 ? 2 : 4;
      bench.run(NARROW[4][width], codes, count);
      return { layout: 'dictionary', width, values: bench.copy(codes, width * count), dictionary };
    }
    const isWide = dictionary.layout === 'interval' || dictionary.width === 16;
    if (isWide) return takeRows(dictionary, bench.words(codes, count));
    const width = dictionary.width as Width;
    const values = bench.take(width * count);
    bench.run(LOOK_UP[width], bench.place(dictionary.values), codes, count, values);
    return { ...dictionary, values: bench.copy(values, width * count) };
  });
}
