import { clampRows } from '../estimate/column-estimate.ts';
import type { Estimator } from '../estimate/estimator.ts';
import { checkInterrupt } from '../interrupts.ts';
import type { ColumnId } from '../logical/expr.ts';
import type { JoinType } from '../logical/plan.ts';
import { outputsOf } from '../logical/traverse.ts';
import { Cardinality, type Effect } from './cardinality.ts';
import { joinCost, type Side, widthOf } from './cost.ts';
import { Hypergraph, type Subgraph } from './hypergraph.ts';
import type { JoinBlock } from './relations.ts';

/** One way to join some of a block's relations. */
export interface JoinTree extends Subgraph, Side {
  readonly size: number;
  /** The estimate before it is raised to one row, so that the order of joins does not change it. */
  readonly exactRows: number;
  readonly cost: number;
  /** The relation at the bottom of the left spine: for a leaf, its own. */
  readonly first: number;
  /** In an inner join, the large side. */
  readonly left: JoinTree | undefined;
  /** In an inner join, the small side. In any other, the attached relation. */
  readonly right: JoinTree | undefined;
}

/** A relation in a hash table usually brings a key for a later join, besides the columns that the query wants. */
const KEY_WIDTH = 4;

/** The join trees of a block, with their estimates and costs. Every search builds its trees here. */
export class SearchSpace {
  readonly graph: Hypergraph;
  readonly leaves: readonly JoinTree[];
  private readonly types: readonly JoinType[];
  private readonly cardinality: Cardinality;

  /** `wanted` has the columns that are read above the block. */
  constructor(block: JoinBlock, estimator: Estimator, wanted: ReadonlySet<ColumnId>) {
    this.cardinality = new Cardinality(block, estimator);
    const { relationRows } = this.cardinality;
    this.graph = new Hypergraph(block, relationRows);
    this.types = block.relations.map(({ attachment }) => attachment?.join.type ?? 'inner');
    this.leaves = this.graph.nodes.map(({ members, neighbours, keyedNeighbours }, index) => ({
      members,
      neighbours,
      keyedNeighbours,
      size: 1,
      exactRows: relationRows[index],
      rows: relationRows[index],
      width: KEY_WIDTH + widthOf(outputsOf(block.relations[index].plan).filter(({ id }) => wanted.has(id))),
      cost: 0,
      first: index,
      left: undefined,
      right: undefined,
    }));
  }

  /**
   * The cheaper of `rival` and the best join of two trees, where `rival` covers the same relations as both together.
   * Without a rival, undefined if the graph does not link them.
   */
  join(a: JoinTree, b: JoinTree, rival?: JoinTree): JoinTree | undefined {
    if (rival && a.cost + b.cost >= rival.cost) return rival;
    checkInterrupt();
    const link = this.graph.link(a, b);
    if (!link) return rival;
    const { effects } = this.cardinality;
    const effectOfA = effects[a.first];
    const effectOfB = effects[b.first];
    if (effectOfA) return this.attach(b, a, effectOfA, rival);
    if (effectOfB) return this.attach(a, b, effectOfB, rival);

    const exactRows = rival?.exactRows ?? this.rowsOfInnerJoin(a, b);
    const matches = link === 'keyed' ? clampRows(exactRows) : undefined;
    const hashingA = joinCost('inner', a, b, 'left', matches);
    const hashingB = joinCost('inner', a, b, 'right', matches);
    const cost = a.cost + b.cost + Math.min(hashingA, hashingB);
    if (rival && rival.cost <= cost) return rival;
    return hashingB <= hashingA ? treeOf(a, b, exactRows, cost) : treeOf(b, a, exactRows, cost);
  }

  private rowsOfInnerJoin(a: JoinTree, b: JoinTree): number {
    const [more, fewer] = a.size >= b.size ? [a.members, b.members] : [b.members, a.members];
    const share = this.cardinality.keyShare(more, fewer) * this.cardinality.predicateShare(more, fewer);
    return Math.min(a.exactRows * share * b.exactRows, Number.MAX_VALUE);
  }

  private attach(left: JoinTree, right: JoinTree, effect: Effect, rival: JoinTree | undefined): JoinTree {
    const type = this.types[right.first];
    const matches = effect.matchesPerRow === undefined ? undefined : left.rows * effect.matchesPerRow;
    const own = Math.min(joinCost(type, left, right, 'right', matches), joinCost(type, left, right, 'left', matches));
    if (rival && rival.cost <= left.cost + own) return rival;
    const exactRows =
      rival?.exactRows ?? left.exactRows * effect.kept * this.cardinality.predicateShare(left.members, right.members);
    return treeOf(left, right, exactRows, left.cost + own);
  }
}

function treeOf(left: JoinTree, right: JoinTree, exactRows: number, cost: number): JoinTree {
  return {
    members: left.members | right.members,
    neighbours: left.neighbours | right.neighbours,
    keyedNeighbours: left.keyedNeighbours | right.keyedNeighbours,
    size: left.size + right.size,
    exactRows,
    rows: clampRows(exactRows),
    width: left.width + right.width,
    cost,
    first: left.first,
    left,
    right,
  };
}
