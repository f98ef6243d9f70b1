import type { FunctionBuilder } from '../../../wasm/function-builder.ts';
import { load } from '../../../wasm/memory.ts';
import { type Routine, routine, shared } from '../../../wasm/routine.ts';
import { I32, type I64, i32, i64 } from '../../../wasm/scalars.ts';
import { ITEM_BYTES, ITEM_TAIL } from './sort-keys.ts';

// Sorts items by their prefixes, most significant digit first. A digit starts at the highest bit in which the items at
// hand differ, so bits that they share cost no pass. Every step keeps equal items in their order.

/** So many items and their spare room stay near the processor, and one thread sorts them. */
export const MAX_LOCAL_ITEMS = 1 << 16;
/** Fewer items than this are left to an insertion sort. */
const MIN_RADIX_ITEMS = 24;
const MAX_DIGIT_BITS = 12;

const COUNTER_BYTES = 4;
const STACK_OFFSET = COUNTER_BYTES << MAX_DIGIT_BITS;
const STACKED = { start: 0, end: 4, bytes: 8 } as const;
/** The room that `sortByPrefix` works in: counters, and a stack of the stretches that it has yet to sort. */
export const WORKSPACE_BYTES = STACK_OFFSET + STACKED.bytes * Math.ceil(MAX_LOCAL_ITEMS / MIN_RADIX_ITEMS);

/** A prefix, or a mask of its bits. */
export interface Prefix {
  readonly head: I64;
  readonly tail: I32;
}

export function prefixAt(f: FunctionBuilder, item: I32): Prefix {
  return { head: f.let(load.i64(item)), tail: f.let(load.i32(item, ITEM_TAIL)) };
}

/** The bits in which any of some items differs from the one at `model`. */
export function varyingBits(f: FunctionBuilder, start: I32, end: I32, model: I32): Prefix {
  const wanted = prefixAt(f, model);
  const [head, tail] = [f.variable(i64(0)), f.variable(i32(0))];
  const visit = (item: I32): void => {
    f.set(head, head.or(load.i64(item).xor(wanted.head)));
    f.set(tail, tail.or(load.i32(item, ITEM_TAIL).xor(wanted.tail)));
  };
  f.forRange(start, end, visit, ITEM_BYTES);
  return { head, tail };
}

/** Gives the address of an item's counter. */
export type CounterOf = (item: I32) => I32;

/** Picks the highest digit that varies, which has a counter for each of its values. */
export function countersByDigit(f: FunctionBuilder, varying: Prefix, bits: I32, counters: I32): CounterOf {
  const inHead = f.let(varying.head.ne(0));
  // The tail is the high half of an item's second word.
  const offset = f.let(inHead.select(i32(0), i32(ITEM_TAIL - 4)));
  const shared = inHead.select(varying.head.leadingZeros().toI32(), varying.tail.leadingZeros());
  const below = f.let(i32(64).sub(shared).sub(bits));
  const lowest = f.let(inHead.select(i32(0), i32(32)));
  const shift = f.let(below.max(lowest).toI64U());
  const mask = f.let(i32(1).shl(bits).sub(1));
  return (item) => f.let(counters.add(load.i64(item.add(offset)).shrU(shift).toI32().and(mask).mul(COUNTER_BYTES)));
}

/** Adds each item's size to its counter. */
export function countItems(f: FunctionBuilder, start: I32, end: I32, counterOf: CounterOf): void {
  const visit = (item: I32): void => {
    const counter = counterOf(item);
    f.store(counter, load.i32(counter).add(ITEM_BYTES));
  };
  f.forRange(start, end, visit, ITEM_BYTES);
}

/** Copies each item to the address in its counter, which it advances. */
export function scatterItems(f: FunctionBuilder, start: I32, end: I32, counterOf: CounterOf): void {
  const visit = (item: I32): void => {
    const counter = counterOf(item);
    const target = f.let(load.i32(counter));
    f.store(counter, target.add(ITEM_BYTES));
    f.store(target, load.v128(item));
  };
  f.forRange(start, end, visit, ITEM_BYTES);
}

export function copyItems(f: FunctionBuilder, target: I32, source: I32, bytes: I32): void {
  f.forRange(0, bytes, (offset) => f.store(target.add(offset), load.v128(source.add(offset))), ITEM_BYTES);
}

/** `(items, spare, bytes, workspace)`: sorts up to `MAX_LOCAL_ITEMS` in place. */
export const sortByPrefix: Routine<[I32, I32, I32, I32], []> = shared(
  routine('sortByPrefix', [I32, I32, I32, I32], [], (f, items, spare, bytes, counters) => {
    const top = f.variable(counters);
    const pushIfLong = (start: I32, end: I32): void =>
      f.if(end.sub(start).geU(MIN_RADIX_ITEMS * ITEM_BYTES), () => {
        f.store(top, start, STACK_OFFSET + STACKED.start);
        f.store(top, end, STACK_OFFSET + STACKED.end);
        f.increment(top, STACKED.bytes);
      });
    const split = (start: I32, end: I32, varying: Prefix): void => {
      const length = f.let(end.sub(start));
      const wanted = f.let(i32(32).sub(length.divU(ITEM_BYTES).leadingZeros()));
      const bits = f.let(wanted.minU(MAX_DIGIT_BITS));
      const countersEnd = f.let(counters.add(i32(COUNTER_BYTES).shl(bits)));
      const counterOf = countersByDigit(f, varying, bits, counters);
      f.forRange(counters, countersEnd, (counter) => f.store(counter, i64(0)), 8);
      countItems(f, start, end, counterOf);
      const next = f.variable(start);
      const placeBucket = (counter: I32): void => {
        const bucketEnd = f.let(next.add(load.i32(counter)));
        f.store(counter, next);
        pushIfLong(next, bucketEnd);
        f.set(next, bucketEnd);
      };
      f.forRange(counters, countersEnd, placeBucket, COUNTER_BYTES);
      copyItems(f, spare, start, length);
      scatterItems(f, spare, spare.add(length), counterOf);
    };
    pushIfLong(items, items.add(bytes));
    f.while(top.ne(counters), () => {
      f.increment(top, -STACKED.bytes);
      const [start, end] = [STACKED.start, STACKED.end].map((field) => f.let(load.i32(top, STACK_OFFSET + field)));
      const varying = varyingBits(f, start, end, start);
      f.if(varying.head.ne(0).or(varying.tail.ne(0)), () => split(start, end, varying));
    });
    sortByInsertion(f, items, f.let(items.add(bytes)));
  }),
);

/** Quick when every item is near its place. */
function sortByInsertion(f: FunctionBuilder, start: I32, end: I32): void {
  const insert = (item: I32): void => {
    const held = f.let(load.v128(item));
    const { head, tail } = prefixAt(f, item);
    const hole = f.variable(item);
    f.while(hole.gtU(start), (placed) => {
      const before = f.let(hole.sub(ITEM_BYTES));
      const other = prefixAt(f, before);
      f.jumpIf(other.head.ltU(head).or(other.head.eq(head).and(other.tail.leU(tail))), placed);
      f.store(hole, load.v128(before));
      f.set(hole, before);
    });
    f.store(hole, held);
  };
  f.forRange(start, end, insert, ITEM_BYTES);
}
