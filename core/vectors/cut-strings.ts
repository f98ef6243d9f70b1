import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import { allValid } from './build.ts';
import { NARROW } from './integer-routines.ts';
import { type VectorOf, wordsOf } from './read.ts';
import { copyString, forEachWord, hashOfString, itemAt } from './routine-parts.ts';
import type { ByteStrings } from './vector.ts';
import type { Workbench } from './workbench.ts';

/** Strings that are cut out of some bytes. One that starts before 0 is NULL. */
export interface CutStrings {
  readonly bytes: Uint8Array;
  /** A string runs from its own bound to the next. */
  readonly bounds: Int32Array;
  /** The bounds from one string's start to the next's: 1 if they are laid end to end, or 2 for pairs. */
  readonly stride: 1 | 2;
  readonly count: number;
}

/** So many codes take one byte. */
export const MAX_SMALL_CODES = 256;
const SLOTS_PER_ENTRY = 4;
/** Only strings that were made to collide take more. */
const MAX_PROBES = 64;
const TOO_MANY = -1;

/** Clears the bit of each row that is NULL, and returns how many are. */
const MARK_NULLS = routine('markNulls', [I32, I32, I32, I32], [I32], (f, bounds, step, count, validity) => {
  const nulls = f.variable(i32(0));
  f.forRange(0, count, (row) =>
    f.if(load.i32(bounds.add(row.mul(step))).lt(0), () => {
      const byte = f.let(validity.add(row.shrU(3)));
      f.storeNarrow(1, byte, load.u8(byte).xor(i32(1).shl(row.and(7))));
      f.increment(nulls);
    }),
  );
  f.return(nulls);
});

/** Writes each row's code and each entry's bounds, and returns how many entries there are. A slot is a code plus one. */
const ENCODE = routine(
  'encodeStrings',
  [I32, I32, I32, I32, I32, I32, I32, I32, I32],
  [I32],
  (f, text, bounds, step, count, most, slots, mask, entries, codes) => {
    const size = f.variable(i32(0));
    f.forRange(0, count, (row) => {
      const cell = f.let(bounds.add(row.mul(step)));
      const code = f.variable(i32(0));
      f.block((found) => {
        f.jumpIf(load.i32(cell).lt(0), found);
        const start = f.let(text.add(load.i32(cell)));
        const length = f.let(load.i32(cell, 4).sub(load.i32(cell)));
        const home = f.let(hashOfString(f, start, length).shrU(40).toI32().and(mask));
        const slot = f.variable(home);
        f.while(load.u16(itemAt(slots, slot, 2)), () => {
          f.set(code, load.u16(itemAt(slots, slot, 2)).sub(1));
          const entry = f.let(itemAt(entries, code, 8));
          f.block((differs) => {
            f.jumpIf(load.i32(entry, 4).sub(load.i32(entry)).ne(length), differs);
            const other = f.let(text.add(load.i32(entry)));
            forEachWord(f, length, (at, ownBytes) =>
              f.jumpIf(
                load
                  .i64(start.add(at))
                  .xor(load.i64(other.add(at)))
                  .and(ownBytes)
                  .ne(0),
                differs,
              ),
            );
            f.jump(found);
          });
          f.set(slot, slot.add(1).and(mask));
          f.if(slot.sub(home).and(mask).eq(MAX_PROBES), () => f.return(i32(TOO_MANY)));
        });
        f.if(size.eq(most), () => f.return(i32(TOO_MANY)));
        f.set(code, size);
        f.increment(size);
        f.store(itemAt(entries, code, 8), load.i64(cell));
        f.storeNarrow(2, itemAt(slots, slot, 2), size);
      });
      f.storeNarrow(2, itemAt(codes, row, 2), code);
    });
    f.return(size);
  },
);

/** Lays the strings end to end, and returns their length. */
const JOIN = routine(
  'joinStrings',
  [I32, I32, I32, I32, I32, I32],
  [I32],
  (f, text, bounds, step, count, offsets, values) => {
    const end = f.variable(i32(0));
    f.store(offsets, end);
    f.forRange(0, count, (row) => {
      const cell = f.let(bounds.add(row.mul(step)));
      const start = f.let(load.i32(cell));
      f.if(start.ge(0), () => {
        const length = f.let(load.i32(cell, 4).sub(start));
        copyString(f, f.let(values.add(end)), f.let(text.add(start)), length);
        f.increment(end, length);
      });
      f.store(itemAt(offsets, row, 4), end, 4);
    });
    f.return(end);
  },
);

export function validityOfStrings(bench: Workbench, { bounds, stride, count }: CutStrings): Uint8Array | undefined {
  const bits = bench.place(allValid(count));
  const nullCount = bench.run(MARK_NULLS, bench.place(bounds), 4 * stride, count, bits);
  return nullCount > 0 ? bench.copy(bits, (count + 7) >>> 3) : undefined;
}

export function joinStrings(bench: Workbench, { bytes, bounds, stride, count }: CutStrings): ByteStrings {
  const [offsets, values] = [bench.take(4 * (count + 1)), bench.take(bytes.length)];
  const length = bench.run(JOIN, bench.place(bytes), bench.place(bounds), 4 * stride, count, offsets, values);
  return { offsets: wordsOf(bench.copy(offsets, 4 * (count + 1))), values: bench.copy(values, length) };
}

/** The strings as codes into a dictionary of their own, unless more than `most` are distinct. That is under 65,536. */
export function encodeStrings(
  bench: Workbench,
  strings: CutStrings,
  most = MAX_SMALL_CODES,
): VectorOf<'dictionary'> | undefined {
  const { stride, count } = strings;
  const [text, bounds] = [bench.place(strings.bytes), bench.place(strings.bounds)];
  const slotCount = 2 ** Math.ceil(Math.log2(SLOTS_PER_ENTRY * most));
  const [slots, entries, codes] = [bench.takeZeros(2 * slotCount), bench.take(8 * most), bench.take(2 * count)];
  const size = bench.run(ENCODE, text, bounds, 4 * stride, count, most, slots, slotCount - 1, entries, codes);
  if (size === TOO_MANY) return undefined;
  const bytes = bench.bytes(text, strings.bytes.length);
  const dictionary = joinStrings(bench, { bytes, bounds: bench.words(entries, 2 * size), stride: 2, count: size });
  const width = size <= MAX_SMALL_CODES ? 1 : 2;
  if (width === 1) bench.run(NARROW[2][1], codes, count);
  return { layout: 'dictionary', width, values: bench.copy(codes, width * count), dictionary };
}
