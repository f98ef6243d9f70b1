import type { ColumnId } from '../logical/expr.ts';
import { type JoinKey, type SplitConditions, splitConditions } from '../logical/join-keys.ts';
import type { Join } from '../logical/plan.ts';
import { outputIdsOf } from '../logical/traverse.ts';
import {
  type ColumnEstimate,
  combinationsOf,
  equated,
  type Origin,
  opaqueColumn,
  type RowsEstimate,
  rowsEstimate,
  thinned,
} from './column-estimate.ts';
import { estimateExpr } from './expression.ts';
import { selectivityOf } from './selectivity.ts';

/** Distinct counts cannot show that every row has a match, and people ask for the rows without because some exist. */
const LEAST_UNMATCHED = 0.05;

/** The two sides of one equality. */
export interface KeyPair {
  readonly left: ColumnEstimate;
  readonly right: ColumnEstimate;
}

/**
 * The join formula, for many-to-one and many-to-many alike: the share of all pairs of rows that agree on the keys.
 *
 * One key gives `1 / max(ndv(left), ndv(right))`. Keys between the same two tables form a compound key, whose
 * divisor is the product of theirs, but at most the smaller table's rows and at least any one key's.
 */
export function keySelectivity(pairs: readonly KeyPair[]): number {
  let selectivity = 1;
  let rest = pairs;
  while (rest.length > 0) {
    const compound = rest.length > 1 ? compoundKeyOf(rest) : undefined;
    const together = compound?.pairs ?? rest;
    let product = 1;
    let largest = 1;
    for (const { left, right } of together) {
      const divisor = Math.max(left.domain, right.domain);
      product *= divisor;
      largest = Math.max(largest, divisor);
      selectivity *= (1 - left.nullShare) * (1 - right.nullShare);
    }
    selectivity /= compound ? Math.max(Math.min(product, compound.tableRows), largest) : product;
    rest = compound ? rest.filter((pair) => !together.includes(pair)) : [];
  }
  return selectivity;
}

/** The most keys that lie between the same two tables, if any two do, and the rows of the smaller table. */
function compoundKeyOf(pairs: readonly KeyPair[]): { pairs: KeyPair[]; tableRows: number } | undefined {
  let best: { pairs: KeyPair[]; tableRows: number } | undefined;
  for (const [leftOrigin, sameLeft] of groupByOrigin(pairs, 'left')) {
    if (sameLeft.length < 2) continue;
    for (const [rightOrigin, same] of groupByOrigin(sameLeft, 'right')) {
      if (same.length <= (best?.pairs.length ?? 1)) continue;
      best = { pairs: same, tableRows: Math.min(leftOrigin.rows, rightOrigin.rows) };
    }
  }
  return best;
}

function groupByOrigin(pairs: readonly KeyPair[], side: keyof KeyPair): Map<Origin, KeyPair[]> {
  const groups = new Map<Origin, KeyPair[]>();
  for (const pair of pairs) {
    for (const origin of pair[side].origins) {
      const group = groups.get(origin);
      if (!group) groups.set(origin, [pair]);
      else if (group.at(-1) !== pair) group.push(pair);
    }
  }
  return groups;
}

/** How the rows of a join's two inputs meet, whatever the join then does with them. */
export class Matching {
  /** The share of all pairs of rows that agree on the keys. */
  readonly keyShare: number;
  /** The share of those that pass the other conditions. */
  readonly residualShare: number;
  private readonly inputs: { readonly left: RowsEstimate; readonly right: RowsEstimate };
  private readonly pairs: KeyPair[] = [];
  private readonly matchedShares: { left?: number; right?: number } = {};
  /** What each key column becomes in the matched rows, by its identity. */
  private readonly merged = new Map<ColumnId | string, ColumnEstimate>();

  constructor(conditions: SplitConditions, left: RowsEstimate, right: RowsEstimate) {
    this.inputs = { left, right };
    for (const key of conditions.keys) this.addKey(key);
    this.keyShare = keySelectivity(this.pairs);
    this.residualShare = selectivityOf(conditions.residual, {
      rows: Math.max(left.rows, right.rows),
      column: (id) => left.column(id) ?? right.column(id),
    });
  }

  get hasKeys(): boolean {
    return this.pairs.length > 0;
  }

  /** The rows of the inner join. */
  get rows(): number {
    return this.inputs.left.rows * this.inputs.right.rows * this.keyShare * this.residualShare;
  }

