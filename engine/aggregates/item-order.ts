import { load } from '../../wasm/memory.ts';
import { type Routine, routine } from '../../wasm/routine.ts';
import { I32, i64 } from '../../wasm/scalars.ts';
import type { Kernel } from '../kernels/kernel.ts';
import { mergeRoutine, sortByMerging } from '../kernels/sorting/merge.ts';
import { MAX_LOCAL_ITEMS, sortByPrefix, WORKSPACE_BYTES } from '../kernels/sorting/radix.ts';
import { ITEM_BYTES, type SortKeys } from '../kernels/sorting/sort-keys.ts';
import { TieBreaker } from '../kernels/sorting/ties.ts';
import { checkInterrupt } from '../runtime/host-services.ts';
import { allowInterruptAt } from '../runtime/interrupts.ts';
import { MIXER } from '../values/byte-strings.ts';
import { allocateLarge, type Collection, itemAt } from './collection.ts';

// Puts one group's items in order, on the thread that reads the group.

const RUN_BYTES = MAX_LOCAL_ITEMS * ITEM_BYTES;

/**
 * A stable sort of at least one item: runs that fit the cache are sorted by radix, and then merged. Gives the address
 * of the sorted items.
 */
export function sortItems(k: Kernel, { keys, mayBeLarge }: Collection, items: I32, count: I32): I32 {
  const { f } = k;
  if (keys.keys.length === 0) return items;
  const spare = allocateLarge(k, count.toI64U().mul(ITEM_BYTES));
  const workspace = k.addressOf(k.program.buffer(WORKSPACE_BYTES));
  const bytes = f.let(count.mul(ITEM_BYTES));
  const sortRun = (offset: I32): void => {
    const [run, runBytes] = [f.let(items.add(offset)), f.let(bytes.sub(offset).minU(RUN_BYTES))];
    f.if(offset, () => f.call(checkInterrupt));
    f.call(sortByPrefix, run, spare, runBytes, workspace);
    if (!keys.prefixIsWhole)
      new TieBreaker(k, keys, { spare, workspace }, mayBeLarge).sort(run, f.let(runBytes.divU(ITEM_BYTES)));
  };
  f.forRange(0, bytes, sortRun, RUN_BYTES);
  return sortByMerging(f, mergeRoutine(keys, { interruptible: true }), items, spare, bytes, RUN_BYTES);
}

/**
 * Quickselect: `(first, end, wanted)` moves to `wanted` the item that sorting would, with none greater before it and
 * none less after it, in expected linear time.
 */
export function selection(keys: SortKeys): Routine<[I32, I32, I32], []> {
  return routine('selectItem', [I32, I32, I32], [], (f, first, end, wanted) => {
    const swap = (a: I32, b: I32): void => {
      const held = f.let(load.v128(a));
      f.store(a, load.v128(b));
      f.store(b, held);
    };
    const [low, high] = [f.variable(first), f.variable(end)];
    /** With the pivot last, moves the items that pass to the front and the pivot after them, without branching. */
    const partition = (passes: (item: I32, pivot: I32) => I32): I32 => {
      const pivot = f.let(high.sub(ITEM_BYTES));
      const boundary = f.variable(low);
      const visit = (item: I32): void => {
        allowInterruptAt(f, item);
        const moves = f.let(passes(item, pivot));
        swap(item, boundary);
        f.increment(boundary, moves.mul(ITEM_BYTES));
      };
      f.forRange(low, pivot, visit, ITEM_BYTES);
      swap(pivot, boundary);
      return boundary;
    };
    const random = f.variable(i64(1));
    f.while(high.sub(low).gtU(ITEM_BYTES), (found) => {
      f.set(random, random.mul(MIXER).add(1));
      const chosen = random.shrU(32).mul(high.sub(low).divU(ITEM_BYTES).toI64U()).shrU(32).toI32();
      swap(f.let(itemAt(low, chosen)), high.sub(ITEM_BYTES));
      const pivot = partition((item, other) => keys.precedes(f, item, other));
      f.if(
        pivot.eq(low),
        () => {
          // The pivot is the least. Its equals are set aside together, lest many of them take quadratic time.
          swap(pivot, high.sub(ITEM_BYTES));
          f.set(low, partition((item, other) => keys.precedes(f, other, item).isZero()).add(ITEM_BYTES));
          f.jumpIf(wanted.ltU(low), found);
        },
        () =>
          f.if(
            wanted.ltU(pivot),
            () => f.set(high, pivot),
            () => f.set(low, pivot),
          ),
      );
    });
  });
}
