import { itemAt } from '../core/vectors/routine-parts.ts';
import type { Vector } from '../core/vectors/vector.ts';
import { withWorkbench } from '../core/vectors/workbench.ts';
import { load } from '../wasm/memory.ts';
import { routine } from '../wasm/routine.ts';
import { I32, i32 } from '../wasm/scalars.ts';
import { hashValues } from './hashes.ts';

const REGISTERS = 2 ** 14;
/** Six standard errors. */
export const SKETCH_TOLERANCE = 0.05;

/** Each register keeps the most leading zeros, plus one, of the hashes that chose it. Returns how many rose. */
const ADD_HASHES = routine('addToSketch', [I32, I32, I32], [I32], (f, registers, hashes, count) => {
  const raised = f.variable(i32(0));
  f.forRange(0, count, (index) => {
    const hash = f.let(load.i64(itemAt(hashes, index, 8)));
    const register = f.let(registers.add(hash.toI32().and(REGISTERS - 1)));
    const rank = f.let(hash.leadingZeros().toI32().add(1));
    f.if(rank.gt(load.u8(register)), () => {
      f.storeNarrow(1, register, rank);
      f.increment(raised);
    });
  });
  f.return(raised);
});

/** HyperLogLog: estimates how many distinct values it has been given, within about 1%. */
export class Sketch {
  private registers?: Uint8Array;

  /** Returns how many registers rose. None does for a value seen before. */
  add(vector: Vector): number {
    return withWorkbench((bench) => {
      const { address, count } = hashValues(bench, vector);
      const registers = bench.place(this.registers ?? new Uint8Array(REGISTERS));
      const raised = bench.run(ADD_HASHES, registers, address, count);
      this.registers = bench.copy(registers, REGISTERS);
      return raised;
    });
  }

  get estimate(): number {
    if (!this.registers) return 0;
    const histogram = histogramOf(this.registers);
    const harmonic = (0.7213 * REGISTERS ** 2) / histogram.reduce((sum, count, rank) => sum + count * 2 ** -rank, 0);
    const [empty] = histogram;
    return Math.round(harmonic < 3 * REGISTERS && empty > 0 ? REGISTERS * Math.log(REGISTERS / empty) : harmonic);
  }
}

function histogramOf(ranks: Uint8Array): Int32Array {
  const counts = new Int32Array(66);
  for (let index = 0; index < ranks.length; index++) counts[ranks[index]]++;
  return counts;
}
