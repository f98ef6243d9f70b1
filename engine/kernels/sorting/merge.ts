import type { FunctionBuilder } from '../../../wasm/function-builder.ts';
import { load } from '../../../wasm/memory.ts';
import { type Routine, routine } from '../../../wasm/routine.ts';
import { I32, i32 } from '../../../wasm/scalars.ts';
import { allowInterruptAt } from '../../runtime/interrupts.ts';
import type { Phase } from '../../runtime/work.ts';
import { Program } from '../program.ts';
import { countRows, cutSegments } from '../segments.ts';
import type { Tasks } from '../stores/store.ts';
import type { Stretch } from './partition.ts';
import { ITEM_BYTES, type SortKeys } from './sort-keys.ts';

// Merging compares whole keys, so it orders the items whose prefixes tie.

const ITEMS_PER_TASK = 16_384;

export type Merge = Routine<[I32, I32, I32, I32, I32], []>;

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

/**
 * Each pass doubles the sorted runs, which start `runBytes` long, and moves the items to the other buffer. Gives the
 * one that they end in.
 */
export function sortByMerging(
  f: FunctionBuilder,
  merge: Merge,
  items: I32,
  spare: I32,
  bytes: I32,
  runBytes: number = ITEM_BYTES,
): I32 {
  const passes = i32(32).sub(bytes.sub(1).divU(runBytes).leadingZeros());
  const [from, to] = [f.variable(items), f.variable(spare)];
  f.forRange(0, passes, (pass) => {
    const width = f.let(i32(runBytes).shl(pass));
    const start = f.variable(i32(0));
    f.while(start.ltU(bytes), () => {
      const middle = f.let(start.add(width).minU(bytes));
      const end = f.let(middle.add(width).minU(bytes));
      f.call(merge, from.add(start), from.add(middle), from.add(middle), from.add(end), to.add(start));
      f.set(start, end);
    });
    const filled = f.let<I32>(to);
    f.set(to, from);
    f.set(from, filled);
  });
  return from;
}

/** Merges the sorted runs of long stretches. Each round is cut into equal pieces of output, so even the last is shared. */
export class RunMerger {
  private readonly program = new Program();
  private readonly piece: string;

  constructor(keys: SortKeys) {
    this.piece = mergePieceKernel(this.program, mergeRoutine(keys), keys);
  }

  /** The job that leaves each stretch sorted where it is. */
  tasks(stretches: readonly Stretch[], runItems: number): Tasks {
    const rounds: number[][][] = [];
    for (const { address, twin, count } of stretches) {
      // Each round moves the items to the other buffer, so there must be an even number of them.
      for (let round = 0, width = runItems; width < count || round % 2 === 1; round++, width *= 2) {
        const [from, to] = round % 2 === 0 ? [address, twin] : [twin, address];
        rounds[round] = (rounds[round] ?? []).concat(mergeRound(count, width, from, to));
      }
    }
    const phases = rounds.map((tasks): Phase => ({ kernel: this.piece, tasks }));
    return { label: 'sort', program: this.program, phases, rows: 4 * countRows(stretches) };
  }
}

/** The tasks that merge each pair of runs of `width` items. */
function mergeRound(count: number, width: number, from: number, to: number): number[][] {
  return cutSegments([{ address: 0, count }], ITEM_BYTES, 2 * width).flatMap((pair) =>
    cutSegments([{ address: 0, count: pair.count }], 1, ITEMS_PER_TASK).map((piece) => [
      from + pair.address,
      Math.min(width, pair.count),
      Math.max(0, pair.count - width),
      to + pair.address,
      piece.address,
      piece.address + piece.count,
    ]),
  );
}

/** Writes items `first` to `end` of the merge of two runs that lie one after the other. */
function mergePieceKernel(program: Program, merge: Merge, keys: SortKeys): string {
  return program.kernel('mergePiece', 6, ({ f }, a, aCount, bCount, target, first, end) => {
    const itemOf = (run: I32, index: I32): I32 => f.let(run.add(index.mul(ITEM_BYTES)));
    const b = itemOf(a, aCount);
    /** How many of the first `outputs` items come from the first run. */
    const takenFromA = (outputs: I32): I32 => {
      const low = f.variable(outputs.sub(outputs.minU(bCount)));
      const high = f.variable(outputs.minU(aCount));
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
