import { bytesOf } from '../../../core/vectors/read.ts';
import { load } from '../../../wasm/memory.ts';
import { type I32, i32 } from '../../../wasm/scalars.ts';
import type { State } from '../../aggregates/definition.ts';
import { type GroupState, stateAt } from '../../aggregates/group-state.ts';
import type { Arena } from '../../runtime/arena.ts';
import type { Phase } from '../../runtime/work.ts';
import type { Kernel } from '../kernel.ts';
import type { Program } from '../program.ts';
import { rangesOf } from './runs.ts';
import type { PositionRange, Sequence } from './sequence.ts';

export const FAN_OUT_BITS = 4;
const FAN_OUT = 1 << FAN_OUT_BITS;
const NODES_PER_TASK = 2048;

export interface TreeSpec {
  /** No span will have more rows. */
  readonly widest: number;
  /** Level 0 is a state for each row. They lie in order, as the rows do not, and so are faster to read many times. */
  readonly hasLeaves: boolean;
}

type TakeIn = (k: Kernel, node: State, child: I32, below: I32) => void;

/**
 * A segment tree of aggregate states, after Leis et al., "Efficient Processing of Window Functions in Analytical SQL
 * Queries". Level 0 is the rows themselves, and each node above stands for 16 of the level below. One tree spans all
 * the partitions: a node that straddles two is never asked for, and aggregates raise errors only when they are read.
 */
export class StateTree {
  /** From the lowest up. Only full nodes exist. */
  private readonly levels: { readonly address: number; readonly count: number }[] = [];
  private readonly hasLeaves: boolean;

  constructor(
    private readonly arena: Arena,
    private readonly sequence: Sequence,
    private readonly state: GroupState,
    { widest, hasLeaves }: TreeSpec,
  ) {
    this.hasLeaves = hasLeaves;
    for (let rows = hasLeaves ? 1 : FAN_OUT; rows <= widest; rows *= FAN_OUT) {
      const count = Math.floor(sequence.count / rows);
      this.levels.push({ address: arena.allocate(count * state.bytes), count });
    }
  }

  build(program: Program): Phase[] {
    const { arena, sequence, state, levels } = this;
    const levelKernel = (label: string, children: number, takeIn: TakeIn): string =>
      program.kernel(label, 4, (k, first, end, nodes, below) => {
        const { f } = k;
        f.forRange(first, end, (index) =>
          state.inLocals(f, f.let(nodes.add(index.mul(state.bytes))), (node) => {
            state.start(node);
            if (children === 1) takeIn(k, node, index, below);
            else f.forRange(index.mul(children), index.add(1).mul(children), (child) => takeIn(k, node, child, below));
            k.endRow();
          }),
        );
        return undefined;
      });
    const addRow: TakeIn = (k, node, position) => state.add(sequence.rowAt(k, position), node, arena);
    const mergeNode: TakeIn = (k, node, child, below) => state.merge(k, node, this.nodeAt(k, below, child));
    const lowest = levels.length > 0 ? levelKernel('addRows', this.hasLeaves ? 1 : FAN_OUT, addRow) : '';
    const upper = levels.length > 1 ? levelKernel('mergeNodes', FAN_OUT, mergeNode) : '';
    return levels.map(({ address, count }, index) => ({
      kernel: index === 0 ? lowest : upper,
      tasks: rangesOf(count, NODES_PER_TASK).map((range) => [...range, address, levels[index - 1]?.address ?? 0]),
    }));
  }

  /**
   * Visits a span from left to right, always by the largest nodes that fit. So its rows come in order, and the same
   * span is always summed the same way, to the last bit.
   */
  cover(k: Kernel, { start, end }: PositionRange, visit: { row(position: I32): void; node(node: State): void }): void {
    const { f } = k;
    const byLevel = [...(this.hasLeaves ? [] : [0]), ...this.levels.map(({ address }) => address)];
    const addresses = k.constantBytes(bytesOf(Uint32Array.from(byLevel)));
    const at = f.variable(start);
    f.while(at.ltU(end), () => {
      const bitsThatFit = i32(31).sub(end.sub(at).leadingZeros());
      const level = f.let(at.trailingZeros().minU(bitsThatFit).divU(FAN_OUT_BITS));
      const shift = f.let(level.mul(FAN_OUT_BITS));
      const first = f.let(at.shrU(shift));
      const afterSiblings = first.or(FAN_OUT - 1).add(1);
      const stop = f.let(afterSiblings.minU(end.shrU(shift)));
      const visitNodes = (): void => {
        const nodes = f.let(load.i32(addresses.add(level.shl(2))));
        f.forRange(first, stop, (index) => visit.node(this.nodeAt(k, nodes, index)));
      };
      if (this.hasLeaves) visitNodes();
      else f.if(level, visitNodes, () => f.forRange(first, stop, visit.row));
      f.set(at, stop.shl(shift));
    });
  }

  private nodeAt({ f }: Kernel, nodes: I32, index: I32): State {
    return stateAt(f, f.let(nodes.add(index.mul(this.state.bytes))));
  }
}
