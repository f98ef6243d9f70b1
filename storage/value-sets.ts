import { hashValues } from '../core/vectors/hashes.ts';
import type { VectorOf } from '../core/vectors/read.ts';
import { forEachValid, itemAt } from '../core/vectors/routine-parts.ts';
import { rowCountOf } from '../core/vectors/slice.ts';
import type { IntegerWidth, Vector } from '../core/vectors/vector.ts';
import type { Workbench } from '../core/vectors/workbench.ts';
import { load, loadSigned } from '../wasm/memory.ts';
import { type Routine, routine } from '../wasm/routine.ts';
import { I32, i32, i64 } from '../wasm/scalars.ts';

/* Two ways to count distinct values exactly. Each lives on a workbench, and takes a column a vector at a time. */

export interface ValueSet {
  /** Returns how many of the values were new, or undefined if it gives up. */
  add(vector: Vector): number | undefined;
}

/** How many slots of the hash set are loaded ahead, so that their cache misses overlap. */
const TOUCHED_AHEAD = 64;
const SLOT_BYTES = 8;
const FULL = -1;

/** The range is narrower than 32 bits, so the lowest bits alone give each value's distance from the least. */
function marker(width: IntegerWidth): Routine<[I32, I32, I32, I32, I32], [I32]> {
  return routine('markIntegers', [I32, I32, I32, I32, I32], [I32], (f, values, count, validity, origin, bitmap) => {
    const added = f.variable(i32(0));
    forEachValid(f, { count, validity }, (row) => {
      const bit = f.let(
        loadSigned(width === 16 ? 8 : width, itemAt(values, row, width))
          .toI32()
          .sub(origin),
      );
      const address = f.let(itemAt(bitmap, bit.shrU(5), 4));
      const word = f.let(load.i32(address));
      f.store(address, word.or(i32(1).shl(bit)));
      f.increment(added, word.shrU(bit).and(1).xor(1));
    });
    f.return(added);
  });
}

const MARK = { 1: marker(1), 2: marker(2), 4: marker(4), 8: marker(8), 16: marker(16) };

/** A bitmap of the integers from `min` on. */
export function integerSet(bench: Workbench, min: bigint, bytes: number): ValueSet {
  const bitmap = bench.takeZeros(bytes);
  const origin = Number(BigInt.asIntN(32, min));
  return {
    add: (vector) =>
      bench.scoped(() => {
        const { width, values, validity } = vector as VectorOf<'integer'>;
        return bench.run(MARK[width], bench.place(values), rowCountOf(vector), bench.place(validity), origin, bitmap);
      }),
  };
}

/** A slot holds a hash made odd, so zero marks a free one. Returns how many were new, or `FULL` once that passes `room`. */
const ADD_HASHES = routine('addHashes', [I32, I32, I32, I32, I32], [I32], (f, hashes, count, slots, mask, room) => {
  const added = f.variable(i32(0));
  const homeOf = (index: I32): I32 => load.i32(itemAt(hashes, index, 8), 4).and(mask);
  const addSome = (first: I32): void => {
    const end = f.let(first.add(TOUCHED_AHEAD).minU(count));
    f.forRange(first, end, (index) => f.discard(load.i32(itemAt(slots, homeOf(index), SLOT_BYTES))));
    f.forRange(first, end, (index) => {
      const hash = f.let(load.i64(itemAt(hashes, index, 8)).or(i64(1)));
      const slot = f.variable(homeOf(index));
      const held = load.i64(itemAt(slots, slot, SLOT_BYTES));
      f.while(held.ne(0).and(held.ne(hash)), () => f.set(slot, slot.add(1).and(mask)));
      f.increment(added, held.isZero());
      f.store(itemAt(slots, slot, SLOT_BYTES), hash);
    });
    f.if(added.gt(room), () => f.return(i32(FULL)));
  };
  f.forRange(0, count, addSome, TOUCHED_AHEAD);
  f.return(added);
});

export function hashSetBytes(most: number): number {
  return SLOT_BYTES * 2 ** Math.ceil(Math.log2(1.5 * (most + TOUCHED_AHEAD)));
}

/** A set of up to `most` hashes. Values with different hashes differ, so its count is never too high. */
export function hashSet(bench: Workbench, most: number): ValueSet {
  const bytes = hashSetBytes(most);
  const slots = bench.takeZeros(bytes);
  let room = most;
  return {
    add: (vector) =>
      bench.scoped(() => {
        const { address, count } = hashValues(bench, vector);
        const added = bench.run(ADD_HASHES, address, count, slots, bytes / SLOT_BYTES - 1, room);
        room -= added;
        return added === FULL ? undefined : added;
      }),
  };
}
