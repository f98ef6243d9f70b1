// Brings the rows that may match together, in the way that sends the fewest bytes.

import { onlyTests } from '../join-order/cost.ts';
import type { Expr } from '../logical/expr.ts';
import { splitConditions } from '../logical/join-keys.ts';
import type { Aggregate, Join, JoinType } from '../logical/plan.ts';
import { padsLeft } from '../logical/properties.ts';
import { outputsOf } from '../logical/traverse.ts';
import type { Distribution } from './distribution.ts';
import { ANYWHERE, isOneOf, isSpread, keysAmong, renamed, SINGLE } from './distribution.ts';
import type { Needed } from './exchange.ts';
import type { ClusterOptions, Placed, Placing } from './placing.ts';
import { broadcast, FEW_BYTES, gathered, shuffled } from './placing.ts';

/** Joins that treat each left row by itself, given all the right rows. */
const KEEPS_TO_LEFT: ReadonlySet<JoinType> = new Set(['inner', 'left', 'semi', 'anti', 'mark', 'lookup']);
const KEEPS_TO_RIGHT: ReadonlySet<JoinType> = new Set(['inner', 'right']);
/** A side is rid of its duplicates before it is sent if that leaves no more than this share of its rows. */
const MOST_DISTINCT_SHARE = 0.5;

interface Choice {
  readonly exchange: ClusterOptions['forced'];
  readonly left: Placed;
  readonly right: Placed;
  readonly distribution: Distribution;
}

/** At least one side is spread. `needed` has what the join itself reads. */
export function placeJoin(
  placing: Placing,
  join: Join,
  left: Placed,
  right: Placed,
  needed: Needed,
): Omit<Placed, 'rows'> {
  const { nodeCount, forced } = placing.options;
  const sentBytes = (before: Placed, after: Placed): number => {
    if (after === before) return 0;
    return placing.bytesOf(after, needed) * (after.distribution.kind === 'replicated' ? nodeCount : 1);
  };
  const choices = choicesFor(join, left, right, withoutRepeats(placing, join, right, needed), needed).map((choice) => {
    const bytes = sentBytes(left, choice.left) + sentBytes(right, choice.right);
    const isSerial = choice.exchange === 'gather' && bytes > FEW_BYTES;
    const rank = bytes === 0 ? 0 : choice.exchange === forced ? 1 : isSerial ? 3 : 2;
    return { ...choice, bytes, rank };
  });
  const [best] = choices.sort((a, b) => a.rank - b.rank || a.bytes - b.bytes);
  return {
    plan: { ...join, left: best.left.plan, right: best.right.plan },
    distribution: withEqualColumns(join, best.distribution),
  };
}

/** `rightToSend` stands for the right side wherever that moves. */
function choicesFor(join: Join, left: Placed, right: Placed, rightToSend: Placed, needed: Needed): Choice[] {
  const choices: Choice[] = [];
  if (KEEPS_TO_LEFT.has(join.type) && isSpread(left.distribution)) {
    choices.push({
      exchange: 'broadcast',
      left,
      right: broadcast(rightToSend, needed),
      distribution: left.distribution,
    });
  }
  if (KEEPS_TO_RIGHT.has(join.type) && isSpread(right.distribution)) {
    choices.push({ exchange: 'broadcast', left: broadcast(left, needed), right, distribution: right.distribution });
  }
  const { keys } = splitConditions(join);
  const [leftKeys, rightKeys] = [keys.map((key) => key.left), keys.map((key) => key.right)];
  const keyLists = [
    keysAmong(left.distribution, leftKeys),
    keysAmong(right.distribution, rightKeys),
    keys.length > 0 ? [...keys.keys()] : undefined,
  ];
  for (const places of keyLists.filter((list) => list !== undefined)) {
    const hashed = (side: Placed, toSend: Placed, own: readonly Expr[]): Placed => {
      const wanted = places.map((place) => own[place]);
      return isHashedOn(side.distribution, wanted) ? side : shuffled(toSend, needed, wanted);
    };
    const sides = { left: hashed(left, left, leftKeys), right: hashed(right, rightToSend, rightKeys) };
    // Where a side is padded, its NULLs are not on the node that NULL hashes to.
    const kept = [...(padsLeft(join) ? [] : [sides.left]), ...(KEEPS_TO_RIGHT.has(join.type) ? [sides.right] : [])];
    const distribution = kept.find((side) => side.distribution.kind === 'hashed')?.distribution ?? ANYWHERE;
    choices.push({ exchange: 'shuffle', ...sides, distribution });
  }
  const onOneNode = { left: gathered(left, needed), right: gathered(rightToSend, needed) };
  return [...choices, { exchange: 'gather', ...onOneNode, distribution: SINGLE }];
}

function isHashedOn(distribution: Distribution, keys: readonly Expr[]): boolean {
  if (distribution.kind !== 'hashed' || distribution.keys.length !== keys.length) return false;
  return distribution.keys.every((ids, place) => isOneOf(keys[place], ids));
}

/** A join that only asks whether a row has a match need not be sent the same keys twice by one node. */
function withoutRepeats(placing: Placing, join: Join, right: Placed, needed: Needed): Placed {
  const { keys, residual } = splitConditions(join);
  const isOnColumns = keys.length > 0 && residual.length === 0 && keys.every((key) => key.right.kind === 'column');
  if (!onlyTests(join.type) || !isOnColumns || !isSpread(right.distribution)) return right;
  const columns = outputsOf(right.plan).filter(({ id }) => needed.has(id));
  const distinct: Aggregate = { kind: 'aggregate', input: join.right, keys: columns, calls: [] };
  const rows = placing.estimator.rows(distinct) * placing.options.nodeCount;
  if (placing.heedsSizes && rows > right.rows * MOST_DISTINCT_SHARE) return right;
  return { ...right, plan: { ...distinct, input: right.plan }, rows };
}

/** Above an inner join, a column that equals a key is that key too. */
function withEqualColumns(join: Join, distribution: Distribution): Distribution {
  if (join.type !== 'inner') return distribution;
  const pairs = splitConditions(join).keys.flatMap(({ left, right }) =>
    left.kind === 'column' && right.kind === 'column' ? [[left.id, right.id]] : [],
  );
  return renamed(distribution, (id) => [id, ...pairs.filter((pair) => pair.includes(id)).flat()]);
}
