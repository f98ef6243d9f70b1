import type { Phase, Segment } from '../../execution/work.ts';
import type { Arena } from '../../runtime/arena.ts';
import { firstDifference } from '../../values/byte-strings.ts';
import { asForm, type DatumOf } from '../../values/datum.ts';
import { loadField } from '../../values/row-layout.ts';
import { type Cell, storedForm, unlessNull } from '../../values/shape.ts';
import type { FunctionBuilder } from '../../wasm/function-builder.ts';
import { atomic, load } from '../../wasm/memory.ts';
import { type Routine, routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import { allowInterruptAt } from '../interrupts.ts';
import { Program } from '../program.ts';
import { countRows, cutSegments } from '../segments.ts';
import { ITEM_BYTES, ITEM_ENTRY, type SortKeys, type StoredSortKey } from './sort-keys.ts';
import type { Tasks } from './store.ts';

/** A run and its spare room fit the L2 cache. */
const RUN_PASSES = 13;
const RUN_ITEMS = 1 << RUN_PASSES;
const ITEMS_PER_MERGE = 65_536;

/** Up to this many leading bytes that all strings share are kept out of their prefixes. */
const MAX_SKIPPED_BYTES = 31;

/**
 * A parallel merge sort of entries. Threads sort short runs; then each round merges pairs of runs, cut into equal
 * pieces of output, so that even the last merge is shared.
 */
export class MergeSort {
  private readonly program = new Program();
  private readonly list: string;
  private readonly sharedBytes: string | undefined;
  private readonly merging: { readonly run: string; readonly piece: string } | undefined;

  constructor(
    keys: SortKeys,
    private readonly entryBytes: number,
  ) {
    const { program } = this;
    this.list = listKernel(program, keys, entryBytes);
    if (keys.keys.length === 0) return;
    const [first] = keys.keys;
    if (storedForm(first.field.shape) === 'bytes') this.sharedBytes = sharedBytesKernel(program, first, entryBytes);
    const merge = mergeRoutine(keys);
    this.merging = { run: runKernel(program, merge), piece: mergePieceKernel(program, merge, keys) };
  }

  /** The job that leaves the sorted items at `items`. */
  tasks(segments: readonly Segment[], items: number, jobArena: Arena): Tasks {
    const { program, merging } = this;
    const count = countRows(segments);
    const job = { label: 'sort', program, rows: 4 * count };
    if (!merging) return { ...job, phases: this.listing(segments, items, jobArena) };
    const runPasses = Math.min(RUN_PASSES, Math.ceil(Math.log2(Math.max(count, 1))));
    const rounds = Math.max(0, Math.ceil(Math.log2(count / RUN_ITEMS)));
    const spare = jobArena.allocate(count * ITEM_BYTES);
    // Every pass moves the items to the other buffer, and the last must leave them in `items`.
    let [from, to] = (runPasses + rounds) % 2 === 0 ? [items, spare] : [spare, items];
    const runs = cutSegments([{ address: 0, count }], ITEM_BYTES, RUN_ITEMS);
    const sorting = runs.map((run) => [from + run.address, to + run.address, run.count * ITEM_BYTES, runPasses]);
    const phases = [...this.listing(segments, from, jobArena), { kernel: merging.run, tasks: sorting }];
    if (runPasses % 2 === 1) [from, to] = [to, from];
    for (let width = RUN_ITEMS; width < count; width *= 2, [from, to] = [to, from]) {
      phases.push({ kernel: merging.piece, tasks: mergeRound(count, width, from, to) });
    }
    return { ...job, phases };
  }

  private listing(segments: readonly Segment[], items: number, jobArena: Arena): Phase[] {
    const pieces = cutSegments(segments, this.entryBytes, RUN_ITEMS);
    const lengths = jobArena.allocateZeroed(4);
    let listed = 0;
    const tasks = pieces.map(({ address, count }) => {
      listed += count;
      return [address, count, items + (listed - count) * ITEM_BYTES, lengths];
    });
    const listing = { kernel: this.list, tasks };
    if (!this.sharedBytes) return [listing];
    const comparing = pieces.map(({ address, count }) => [address, count, pieces[0].address, lengths]);
    return [{ kernel: this.sharedBytes, tasks: comparing }, listing];
  }
}

/** The tasks that merge each pair of runs of `width` items. */
function mergeRound(count: number, width: number, from: number, to: number): number[][] {
  return cutSegments([{ address: 0, count }], ITEM_BYTES, 2 * width).flatMap((pair) =>
    cutSegments([{ address: 0, count: pair.count }], 1, ITEMS_PER_MERGE).map((piece) => [
      from + pair.address,
      Math.min(width, pair.count),
      Math.max(0, pair.count - width),
      to + pair.address,
      piece.address,
      piece.address + piece.count,
    ]),
  );
}

/** Sets a bit in the word at `lengths` for the number of bytes that each string shares with the one at `model`. */
function sharedBytesKernel(program: Program, { field }: StoredSortKey, entryBytes: number): string {
  return program.kernel('sharedBytes', 4, ({ f }, first, count, model, lengths) => {
    const textAt = (entry: I32): DatumOf<'bytes'> & Pick<Cell, 'isNull'> => {
      const { datum, isNull } = loadField(f, field, entry);
      return { ...asForm('bytes', datum), isNull };
    };
    const wanted = textAt(model);
    const most = f.let(least(wanted.length, i32(MAX_SKIPPED_BYTES)));
    const seen = f.variable(i32(0));
    const visit = (entry: I32): void => {
      const { address, length, isNull } = textAt(entry);
      const limit = f.let(least(length, most));
      const shared = least(firstDifference(f, address, wanted.address, limit), limit);
      f.set(seen, seen.or(unlessNull(isNull, i32(1)).shl(shared)));
    };
    f.forRange(first, first.add(count.mul(entryBytes)), visit, entryBytes);
    f.discard(atomic.or(lengths, seen));
    return undefined;
  });
}

function listKernel(program: Program, keys: SortKeys, entryBytes: number): string {
  return program.kernel('listItems', 4, (k, first, count, items, lengths) => {
    const { f } = k;
    const skipped = f.let(load.i32(lengths).trailingZeros());
    f.forRange(0, count, (index) => {
      const entry = f.let(first.add(index.mul(entryBytes)));
      const item = f.let(items.add(index.mul(ITEM_BYTES)));
      keys.writePrefix(k, item, ({ field }) => loadField(f, field, entry), skipped);
      f.store(item, entry, ITEM_ENTRY);
    });
    return undefined;
  });
}

type Merge = Routine<[I32, I32, I32, I32, I32], []>;

/** A stable merge that works from both ends at once, without branching, so that two chains of loads overlap. */
export function mergeRoutine(keys: SortKeys, { interruptible = false } = {}): Merge {
  return routine('merge', [I32, I32, I32, I32, I32], [], (f, aStart, aEnd, bStart, bEnd, target) => {
    const [a, b, out] = [f.variable(aStart), f.variable(bStart), f.variable(target)];
    const [aLast, bLast] = [f.variable(aEnd.sub(ITEM_BYTES)), f.variable(bEnd.sub(ITEM_BYTES))];
    const outLast = f.variable(target.add(aEnd.sub(aStart)).add(bLast.sub(bStart)));
    const takeLeast = (): void => {
      if (interruptible) allowInterruptAt(f, out);
      const takesB = f.let(keys.precedes(f, b, a));
      f.store(out, load.v128(takesB.select<I32>(b, a)));
      f.increment(b, takesB.mul(ITEM_BYTES));
      f.increment(a, takesB.xor(1).mul(ITEM_BYTES));
      f.increment(out, ITEM_BYTES);
    };
    f.while(a.ltU(aLast).and(b.ltU(bLast)), () => {
      takeLeast();
      const takesA = f.let(keys.precedes(f, bLast, aLast));
      f.store(outLast, load.v128(takesA.select<I32>(aLast, bLast)));
      f.set(aLast, aLast.sub(takesA.mul(ITEM_BYTES)));
      f.set(bLast, bLast.sub(takesA.xor(1).mul(ITEM_BYTES)));
      f.increment(outLast, -ITEM_BYTES);
    });
    f.while(a.leU(aLast).and(b.leU(bLast)), takeLeast);
    const rest = f.variable(a.leU(aLast).select<I32>(a, b));
    f.while(out.leU(outLast), () => {
      f.store(out, load.v128(rest));
      f.increment(rest, ITEM_BYTES);
      f.increment(out, ITEM_BYTES);
    });
  });
}

function runKernel(program: Program, merge: Merge): string {
  return program.kernel('sortRun', 4, ({ f }, items, spare, bytes, passes) =>
    sortByMerging(f, merge, items, spare, bytes, passes),
  );
}

/** Each pass doubles the sorted stretches, and moves the items to the other buffer. Gives the one that they end in. */
export function sortByMerging(f: FunctionBuilder, merge: Merge, items: I32, spare: I32, bytes: I32, passes: I32): I32 {
  const [from, to] = [f.variable(items), f.variable(spare)];
  f.forRange(0, passes, (pass) => {
    const width = f.let(i32(ITEM_BYTES).shl(pass));
    const start = f.variable(i32(0));
    f.while(start.ltU(bytes), () => {
      const middle = f.let(least(start.add(width), bytes));
      const end = f.let(least(middle.add(width), bytes));
      f.call(merge, from.add(start), from.add(middle), from.add(middle), from.add(end), to.add(start));
      f.set(start, end);
    });
    const filled = f.let<I32>(to);
    f.set(to, from);
    f.set(from, filled);
  });
  return from;
}

/** Writes items `first` to `end` of the merge of two runs that lie one after the other. */
function mergePieceKernel(program: Program, merge: Merge, keys: SortKeys): string {
  return program.kernel('mergePiece', 6, ({ f }, a, aCount, bCount, target, first, end) => {
    const itemOf = (run: I32, index: I32): I32 => f.let(run.add(index.mul(ITEM_BYTES)));
    const b = itemOf(a, aCount);
    /** How many of the first `outputs` items come from the first run. */
    const takenFromA = (outputs: I32): I32 => {
      const low = f.variable(outputs.sub(least(outputs, bCount)));
      const high = f.variable(least(outputs, aCount));
      f.while(low.ltU(high), () => {
        const middle = f.let(low.add(high).shrU(1));
        f.if(
          keys.precedes(f, itemOf(b, outputs.sub(middle).sub(1)), itemOf(a, middle)),
          () => f.set(high, middle),
          () => f.set(low, middle.add(1)),
        );
      });
      return low;
    };
    const [aFirst, aEnd] = [takenFromA(first), takenFromA(end)];
    const [bFirst, bEnd] = [first.sub(aFirst), end.sub(aEnd)];
    f.call(merge, itemOf(a, aFirst), itemOf(a, aEnd), itemOf(b, bFirst), itemOf(b, bEnd), itemOf(target, first));
    return undefined;
  });
}

function least(a: I32, b: I32): I32 {
  return a.ltU(b).select(a, b);
}