  /** The share of one side's rows that have a match: the chance that its key is among the other side's. */
  matchedShare(side: keyof KeyPair): number {
    this.matchedShares[side] ??= this.deriveMatchedShare(side);
    return this.matchedShares[side];
  }

  private deriveMatchedShare(side: keyof KeyPair): number {
    const other = side === 'left' ? 'right' : 'left';
    const otherRows = this.inputs[other].rows;
    const otherColumns = this.pairs.map((pair) => pair[other]);
    const presentShare = otherColumns.reduce((share, { nullShare }) => share * (1 - nullShare), 1);
    if (presentShare === 0) return 0;
    const otherKeys = combinationsOf(otherColumns, otherRows);
    const keyIsFound = Math.min((otherKeys * this.keyShare) / presentShare, 1);
    return keyIsFound * (1 - (1 - this.residualShare) ** (otherRows / otherKeys));
  }

  unmatchedShare(side: keyof KeyPair): number {
    return Math.max(1 - this.matchedShare(side), LEAST_UNMATCHED);
  }

  /** A column of one side, in that side's matched rows. */
  matchedColumn(side: keyof KeyPair, id: ColumnId): ColumnEstimate | undefined {
    const input = this.inputs[side];
    const column = input.column(id);
    if (!column) return;
    const key = this.current(column);
    if (key === column) return thinned(column, input.rows, this.matchedShare(side));
    return { ...key, distinct: Math.min(key.distinct, Math.max(this.rows, 1)) };
  }

  private addKey({ left, right, nullSafe }: JoinKey): void {
    const a = this.current(estimateExpr(left, this.inputs.left));
    const b = this.current(estimateExpr(right, this.inputs.right));
    // Equalities that imply each other count once.
    if (a.identity === b.identity) return;
    const pair = nullSafe ? { left: nullAsValue(a), right: nullAsValue(b) } : { left: a, right: b };
    this.pairs.push(pair);
    const both = equated(pair.left, pair.right);
    this.merged.set(a.identity, both).set(b.identity, both);
  }

  private current(column: ColumnEstimate): ColumnEstimate {
    const merged = this.merged.get(column.identity);
    return !merged || merged === column ? column : this.current(merged);
  }
}

function nullAsValue(column: ColumnEstimate): ColumnEstimate {
  if (column.nullShare === 0) return column;
  return { ...column, nullShare: 0, distinct: column.distinct + 1, domain: column.domain + 1 };
}

export function estimateJoin(join: Join, left: RowsEstimate, right: RowsEstimate): RowsEstimate {
  if (join.type === 'lookup') return rowsEstimate(left.rows, (id) => left.column(id) ?? right.column(id));
  if (join.mark) {
    const markId = join.mark.id;
    return rowsEstimate(left.rows, (id) => (id === markId ? opaqueColumn(id, 2) : left.column(id)));
  }
  const matching = new Matching(splitConditions(join), left, right);
  switch (join.type) {
    case 'inner': {
      const leftIds = outputIdsOf(join.left);
      return rowsEstimate(matching.rows, (id) => matching.matchedColumn(leftIds.has(id) ? 'left' : 'right', id));
    }
    case 'semi':
      return rowsEstimate(left.rows * matching.matchedShare('left'), (id) => matching.matchedColumn('left', id));
    case 'anti': {
      const share = matching.unmatchedShare('left');
      return rowsEstimate(left.rows * share, (id) => {
        const column = left.column(id);
        return column && thinned(column, left.rows, share);
      });
    }
    default:
      return estimateOuterJoin(join, matching, left, right);
  }
}

function estimateOuterJoin(join: Join, matching: Matching, left: RowsEstimate, right: RowsEstimate): RowsEstimate {
  const leftAlone = join.type === 'right' ? 0 : left.rows * (1 - matching.matchedShare('left'));
  const rightAlone = join.type === 'left' ? 0 : right.rows * (1 - matching.matchedShare('right'));
  const rows = Math.max(matching.rows + leftAlone + rightAlone, 1);
  const padded = (column: ColumnEstimate | undefined, nullRows: number): ColumnEstimate | undefined => {
    const added = Math.max(nullRows / rows, LEAST_UNMATCHED);
    return column && { ...column, nullShare: added + (1 - added) * column.nullShare };
  };
  return rowsEstimate(rows, (id) => {
    const fromLeft = left.column(id);
    if (fromLeft) return join.type === 'left' ? fromLeft : padded(fromLeft, rightAlone);
    return join.type === 'right' ? right.column(id) : padded(right.column(id), leftAlone);
  });
}
