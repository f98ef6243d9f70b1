import type { Column } from '../logical/expr.ts';
import type { JoinType } from '../logical/plan.ts';
import { isBytes } from '../types/sql-type.ts';

/** Nanoseconds of one thread's work. `bench/optimizer` fits them to the engine's operators. */
export const WEIGHTS = {
  /** Inserting a row, for each doubling of the hash table. */
  build: 1,
  /** Copying a byte of a row into the table. */
  buildByte: 0.4,
  /** Testing a streamed row against the filter that the build hands to the scan. */
  test: 1.2,
  /** Looking up a row that passed the filter, for each doubling of the table. */
  probe: 0.35,
  /** Passing a joined row on. */
  output: 2,
  /** Reading a built row again, to see whether it found a match. */
  revisit: 4,
  /** Trying one pair of rows in a join without keys. */
  pair: 2,
} as const;

/** One input of a join. */
export interface Side {
  readonly rows: number;
  /** The bytes of a row that are needed above the join. */
  readonly width: number;
}

/** The cost of hashing `small` and streaming `large` past it, where `matches` pairs of rows agree on the keys. */
export function hashJoinCost(large: Side, small: Side, matches: number): number {
  const doublings = Math.log2(small.rows + 1);
  const build = small.rows * (WEIGHTS.build * doublings + WEIGHTS.buildByte * small.width);
  const probe = large.rows * WEIGHTS.test + Math.min(large.rows, matches) * WEIGHTS.probe * doublings;
  return build + probe + matches * WEIGHTS.output;
}

/** The cost of a join without keys, which tries every pair. */
export function loopJoinCost(large: Side, small: Side): number {
  return small.rows * (WEIGHTS.build + WEIGHTS.buildByte * small.width + large.rows * WEIGHTS.pair);
}

/** The cost of any type of join with the given side hashed. `matches` is undefined if it has no keys. */
export function joinCost(type: JoinType, left: Side, right: Side, small: 'left' | 'right', matches?: number): number {
  if (type === 'lookup' && small === 'left') return Infinity;
  const built = small === 'left' ? left : right;
  const streamed = small === 'left' ? right : left;
  const keepsBuiltRows =
    type === 'full' || (small === 'left' ? type !== 'inner' && type !== 'right' : type === 'right');
  const revisit = keepsBuiltRows ? built.rows * WEIGHTS.revisit : 0;
  if (matches === undefined) return loopJoinCost(streamed, built) + revisit;
  // A streamed row that only asks whether it has a match stops at the first.
  const stopsEarly = small === 'right' && (type === 'semi' || type === 'anti' || type === 'mark');
  return hashJoinCost(streamed, built, stopsEarly ? Math.min(matches, streamed.rows) : matches) + revisit;
}

/** The bytes that columns take in a hash table. Text has a 16-byte header, and often a body to copy. */
export function widthOf(columns: readonly Column[]): number {
  return columns.reduce((width, { type }) => width + (isBytes(type) ? 32 : 8), 0);
}
