import { includes, indexesOf, isSingle, overlaps, type RelationSet, setOf } from './relation-set.ts';
import type { JoinBlock } from './relations.ts';

/** Two sets may be joined if one includes `left` and the other `right`. */
export interface Edge {
  readonly left: RelationSet;
  readonly right: RelationSet;
  /** Whether the join has a hash key. */
  readonly keyed: boolean;
}

/** Some relations, with those that an edge leads to from any single one of them. */
export interface Subgraph {
  readonly members: RelationSet;
  readonly neighbours: RelationSet;
  readonly keyedNeighbours: RelationSet;
}

/**
 * Which sets of relations may be joined. It is always connected, and asks for a cross product only between parts
 * that no condition links. The only edge that can reach an attached relation by itself comes from what it needs.
 */
export class Hypergraph {
  /** One for each relation. They hold the edges between two single relations. */
  readonly nodes: { members: RelationSet; neighbours: RelationSet; keyedNeighbours: RelationSet }[];
  /** The edges with several relations at an end, such as that of `a.x + b.y = c.z`. */
  readonly hyperedges: Edge[] = [];

  /** `rows` has each relation's estimate, so that the smallest parts are the ones to be crossed. */
  constructor(block: JoinBlock, rows: readonly number[]) {
    this.nodes = block.relations.map((_, index) => ({ members: setOf(index), neighbours: 0n, keyedNeighbours: 0n }));
    for (const { members, relations } of block.classes) {
      for (const { relation } of members) this.addNeighbours(relation, relations, true);
    }
    for (const { needs, sides } of block.predicates) {
      const indexes = indexesOf(needs);
      if (sides) this.addEdge(sides[0], sides[1], true);
      else if (indexes.length === 2 && indexes.every((index) => !block.relations[index].attachment)) {
        this.addEdge(setOf(indexes[0]), setOf(indexes[1]), false);
      }
    }
    block.relations.forEach(({ attachment }, index) => {
      if (attachment) this.addEdge(attachment.needs, setOf(index), false);
    });
    this.connect(block, rows);
  }

  /** How two disjoint sets can be joined, if they can. */
  link(a: Subgraph, b: Subgraph): 'keyed' | 'unkeyed' | undefined {
    if (overlaps(a.keyedNeighbours, b.members)) return 'keyed';
    let linked = overlaps(a.neighbours, b.members);
    for (const { left, right, keyed } of this.hyperedges) {
      const forward = includes(a.members, left) && includes(b.members, right);
      if (!forward && !(includes(b.members, left) && includes(a.members, right))) continue;
      if (keyed) return 'keyed';
      linked = true;
    }
    return linked ? 'unkeyed' : undefined;
  }

  private addEdge(left: RelationSet, right: RelationSet, keyed: boolean): void {
    if (isSingle(left) && isSingle(right)) {
      this.addNeighbours(indexesOf(left)[0], right, keyed);
      this.addNeighbours(indexesOf(right)[0], left, keyed);
    } else this.hyperedges.push({ left, right, keyed });
  }

  private addNeighbours(index: number, neighbours: RelationSet, keyed: boolean): void {
    this.nodes[index].neighbours |= neighbours;
    if (keyed) this.nodes[index].keyedNeighbours |= neighbours;
  }

  /** Adds cross products, each between the two parts whose largest relations are smallest. */
  private connect({ relations }: JoinBlock, rows: readonly number[]): void {
    const sizeOf = ({ members }: Subgraph): number =>
      Math.max(...indexesOf(members).map((index) => (relations[index].attachment ? 0 : rows[index])));
    for (let parts = this.mergeLinked(this.nodes); parts.length > 1; parts = this.mergeLinked(parts)) {
      // A part of size 0 is an attached relation, which waits for the parts that it needs.
      const [a, b] = parts
        .map((part) => ({ part, size: sizeOf(part) }))
        .filter(({ size }) => size > 0)
        .sort((x, y) => x.size - y.size);
      this.hyperedges.push({ left: a.part.members, right: b.part.members, keyed: false });
    }
  }

  private mergeLinked(subgraphs: readonly Subgraph[]): Subgraph[] {
    const parts: Subgraph[] = [];
    for (let grown of subgraphs) {
      for (let at = 0; at < parts.length; at++) {
        if (!this.link(grown, parts[at])) continue;
        grown = unionOf(grown, parts.splice(at, 1)[0]);
        at = -1;
      }
      parts.push(grown);
    }
    return parts;
  }
}

function unionOf(a: Subgraph, b: Subgraph): Subgraph {
  return {
    members: a.members | b.members,
    neighbours: a.neighbours | b.neighbours,
    keyedNeighbours: a.keyedNeighbours | b.keyedNeighbours,
  };
}
