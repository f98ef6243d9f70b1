import { required } from '../../core/errors.ts';
import { overlaps } from './relation-set.ts';
import type { JoinTree, SearchSpace } from './search-space.ts';

/** The time to refine a line grows with the cube of its length. */
const MOST_REFINED = 100;

/**
 * A good tree in polynomial time, for graphs with too many subgraphs to visit. A greedy pass lines the relations
 * up, and dynamic programming then finds the best tree over runs of that line, which is never worse.
 */
export function searchGreedily(space: SearchSpace): JoinTree {
  const greedy = joinSmallestFirst(space);
  if (greedy.size > MOST_REFINED) return greedy;
  const refined = bestOverRuns(space, leavesOf(greedy));
  return refined && refined.cost < greedy.cost ? refined : greedy;
}

/** Fegaras's greedy operator ordering: always make the join with the fewest rows. */
function joinSmallestFirst(space: SearchSpace): JoinTree {
  let trees: JoinTree[] = [];
  let candidates: JoinTree[] = [];
  const add = (tree: JoinTree): void => {
    for (const other of trees) {
      const joined = space.join(other, tree);
      if (joined) candidates.push(joined);
    }
    trees.push(tree);
  };
  for (const leaf of space.leaves) add(leaf);
  while (candidates.length > 0) {
    const chosen = candidates.reduce((best, tree) => (isBetterStep(tree, best) ? tree : best));
    trees = trees.filter(({ members }) => !overlaps(members, chosen.members));
    candidates = candidates.filter(({ members }) => !overlaps(members, chosen.members));
    add(chosen);
  }
  return required(trees.length === 1 ? trees[0] : undefined, 'a tree of all the relations');
}

function isBetterStep(a: JoinTree, b: JoinTree): boolean {
  return a.rows === b.rows ? a.cost < b.cost : a.rows < b.rows;
}

function leavesOf(tree: JoinTree): JoinTree[] {
  return tree.left && tree.right ? [...leavesOf(tree.left), ...leavesOf(tree.right)] : [tree];
}

function bestOverRuns(space: SearchSpace, line: readonly JoinTree[]): JoinTree | undefined {
  /** `best[start][length - 1]` joins that run of the line. */
  const best = line.map((leaf): (JoinTree | undefined)[] => [leaf]);
  for (let length = 2; length <= line.length; length++) {
    for (let start = 0; start + length <= line.length; start++) {
      let winner: JoinTree | undefined;
      for (let split = 1; split < length; split++) {
        const head = best[start][split - 1];
        const tail = best[start + split][length - split - 1];
        if (head && tail) winner = space.join(head, tail, winner);
      }
      best[start].push(winner);
    }
  }
  return best[0].at(-1);
}
