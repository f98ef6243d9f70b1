import type { FunctionBuilder, Variable } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { type Routine, routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import { forEachWord } from '../vectors/routine-parts.ts';
import { bodyOf, endOf, sizeOf } from './tape.ts';

/* An object's directory, which the tape's description explains. */

const ENTRY_BYTES = 4;
/** Up to this many keys are sorted by insertion. */
const FEW_KEYS = 16;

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

/** Merges the sorted entries before `middle` with those from there to `end`. Of two equal keys the earlier stays first. */
function merge(f: FunctionBuilder, object: I32, [start, middle, end]: readonly I32[], spare: I32): void {
  const spareEnd = f.let(spare.add(middle.sub(start)));
  const [left, right, out] = [spare, middle, start].map((address) => f.variable(address));
  const take = (from: Variable<I32>) => (): void => {
    f.store(out, load.i32(from));
    f.increment(out, ENTRY_BYTES);
    f.increment(from, ENTRY_BYTES);
  };
  f.forRange(0, middle.sub(start), (at) => f.store(spare.add(at), load.i32(start.add(at))), ENTRY_BYTES);
  f.while(left.ltU(spareEnd).and(right.ltU(end)), () =>
    f.if(compareEntries(f, object, load.i32(left), load.i32(right)).le(0), take(left), take(right)),
  );
  f.while(left.ltU(spareEnd), take(left));
}

/** A merge sort, which needs `spare` room for half of the entries. It tells whether any two keys may be the same. */
const sortEntries: Routine<[I32, I32, I32, I32], [I32]> = routine(
  'sortJsonKeys',
  [I32, I32, I32, I32],
  [I32],
  (f, object, start, end, spare) => {
    f.if(end.sub(start).leU(FEW_KEYS * ENTRY_BYTES), () => f.return(insertionSort(f, object, start, end)));
    const middle = f.let(start.add(end.sub(start).shrU(1).and(-ENTRY_BYTES)));
    f.call(sortEntries, object, start, middle, spare);
    f.call(sortEntries, object, middle, end, spare);
    merge(f, object, [start, middle, end], spare);
    f.return(i32(1));
  },
);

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
  const [mayRepeat] = f.call(sortEntries, object, entries, end, end);
  f.if(mayRepeat, () => f.set(end, dropRepeats(f, object, entries, end)));
  f.store(end, end.sub(entries).divU(ENTRY_BYTES));
  f.return(end.add(ENTRY_BYTES));
});

/** Visits the node of each key of an object that is not empty, in order. The value's node follows it. */
export function forEachKey(f: FunctionBuilder, object: I32, visit: (key: I32) => void): void {
  const end = f.let(endOf(object).sub(ENTRY_BYTES));
  const entries = end.sub(load.i32(end).mul(ENTRY_BYTES));
  f.forRange(entries, end, (entry) => visit(f.let(object.add(load.i32(entry)))), ENTRY_BYTES);
}
