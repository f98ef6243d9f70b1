import { load } from '../../wasm/memory.ts';
import { routine } from '../../wasm/routine.ts';
import { I32, i32 } from '../../wasm/scalars.ts';
import { maxBytes } from '../../wasm/simd.ts';
import type { Range } from '../types/value.ts';
import { hashValues } from './hashes.ts';
import { itemAt } from './routine-parts.ts';
import type { Vector } from './vector.ts';
import { copyInto, type Workbench, withWorkbench } from './workbench.ts';

// Estimates the number of distinct values in a column.

const REGISTERS = 2 ** 14;
/** A bitmap this small stays in the processor's cache, and is quicker than a sketch. */
const CACHED_BITMAP_BITS = 2 ** 22;
/** Six standard errors. */
export const SKETCH_TOLERANCE = 0.05;

/** Each register keeps the most leading zeros, plus one, of the hashes that chose it. Returns how many rose. */
const ADD_HASHES = routine('addToSketch', [I32, I32, I32], [I32], (f, registers, hashes, count) => {
  const raised = f.variable(i32(0));
  f.forRange(0, count, (index) => {
    const hash = f.let(load.i64(itemAt(hashes, index, 8)));
    const register = f.let(registers.add(hash.toI32().and(REGISTERS - 1)));
    const rank = f.let(hash.leadingZeros().toI32().add(1));
    // A young sketch's registers rise too often for a branch to be foreseen.
    const old = f.let(load.u8(register));
    f.storeNarrow(1, register, rank.max(old));
    f.increment(raised, rank.gt(old));
  });
  f.return(raised);
});

const MERGE = routine('mergeSketches', [I32, I32], [], (f, registers, others) =>
  f.forRange(
    0,
    REGISTERS,
    (at) => f.store(registers.add(at), maxBytes(load.v128(registers.add(at)), load.v128(others.add(at)))),
    16,
  ),
);

/** How many integers a range holds. Other values have no range, and no end of them. */
export function sizeOfRange(range: Range | undefined): number {
  return range ? Number(range.max - range.min) + 1 : Number.POSITIVE_INFINITY;
}

/** Whether values in this range are best counted by a sketch, and not in a bitmap. */
export function needsSketch(range: Range | undefined): boolean {
  return sizeOfRange(range) > CACHED_BITMAP_BITS;
}

function addValues(bench: Workbench, registers: number, vector: Vector): number {
  return bench.scoped(() => {
    const { address, count } = hashValues(bench, vector);
    return bench.run(ADD_HASHES, registers, address, count);
  });
}

/** The registers of a sketch of one vector, on the workbench. */
export function sketchOf(bench: Workbench, vector: Vector): Uint8Array {
  const registers = bench.bytes(bench.takeZeros(REGISTERS), REGISTERS);
  addValues(bench, registers.byteOffset, vector);
  return registers;
}

/** HyperLogLog: estimates how many distinct values it has been given, within about 1%. */
export class Sketch {
  private registers?: Buffer;

  /** Returns how many registers rose. None does for a value seen before. */
  add(vector: Vector): number {
    return this.update((bench, registers) => addValues(bench, registers, vector));
  }

  /** What `merge` takes. Undefined until it has been given something. */
  get state(): Uint8Array | undefined {
    return this.registers;
  }

  /** Takes in all that another sketch has seen. */
  merge(others: Uint8Array): void {
    this.update((bench, registers) => bench.run(MERGE, registers, bench.place(others)));
  }

  private update(change: (bench: Workbench, registers: number) => number): number {
    this.registers ??= Buffer.alloc(REGISTERS);
    const { registers } = this;
    return withWorkbench((bench) => {
      const placed = bench.view(registers);
      const outcome = change(bench, placed.byteOffset);
      copyInto(registers, 0, placed);
      return outcome;
    });
  }

  get estimate(): number {
    return this.registers ? estimateOf(this.registers) : 0;
  }
}

/** About how many distinct values a sketch's registers have seen. */
export function estimateOf(registers: Uint8Array): number {
  const histogram = histogramOf(registers);
  const harmonic = (0.7213 * REGISTERS ** 2) / histogram.reduce((sum, count, rank) => sum + count * 2 ** -rank, 0);
  const [empty] = histogram;
  return Math.round(harmonic < 3 * REGISTERS && empty > 0 ? REGISTERS * Math.log(REGISTERS / empty) : harmonic);
}

function histogramOf(ranks: Uint8Array): Int32Array {
  const counts = new Int32Array(66);
  for (let index = 0; index < ranks.length; index++) counts[ranks[index]]++;
  return counts;
}
