import type { FunctionBuilder, Variable } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { type Routine, routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import { forEachWord } from '../vectors/routine-parts.ts';
import { bodyOf, closeNode, forEachMember, memberAt, NODE, OPEN_BYTES, writeBytes, writeNode } from './tape.ts';

/* Puts an object's members in order. While they are sorted, an *entry* has the address of each. */

const ENTRY_BYTES = 4;
/** Up to this many keys are sorted by insertion. */
const FEW_KEYS = 16;

/** Negative, zero or positive, as the first key comes before, with or after the second in PostgreSQL's order. */
function compareKeys(f: FunctionBuilder, a: I32, aLength: I32, b: I32, bLength: I32): I32 {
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

/** The same for two keys' nodes. Their tags rise with their lengths, and so decide most. */
export function compareKeyNodes(f: FunctionBuilder, a: I32, b: I32): I32 {
  const order = f.variable(load.u8(a).sub(load.u8(b)));
  f.if(order.isZero(), () => {
    const [first, second] = [bodyOf(f, a), bodyOf(f, b)];
    f.set(order, compareKeys(f, first.start, first.size, second.start, second.size));
  });
  return order;
}

/** Merges the sorted entries before `middle` with those from there to `end`. Of two equal keys the earlier stays first. */
function merge(f: FunctionBuilder, [start, middle, end]: readonly I32[], spare: I32): void {
  const spareEnd = f.let(spare.add(middle.sub(start)));
  const [left, right, out] = [spare, middle, start].map((address) => f.variable(address));
  const take = (from: Variable<I32>) => (): void => {
    f.store(out, load.i32(from));
    f.increment(out, ENTRY_BYTES);
    f.increment(from, ENTRY_BYTES);
  };
  f.forRange(0, middle.sub(start), (at) => f.store(spare.add(at), load.i32(start.add(at))), ENTRY_BYTES);
  f.while(left.ltU(spareEnd).and(right.ltU(end)), () =>
    f.if(compareKeyNodes(f, load.i32(left), load.i32(right)).le(0), take(left), take(right)),
  );
  f.while(left.ltU(spareEnd), take(left));
}

/** A merge sort, which needs `spare` room for half of the entries. It tells whether any two keys may be the same. */
const sortEntries: Routine<[I32, I32, I32], [I32]> = routine(
  'sortJsonKeys',
  [I32, I32, I32],
  [I32],
  (f, start, end, spare) => {
    f.if(end.sub(start).leU(FEW_KEYS * ENTRY_BYTES), () => f.return(insertionSort(f, start, end)));
    const middle = f.let(start.add(end.sub(start).shrU(1).and(-ENTRY_BYTES)));
    f.call(sortEntries, start, middle, spare);
    f.call(sortEntries, middle, end, spare);
    merge(f, [start, middle, end], spare);
    f.return(i32(1));
  },
);

/** Tells whether any two keys are the same. */
function insertionSort(f: FunctionBuilder, entries: I32, end: I32): I32 {
  const hasRepeats = f.variable(i32(0));
  const insert = (next: I32): void => {
    const [entry, vacant] = [f.let(load.i32(next)), f.variable(next)];
    f.while(vacant.ne(entries), (settled) => {
      const previous = f.let(load.i32(vacant.sub(ENTRY_BYTES)));
      const order = compareKeyNodes(f, previous, entry);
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
function dropRepeats(f: FunctionBuilder, entries: I32, end: I32): I32 {
  const last = f.variable(entries);
  const keep = (next: I32): void => {
    const order = compareKeyNodes(f, load.i32(last), load.i32(next));
    f.increment(last, order.ne(0).mul(ENTRY_BYTES));
    f.store(last, load.i32(next));
  };
  f.forRange(entries.add(ENTRY_BYTES), end, keep, ENTRY_BYTES);
  return last.add(ENTRY_BYTES);
}

/** Enough room after an open object for `closeObject` to work in. */
export const sortingRoom = (size: I32, members: I32): I32 => size.add(members.mul(ENTRY_BYTES));

/** `(node, end)`: like `closeNode`, for members in any order. Of those with the same key it keeps the last. */
export const closeObject = routine('closeJsonObject', [I32, I32], [I32], (f, node, entries) => {
  const start = f.let(node.add(OPEN_BYTES));
  const [end, isSorted] = [f.variable(entries), f.variable(i32(1))];
  forEachMember(f, { start, size: entries.sub(start), end: entries }, (member) => {
    f.if(isSorted.and(end.ne(entries)), () =>
      f.set(isSorted, compareKeyNodes(f, load.i32(end.sub(ENTRY_BYTES)), member.node).lt(0)),
    );
    f.store(end, member.node);
    f.increment(end, ENTRY_BYTES);
  });
  f.if(isSorted, () => f.return(f.call(closeNode, node, i32(NODE.object), entries)[0]));
  const [mayRepeat] = f.call(sortEntries, entries, end, end);
  f.if(mayRepeat, () => f.set(end, dropRepeats(f, entries, end)));
  const [sorted, out] = [f.variable(end), f.variable(node)];
  const copy = (entry: I32): void => {
    const member = memberAt(f, f.let(load.i32(entry)));
    writeBytes(f, sorted, member.node, member.body.end.sub(member.node));
  };
  f.forRange(entries, end, copy, ENTRY_BYTES);
  writeNode(f, out, NODE.object, end, f.let(sorted.sub(end)));
  f.return(out);
});
