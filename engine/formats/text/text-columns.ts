import { allValid } from '../../vectors/build.ts';
import { wordsOf } from '../../vectors/read.ts';
import { copyString, forEachWord, hashOfString, itemAt } from '../../vectors/routine-parts.ts';
import type { ByteStrings, Vector } from '../../vectors/vector.ts';
import type { Workbench } from '../../vectors/workbench.ts';
import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import type { Cells } from './cells.ts';

/** A block's text is sent as codes if it has at most this many distinct values. */
const MAX_CODES = 256;
const SLOT_BITS = 11;
const TOO_MANY = -1;

/** Clears the bit of each row that is NULL, and returns how many are. */
const MARK_NULLS = routine('markNulls', [I32, I32, I32], [I32], (f, bounds, count, validity) => {
  const nulls = f.variable(i32(0));
  f.forRange(0, count, (row) =>
    f.if(load.i32(itemAt(bounds, row, 8)).lt(0), () => {
      const byte = f.let(validity.add(row.shrU(3)));
      f.storeNarrow(1, byte, load.u8(byte).xor(i32(1).shl(row.and(7))));
      f.increment(nulls);
    }),
  );
  f.return(nulls);
});

/** Writes each row's code and each entry's bounds, and returns how many entries there are. A slot is a code plus one. */
const ENCODE = routine(
  'encodeCells',
  [I32, I32, I32, I32, I32, I32],
  [I32],
  (f, text, bounds, count, slots, entries, codes) => {
    const size = f.variable(i32(0));
    f.forRange(0, count, (row) => {
      const cell = f.let(itemAt(bounds, row, 8));
      const code = f.variable(i32(0));
      f.block((found) => {
        f.jumpIf(load.i32(cell).lt(0), found);
        const start = f.let(text.add(load.i32(cell)));
        const length = f.let(load.i32(cell, 4).sub(load.i32(cell)));
        const slot = f.variable(
          hashOfString(f, start, length)
            .shrU(64 - SLOT_BITS)
            .toI32(),
        );
        f.while(load.u16(itemAt(slots, slot, 2)), () => {
          f.set(code, load.u16(itemAt(slots, slot, 2)).sub(1));
          const entry = f.let(itemAt(entries, code, 8));
          f.block((differs) => {
            f.jumpIf(load.i32(entry, 4).sub(load.i32(entry)).ne(length), differs);
            const other = f.let(text.add(load.i32(entry)));
            forEachWord(f, length, (at, mask) =>
              f.jumpIf(
                load
                  .i64(start.add(at))
                  .xor(load.i64(other.add(at)))
                  .and(mask)
                  .ne(0),
                differs,
              ),
            );
            f.jump(found);
          });
          f.set(slot, slot.add(1).and(2 ** SLOT_BITS - 1));
        });
        f.if(size.eq(MAX_CODES), () => f.return(i32(TOO_MANY)));
        f.set(code, size);
        f.increment(size);
        f.store(itemAt(entries, code, 8), load.i64(cell));
        f.storeNarrow(2, itemAt(slots, slot, 2), size);
      });
      f.storeNarrow(1, codes.add(row), code);
    });
    f.return(size);
  },
);

/** Lays the cells end to end, and returns their length. */
const JOIN = routine('joinCells', [I32, I32, I32, I32, I32], [I32], (f, text, bounds, count, offsets, values) => {
  const end = f.variable(i32(0));
  f.store(offsets, end);
  f.forRange(0, count, (row) => {
    const start = f.let(load.i32(itemAt(bounds, row, 8)));
    f.if(start.ge(0), () => {
      const length = f.let(load.i32(itemAt(bounds, row, 8), 4).sub(start));
      copyString(f, f.let(values.add(end)), f.let(text.add(start)), length);
      f.increment(end, length);
    });
    f.store(itemAt(offsets, row, 4), end, 4);
  });
  f.return(end);
});

/** Reads cells as they are: as codes if they have few distinct values. */
export function readText(bench: Workbench, cells: Cells): Vector {
  const { count } = cells;
  const [text, bounds] = [bench.place(cells.bytes), bench.place(cells.bounds)];
  const join = (pairs: number, pairCount: number): ByteStrings => {
    const [offsets, values] = [bench.take(4 * (pairCount + 1)), bench.take(cells.bytes.length)];
    const length = bench.run(JOIN, text, pairs, pairCount, offsets, values);
    return { offsets: wordsOf(bench.copy(offsets, 4 * (pairCount + 1))), values: bench.copy(values, length) };
  };
  const bits = bench.place(allValid(count));
  const validity = bench.run(MARK_NULLS, bounds, count, bits) > 0 ? bench.copy(bits, (count + 7) >>> 3) : undefined;
  const [slots, entries, codes] = [bench.take(2 << SLOT_BITS), bench.take(8 * MAX_CODES), bench.take(count)];
  bench.bytes(slots, 2 << SLOT_BITS).fill(0);
  const size = bench.run(ENCODE, text, bounds, count, slots, entries, codes);
  if (size === TOO_MANY) return { layout: 'bytes', ...join(bounds, count), validity };
  return {
    layout: 'dictionary',
    width: 1,
    values: bench.copy(codes, count),
    dictionary: join(entries, size),
    validity,
  };
}
