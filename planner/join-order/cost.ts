import { isBytes } from '../../core/types/sql-type.ts';
import type { Column } from '../logical/expr.ts';
import type { JoinType } from '../logical/plan.ts';

/** Nanoseconds of one thread's work. `bench/optimizer` fits them to the engine's operators. */
export const WEIGHTS = {
  /** Inserting a row, for each doubling of the hash table. */
  build: 2.3,
  /** Copying a byte of a row into the table. */
  buildByte: 1.7,
  /** Testing a streamed row against the filter that the build hands to the scan. */
  test: 2.4,
  /** Looking up a row that passed the filter, for each doubling of the table beyond the cache. */
  probe: 6.4,
  /** Finding a match in a cached table, and passing the joined row on. */
  output: 6.5,
  /** Reading a built row again, to see whether it found a match. */
  revisit: 50,
  /** Trying one pair of rows in a join without keys. */
  pair: 4.2,
};

export type Weights = Readonly<typeof WEIGHTS>;

/** A table of 2¹³ rows still fits in a core's own cache. */
const DOUBLINGS_IN_CACHE = 13;

/** One input of a join. */
export interface Side {
  readonly rows: number;
  /** The bytes of a row that are needed above the join. */
  readonly width: number;
}

/**
 * The cost of a join with one side hashed and the other streamed past it. `matches` pairs of rows agree on the keys;
 * it is undefined for a join without keys, which tries every pair.
 */
export function joinCost(
  type: JoinType,
  left: Side,
  right: Side,
  hashed: 'left' | 'right',
  matches: number | undefined,
  weights: Weights = WEIGHTS,
): number {
  if (type === 'lookup' && hashed === 'left') return Infinity;
  const small = hashed === 'left' ? left : right;
  const large = hashed === 'left' ? right : left;
  const rereadsSmall = type === 'full' || type === hashed || (hashed === 'left' && onlyTests(type));
  const copy = small.rows * (weights.buildByte * small.width + (rereadsSmall ? weights.revisit : 0));
  if (matches === undefined) return copy + small.rows * (weights.build + large.rows * weights.pair);

  const doublings = Math.log2(small.rows + 1);
  const build = small.rows * doublings * weights.build;
  const probes = Math.min(large.rows, matches);
  const probe = large.rows * weights.test + probes * Math.max(doublings - DOUBLINGS_IN_CACHE, 0) * weights.probe;
  const outputs = hashed === 'right' && onlyTests(type) ? probes : matches;
  return copy + build + probe + outputs * weights.output;
}

/** Whether a join only asks if a left row has a match, and so can stop at the first. */
export function onlyTests(type: JoinType): boolean {
  return type === 'semi' || type === 'anti' || type === 'mark';
}

/** The bytes that columns take in a hash table. Text has a 16-byte header, and often a body to copy. */
export function widthOf(columns: readonly Column[]): number {
  return columns.reduce((width, { type }) => width + (isBytes(type) ? 32 : 8), 0);
}
