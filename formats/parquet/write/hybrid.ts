import { itemAt } from '../../../core/vectors/routine-parts.ts';
import type { FunctionBuilder, Variable } from '../../../wasm/function-builder.ts';
import { load } from '../../../wasm/memory.ts';
import { routine } from '../../../wasm/routine.ts';
import { I32, i32, i64 } from '../../../wasm/scalars.ts';

/* Parquet's hybrid of run lengths and bit packing. Each run starts with a header whose lowest bit says which it is. */

/** A shorter run of one value is not worth ending a packed run for. */
const SHORTEST_REPEAT = 32;
/** Values are packed in groups of eight, and a header of one byte counts up to 63 of those. */
const LONGEST_PACKED_RUN = 63 * 8;

function appendVarint(f: FunctionBuilder, cursor: Variable<I32>, value: I32): void {
  const rest = f.variable(value);
  f.loop((again) => {
    const hasMore = f.let(rest.gtU(0x7f));
    f.storeNarrow(1, cursor, rest.and(0x7f).or(hasMore.shl(7)));
    f.increment(cursor);
    f.set(rest, rest.shrU(7));
    f.jumpIf(hasMore, again);
  });
}

function appendRepeat(f: FunctionBuilder, cursor: Variable<I32>, count: I32, value: I32, bits: I32): void {
  appendVarint(f, cursor, count.shl(1));
  f.store(cursor, value);
  f.increment(cursor, bits.add(7).shrU(3));
}

/** Packs 32-bit values into `bits` each, and pads the last group with zeros. Gives the end. */
export const PACK_BITS = routine('packBits', [I32, I32, I32, I32], [I32], (f, values, count, bits, out) => {
  const [cursor, pending, filled] = [f.variable(out), f.variable(i64(0)), f.variable(i32(0))];
  f.forRange(0, count.add(7).and(-8), (index) => {
    const value = index.ltU(count).select(load.i32(itemAt(values, index, 4)), i32(0));
    f.set(pending, pending.or(value.toI64U().shl(filled.toI64U())));
    f.increment(filled, bits);
    f.storeNarrow(4, cursor, pending);
    f.increment(cursor, filled.shrU(3));
    f.set(pending, pending.shrU(filled.and(-8).toI64U()));
    f.set(filled, filled.and(7));
  });
  f.return(cursor);
});

/** Writes dictionary codes of up to 24 bits, after a byte that gives their width. Gives the end. */
export const WRITE_CODES = routine('writeCodes', [I32, I32, I32, I32], [I32], (f, codes, count, bits, out) => {
  f.storeNarrow(1, out, bits);
  const [cursor, done] = [f.variable(out.add(1)), f.variable(i32(0))];
  f.while(done.ltU(count), () => {
    const [first, left] = [f.let(itemAt(codes, done, 4)), f.let(count.sub(done))];
    const length = f.variable(i32(1));
    f.while(length.ltU(left).and(load.i32(itemAt(first, length, 4)).eq(load.i32(first))), () => f.increment(length));
    f.if(
      length.geU(SHORTEST_REPEAT),
      () => appendRepeat(f, cursor, length, load.i32(first), bits),
      () => {
        f.set(length, left.minU(LONGEST_PACKED_RUN));
        appendVarint(f, cursor, length.add(7).shrU(3).shl(1).or(1));
        f.set(cursor, f.call(PACK_BITS, first, length, bits, cursor)[0]);
      },
    );
    f.increment(done, length);
  });
  f.return(cursor);
});

/**
 * Writes a page's definition levels after their size, and gives the end. A validity bitmap is already such levels,
 * packed. Without one, they are a single run.
 */
export const WRITE_LEVELS = routine('writeLevels', [I32, I32, I32], [I32], (f, validity, count, out) => {
  const cursor = f.variable(out.add(4));
  f.if(
    validity,
    () => {
      const groups = f.let(count.add(7).shrU(3));
      appendVarint(f, cursor, groups.shl(1).or(1));
      f.copyMemory(cursor, validity, groups);
      f.increment(cursor, groups);
    },
    () => appendRepeat(f, cursor, count, i32(1), i32(1)),
  );
  f.store(out, cursor.sub(out).sub(4));
  f.return(cursor);
});

/** Writes 32-bit levels as one packed run after their size, and gives the end. */
export const WRITE_LIST_LEVELS = routine(
  'writeListLevels',
  [I32, I32, I32, I32],
  [I32],
  (f, levels, count, bits, out) => {
    const cursor = f.variable(out.add(4));
    appendVarint(f, cursor, count.add(7).shrU(3).shl(1).or(1));
    const [end] = f.call(PACK_BITS, levels, count, bits, cursor);
    f.store(out, end.sub(out).sub(4));
    f.return(end);
  },
);
