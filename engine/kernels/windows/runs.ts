import { load } from '../../../wasm/memory.ts';
import { type I32, i32 } from '../../../wasm/scalars.ts';
import type { Arena } from '../../runtime/arena.ts';
import type { Phase } from '../../runtime/work.ts';
import type { Kernel } from '../kernel.ts';
import type { Program } from '../program.ts';

// A run is a stretch of sorted rows with equal keys: a partition, or a group of peers.

/** A division of the sorted rows into runs with equal keys, numbered from 0: the partitions, or the peer groups. */
export interface Runs {
  readonly count: number;
  numberAt(k: Kernel, position: I32): I32;
  /** The position of a run's first row. The run after the last starts where the rows end. */
  startOf(k: Kernel, number: I32): I32;
}

/** When there are no keys. */
export function oneRun(rows: number): Runs {
  return { count: 1, numberAt: () => i32(0), startOf: (k, number) => k.f.let(number.mul(k.i32(rows))) };
}

const ROWS_PER_TASK = 16_384;

/** Describes 32 rows: a bit for each that starts a run, and the number of runs that start before them. */
const BLOCK = { marks: 0, runsBefore: 4, bytes: 8, rows: 32, shift: 5 } as const;

/** The arguments of tasks that share the positions below `count`: the first of each, and its end. */
export function rangesOf(count: number, perTask: number): [number, number][] {
  return Array.from({ length: Math.ceil(count / perTask) }, (_, task) => [
    task * perTask,
    Math.min(count, (task + 1) * perTask),
  ]);
}

/**
 * Runs that are found in two parallel passes, however long they are. The first marks and counts the rows that start
 * one; the second, knowing how many start before each range of rows, lists the starts.
 */
export class MarkedRuns implements Runs {
  count = 0;
  private starts = 0;
  private readonly blocks: number;
  private readonly ranges: readonly [number, number][];
  /** How many runs start in each range. */
  private readonly tallies: number;

  constructor(
    private readonly arena: Arena,
    private readonly rows: number,
    /** Whether the rows at two positions belong to different runs. */
    private readonly differ: (k: Kernel, position: I32, other: I32) => I32,
  ) {
    this.blocks = arena.allocate(Math.ceil(rows / BLOCK.rows) * BLOCK.bytes);
    this.ranges = rangesOf(rows, ROWS_PER_TASK);
    this.tallies = arena.allocate(4 * this.ranges.length);
  }

  mark(program: Program): Phase {
    const kernel = program.kernel('markRuns', 3, (k, first, end, tally) => {
      const { f } = k;
      const runs = f.variable(i32(0));
      this.forEachBlock(k, first, end, (block, start) => {
        const marks = f.variable(start.isZero());
        f.forRange(start.add(start.isZero()), f.let(start.add(BLOCK.rows).minU(end)), (position) =>
          f.set(marks, marks.or(this.differ(k, f.let(position.sub(1)), position).shl(position))),
        );
        f.store(block, marks, BLOCK.marks);
        f.increment(runs, marks.countOnes());
      });
      f.store(tally, runs);
      return undefined;
    });
    return { kernel, tasks: this.ranges.map((range, index) => [...range, this.tallies + 4 * index]) };
  }

  /** For a job after the one that marks. */
  list(program: Program): Phase {
    const { arena } = this;
    const tasks = this.ranges.map((range, index) => {
      const runsBefore = this.count;
      this.count += arena.heap.words[this.tallies / 4 + index];
      return [...range, runsBefore];
    });
    this.starts = arena.allocate(4 * (this.count + 1));
    arena.heap.words[this.starts / 4 + this.count] = this.rows;
    const kernel = program.kernel('listRuns', 3, (k, first, end, runsBefore) => {
      const { f } = k;
      const number = f.variable(runsBefore);
      this.forEachBlock(k, first, end, (block, start) => {
        f.store(block, number, BLOCK.runsBefore);
        const marks = f.variable(load.i32(block, BLOCK.marks));
        f.while(marks, () => {
          f.store(k.i32(this.starts).add(number.shl(2)), start.add(marks.trailingZeros()));
          f.increment(number);
          f.set(marks, marks.and(marks.sub(1)));
        });
      });
      return undefined;
    });
    return { kernel, tasks };
  }

  numberAt(k: Kernel, position: I32): I32 {
    const block = this.blockOf(k, position);
    // A shift counts modulo 32, so this drops the marks of the rows after the position.
    const marksSoFar = load.i32(block, BLOCK.marks).shl(position.xor(-1));
    return k.f.let(load.i32(block, BLOCK.runsBefore).add(marksSoFar.countOnes()).sub(1));
  }

  startOf(k: Kernel, number: I32): I32 {
    return k.f.let(load.i32(k.i32(this.starts).add(number.shl(2))));
  }

  private blockOf(k: Kernel, position: I32): I32 {
    return k.f.let(k.i32(this.blocks).add(position.shrU(BLOCK.shift).mul(BLOCK.bytes)));
  }

  private forEachBlock(k: Kernel, first: I32, end: I32, visit: (block: I32, start: I32) => void): void {
    k.f.forRange(first, end, (start) => visit(this.blockOf(k, start), start), BLOCK.rows);
  }
}
