import type { FunctionBuilder } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import { forEachWord, itemAt } from '../vectors/routine-parts.ts';
import { bodyOf, endOf, sizeOf } from './tape.ts';

/* An object's directory, which the tape's description explains. */

const ENTRY_BYTES = 4;
/** Up to this many keys are sorted by insertion. */
const FEW_KEYS = 32;

/** Negative, zero or positive, as the first key comes before, with or after the second in PostgreSQL's order. */
export function compareKeys(f: FunctionBuilder, a: I32, aLength: I32, b: I32, bLength: I32): I32 {
  const length = f.let(aLength);
  const order = f.variable(length.sub(bLength));
  f.block((decided) => {
    f.jumpIf(order, decided);
    forEachWord(f, length, (at, mask) => {
      const differences = f.let(
        load
          .i64(a.add(at))
          .xor(load.i64(b.add(at)))
          .and(mask),
      );
      f.if(differences.ne(0), () => {
        const first = f.let(at.add(differences.trailingZeros().toI32().shrU(3)));
        f.set(order, load.u8(a.add(first)).sub(load.u8(b.add(first))));
        f.jump(decided);
      });
    });
  });
  return order;
}

function compareEntries(f: FunctionBuilder, object: I32, a: I32, b: I32): I32 {
  const [aKey, bKey] = [f.let(object.add(a)), f.let(object.add(b))];
  return compareKeys(f, bodyOf(aKey), sizeOf(aKey), bodyOf(bKey), sizeOf(bKey));
}

/** Puts an entry into a heap whose greatest is first, at the vacant place `from` or below it. */
const siftDown = routine('siftJsonKey', [I32, I32, I32, I32, I32], [], (f, object, heap, count, from, entry) => {
  const slot = (place: I32): I32 => itemAt(heap, place, ENTRY_BYTES);
  // Members with the same key stay in the order in which they were written.
  const isBefore = (a: I32, b: I32): I32 => {
    const order = compareEntries(f, object, a, b);
    return order.select(order, a.sub(b)).lt(0);
  };
  const place = f.variable(from);
  const child = f.variable(place.shl(1).add(1));
  f.while(child.ltU(count), (settled) => {
    f.if(child.add(1).ltU(count), () => f.increment(child, isBefore(load.i32(slot(child)), load.i32(slot(child), 4))));
    f.jumpIf(isBefore(load.i32(slot(child)), entry), settled);
    f.store(slot(place), load.i32(slot(child)));
    f.set(place, child);
    f.set(child, place.shl(1).add(1));
  });
  f.store(slot(place), entry);
});

/** Heapsort needs no more room, and no order of keys makes it slow. */
function heapSort(f: FunctionBuilder, object: I32, entries: I32, count: I32): void {
  const place = f.variable(count.shrU(1));
  const slot = itemAt(entries, place, ENTRY_BYTES);
  f.while(place, () => {
    f.increment(place, -1);
    f.call(siftDown, object, entries, count, place, load.i32(slot));
  });
  f.set(place, count.sub(1));
  f.while(place, () => {
    const displaced = f.let(load.i32(slot));
    f.store(slot, load.i32(entries));
    f.call(siftDown, object, entries, place, i32(0), displaced);
    f.increment(place, -1);
  });
}

/** Tells whether any two keys are the same. */
function insertionSort(f: FunctionBuilder, object: I32, entries: I32, end: I32): I32 {
  const hasRepeats = f.variable(i32(0));
  const insert = (next: I32): void => {
    const [entry, vacant] = [f.let(load.i32(next)), f.variable(next)];
    f.while(vacant.ne(entries), (settled) => {
      const previous = f.let(load.i32(vacant.sub(ENTRY_BYTES)));
      const order = compareEntries(f, object, previous, entry);
      f.set(hasRepeats, hasRepeats.or(order.isZero()));
      f.jumpIf(order.le(0), settled);
      f.store(vacant, previous);
      f.increment(vacant, -ENTRY_BYTES);
    });
    f.store(vacant, entry);
  };
  f.forRange(entries.add(ENTRY_BYTES), end, insert, ENTRY_BYTES);
  return hasRepeats;
}

/** Keeps the last of each run of sorted entries with the same key, and gives the new end. */
function dropRepeats(f: FunctionBuilder, object: I32, entries: I32, end: I32): I32 {
  const last = f.variable(entries);
  const keep = (next: I32): void => {
    const order = compareEntries(f, object, load.i32(last), load.i32(next));
    f.increment(last, order.ne(0).mul(ENTRY_BYTES));
    f.store(last, load.i32(next));
  };
  f.forRange(entries.add(ENTRY_BYTES), end, keep, ENTRY_BYTES);
  return last.add(ENTRY_BYTES);
}

/** Writes the directory at `entries`, where the object's members end, and returns the end of the object. */
export const writeDirectory = routine('writeJsonDirectory', [I32, I32], [I32], (f, object, entries) => {
  const [key, end] = [f.variable(bodyOf(object)), f.variable(entries)];
  f.while(key.ltU(entries), () => {
    f.store(end, key.sub(object));
    f.increment(end, ENTRY_BYTES);
    f.set(key, endOf(f.let(endOf(key))));
  });
  const count = end.sub(entries).shrU(Math.log2(ENTRY_BYTES));
  const mayRepeat = f.variable(i32(1));
  f.if(
    count.leU(FEW_KEYS),
    () => f.set(mayRepeat, insertionSort(f, object, entries, end)),
    () => heapSort(f, object, entries, f.let(count)),
  );
  f.if(mayRepeat, () => f.set(end, dropRepeats(f, object, entries, end)));
  f.store(end, count);
  f.return(end.add(ENTRY_BYTES));
});

/** Visits the node of each key of an object that is not empty, in order. The value's node follows it. */
export function forEachKey(f: FunctionBuilder, object: I32, visit: (key: I32) => void): void {
  const end = f.let(endOf(object).sub(ENTRY_BYTES));
  const entries = end.sub(load.i32(end).mul(ENTRY_BYTES));
  f.forRange(entries, end, (entry) => visit(f.let(object.add(load.i32(entry)))), ENTRY_BYTES);
}
