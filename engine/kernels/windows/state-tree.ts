import type { State } from '../../aggregates/definition.ts';
import { type GroupState, stateAt } from '../../aggregates/group-state.ts';
import type { Phase } from '../../execution/work.ts';
import type { Arena } from '../../runtime/arena.ts';
import { bytesOf } from '../../vectors/read.ts';
import { load } from '../../wasm/memory.ts';
import { type I32, i32 } from '../../wasm/scalars.ts';
import type { Kernel } from '../kernel.ts';
import type { Program } from '../program.ts';
import { least, rangesOf } from './runs.ts';
import type { Sequence, Span } from './sequence.ts';

export const FAN_OUT_BITS = 4;
const FAN_OUT = 1 << FAN_OUT_BITS;
const NODES_PER_TASK = 1024;

/**
 * A segment tree of aggregate states, after Leis et al., "Efficient Processing of Window Functions in Analytical SQL
 * Queries". Level 0 is the rows themselves, and each node above stands for 16 of the level below. One tree spans all
 * the partitions: a node that straddles two is never asked for, and aggregates raise errors only when they are read.
 */
export class StateTree {
  /** The nodes of each level from 1 up. Only full nodes exist. */
  private readonly levels: { readonly address: number; readonly count: number }[] = [];

  /** No span will have more rows than `widest`. */
  constructor(
    private readonly arena: Arena,
    private readonly sequence: Sequence,
    private readonly state: GroupState,
    widest: number,
  ) {
    for (let rows = FAN_OUT; rows <= widest; rows *= FAN_OUT) {
      const count = Math.floor(sequence.count / rows);
      this.levels.push({ address: arena.allocate(count * state.bytes), count });
    }
  }

  build(program: Program): Phase[] {
    const { arena, sequence, state, levels } = this;
    const levelKernel = (label: string, takeIn: (k: Kernel, node: State, child: I32, below: I32) => void): string =>
      program.kernel(label, 4, (k, first, end, nodes, below) => {
        const { f } = k;
        f.forRange(first, end, (index) =>
          state.inLocals(f, f.let(nodes.add(index.mul(state.bytes))), (node) => {
            state.start(node);
            f.forRange(index.mul(FAN_OUT), index.add(1).mul(FAN_OUT), (child) => takeIn(k, node, child, below));
            k.endRow();
          }),
        );
        return undefined;
      });
    const kernels: string[] = [];
    if (levels.length > 0) {
      kernels.push(levelKernel('addRows', (k, node, position) => state.add(sequence.rowAt(k, position), node, arena)));
    }
    if (levels.length > 1) {
      kernels.push(
        levelKernel('mergeNodes', (k, node, child, below) => state.merge(k, node, this.nodeAt(k, below, child))),
      );
    }
    return levels.map(({ address, count }, index) => ({
      kernel: kernels[Math.min(index, 1)],
      tasks: rangesOf(count, NODES_PER_TASK).map((range) => [...range, address, levels[index - 1]?.address ?? 0]),
    }));
  }

  /**
   * Visits a span from left to right, always by the largest nodes that fit. So its rows come in order, and the same
   * span is always summed the same way, to the last bit.
   */
  cover(k: Kernel, { start, end }: Span, visit: { row(position: I32): void; node(node: State): void }): void {
    const { f } = k;
    if (this.levels.length === 0) {
      f.forRange(start, end, visit.row);
      return;
    }
    const addresses = k.constantBytes(bytesOf(Uint32Array.of(0, ...this.levels.map(({ address }) => address))));
    const at = f.variable(start);
    f.while(at.ltU(end), () => {
      const bitsThatFit = i32(31).sub(end.sub(at).leadingZeros());
      const level = f.let(least(f, at.trailingZeros(), bitsThatFit).divU(FAN_OUT_BITS));
      const shift = f.let(level.mul(FAN_OUT_BITS));
      const first = f.let(at.shrU(shift));
      const stop = least(f, first.or(FAN_OUT - 1).add(1), end.shrU(shift));
      f.if(
        level,
        () => {
          const nodes = f.let(load.i32(addresses.add(level.shl(2))));
          f.forRange(first, stop, (index) => visit.node(this.nodeAt(k, nodes, index)));
        },
        () => f.forRange(first, stop, visit.row),
      );
      f.set(at, stop.shl(shift));
    });
  }

  private nodeAt({ f }: Kernel, nodes: I32, index: I32): State {
    return stateAt(f, f.let(nodes.add(index.mul(this.state.bytes))));
  }
}
