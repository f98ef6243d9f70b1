import { indexesOf } from './relation-set.ts';
import type { JoinTree, SearchSpace } from './search-space.ts';

/** Sets are small integers here, which V8 neither boxes nor hashes slowly. */
const MOST_RELATIONS = 30;

/**
 * The cheapest bushy tree, by Moerkotte and Neumann's DPhyp ("Dynamic Programming Strikes Back", 2008), whose names
 * the methods carry. It visits each connected subgraph (csg) with each connected complement (cmp) once, and only
 * after both are solved. Undefined if that takes more than `budget` steps.
 */
export function searchExhaustively(space: SearchSpace, budget: number): JoinTree | undefined {
  if (space.leaves.length > MOST_RELATIONS || fewestSteps(space) > budget) return;
  return new DpHyp(space, budget).solve();
}

/** A relation with n neighbours is the centre of a star, which alone has n · 2ⁿ⁻¹ pairs to visit. */
function fewestSteps({ leaves }: SearchSpace): number {
  const most = Math.max(...leaves.map(({ members, neighbours }) => indexesOf(neighbours & ~members).length));
  return most * 2 ** (most - 1);
}

class DpHyp {
  private readonly space: SearchSpace;
  private readonly best = new Map<number, JoinTree>();
  private readonly neighbours: readonly number[];
  /** Each hyperedge in both directions. */
  private readonly hyperedges: readonly { readonly from: number; readonly to: number }[];
  private stepsLeft: number;

  constructor(space: SearchSpace, budget: number) {
    this.space = space;
    this.stepsLeft = budget;
    this.neighbours = space.leaves.map(({ neighbours }) => Number(neighbours));
    this.hyperedges = space.graph.hyperedges.flatMap(({ left, right }) => [
      { from: Number(left), to: Number(right) },
      { from: Number(right), to: Number(left) },
    ]);
  }

  solve(): JoinTree | undefined {
    const { leaves } = this.space;
    for (let index = leaves.length - 1; index >= 0; index--) {
      const node = 1 << index;
      this.best.set(node, leaves[index]);
      this.emitCsg(node, leaves[index]);
      this.enumerateCsgRec(node, upTo(node));
    }
    return this.stepsLeft > 0 ? this.best.get(2 ** leaves.length - 1) : undefined;
  }

  private enumerateCsgRec(csg: number, excluded: number): void {
    const around = this.neighbourhood(csg, excluded);
    for (let added = nextSubset(0, around); added !== 0 && this.stepsLeft-- > 0; added = nextSubset(added, around)) {
      const tree = this.best.get(csg | added);
      if (tree) this.emitCsg(csg | added, tree);
    }
    for (let added = nextSubset(0, around); added !== 0 && this.stepsLeft > 0; added = nextSubset(added, around)) {
      this.enumerateCsgRec(csg | added, excluded | around);
    }
  }

  private emitCsg(csg: number, tree: JoinTree): void {
    const excluded = csg | upTo(csg & -csg);
    const around = this.neighbourhood(csg, excluded);
    for (let rest = around; rest !== 0 && this.stepsLeft-- > 0; ) {
      const node = 1 << (31 - Math.clz32(rest));
      this.emitCsgCmp(csg, tree, node);
      this.enumerateCmpRec(csg, tree, node, excluded | rest);
      rest ^= node;
    }
  }

  private enumerateCmpRec(csg: number, tree: JoinTree, cmp: number, excluded: number): void {
    const around = this.neighbourhood(cmp, excluded);
    for (let added = nextSubset(0, around); added !== 0 && this.stepsLeft-- > 0; added = nextSubset(added, around)) {
      this.emitCsgCmp(csg, tree, cmp | added);
    }
    for (let added = nextSubset(0, around); added !== 0 && this.stepsLeft > 0; added = nextSubset(added, around)) {
      this.enumerateCmpRec(csg, tree, cmp | added, excluded | around);
    }
  }

  private emitCsgCmp(csg: number, tree: JoinTree, cmp: number): void {
    const complement = this.best.get(cmp);
    if (!complement) return;
    const rival = this.best.get(csg | cmp);
    const winner = this.space.join(tree, complement, rival);
    if (winner && winner !== rival) this.best.set(csg | cmp, winner);
  }

  /** The relations that a set can grow by. The far end of a hyperedge is stood for by its first relation. */
  private neighbourhood(set: number, excluded: number): number {
    const closed = set | excluded;
    let simple = 0;
    for (let rest = set; rest !== 0; rest &= rest - 1) simple |= this.neighbours[31 - Math.clz32(rest & -rest)];
    simple &= ~closed;
    let around = simple;
    for (const { from, to } of this.hyperedges) {
      if ((from & set) === from && (to & (closed | simple)) === 0) around |= to & -to;
    }
    return around;
  }
}

/** A relation and all those before it. */
function upTo(node: number): number {
  return node | (node - 1);
}

/** Counts through the subsets of a set, so that each comes after its own subsets. Gives 0 after the last. */
function nextSubset(subset: number, set: number): number {
  return (subset - set) & set;
}
