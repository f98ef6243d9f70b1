/** Finds the tables and predicates that several join sets have in common. */

import {
  type Column,
  type ColumnId,
  compare,
  type Expr,
  exprKey,
  MIRRORED,
  readsAny,
  readsOnly,
  substitute,
} from '../../logical/expr.ts';
import type { LogicalPlan, Scan } from '../../logical/plan.ts';
import { canFail } from '../../logical/properties.ts';
import { outputIdsOf } from '../../logical/traverse.ts';
import { idsIn, type JoinSet } from './join-sets.ts';

/** A subplan that sets may share, in the columns of the first of them, which is its *host*. */
export interface CommonSubplan {
  /** Each has the columns that any reader needs. */
  readonly inputs: readonly LogicalPlan[];
  readonly predicates: readonly Expr[];
  /** The host comes first. */
  readonly readers: readonly Reader[];
}

export interface Reader {
  readonly set: JoinSet;
  /** The set's inputs that the subplan stands for. */
  readonly replaced: readonly LogicalPlan[];
  /** The subplan's column for each of theirs, where it is another. */
  readonly names: ReadonlyMap<ColumnId, Column>;
  /** The set's predicates that the subplan does not apply. */
  readonly residual: readonly Expr[];
}

const scansOf = ({ inputs }: JoinSet): Scan[] => inputs.filter((input) => input.kind === 'scan');

/** The most tables that the two sets join alike, with any of `others` that join those so too. */
export function overlapOf(host: JoinSet, guest: JoinSet, others: readonly JoinSet[] = []): CommonSubplan | undefined {
  const first = match(scansOf(host), host.predicates, guest);
  if (first.pairs.size === 0) return undefined;
  const joined = largestConnected([...first.pairs.keys()], first.common);
  const ids = idsIn(joined);
  const predicates = first.common.filter((predicate) => readsOnly(predicate, ids));
  const matches = [guest, ...others]
    .map((set) => ({ set, ...match(joined, predicates, set) }))
    .filter(({ pairs, common }) => pairs.size === joined.length && common.length === predicates.length);
  if (matches[0]?.set !== guest) return undefined;

  const inputs = joined.map((scan) =>
    withColumnsOf(
      scan,
      matches.flatMap(({ pairs }) => pairs.get(scan) ?? []),
    ),
  );
  const keys = new Set(predicates.map(keyOf));
  const readerOf = (set: JoinSet, replaced: readonly Scan[]): Reader => {
    const names = namesOf(replaced.map((scan, at) => [inputs[at], scan]));
    const residual = set.predicates.filter((predicate) => !keys.has(keyOf(substitute(predicate, names))));
    return { set, replaced, names, residual };
  };
  const guests = matches.map(({ set, pairs }) =>
    readerOf(
      set,
      joined.flatMap((scan) => pairs.get(scan) ?? []),
    ),
  );
  return { inputs, predicates, readers: [readerOf(host, joined), ...guests] };
}

/**
 * Pairs scans with the set's scans of the same tables, and gives those of their predicates that the set has too.
 * One that may fail is never common, since it would then meet rows that a reader's other predicates keep from it.
 */
function match(
  scans: readonly Scan[],
  predicates: readonly Expr[],
  set: JoinSet,
): { pairs: Map<Scan, Scan>; common: Expr[] } {
  const pairs = new Map<Scan, Scan>();
  const free = scansOf(set);
  for (const scan of scans) {
    const at = free.findIndex(({ table }) => table === scan.table);
    if (at >= 0) pairs.set(scan, free.splice(at, 1)[0]);
  }
  if (pairs.size === 0) return { pairs, common: [] };
  const names = namesOf([...pairs]);
  const available = new Set(set.predicates.map((predicate) => keyOf(substitute(predicate, names))));
  return { pairs, common: predicates.filter((predicate) => available.has(keyOf(predicate)) && !canFail(predicate)) };
}

/** For each column of a pair's second scan, the first's of the same place in the table. */
function namesOf(pairs: readonly (readonly [Scan, Scan])[]): Map<ColumnId, Column> {
  const names = new Map<ColumnId, Column>();
  for (const [own, other] of pairs) {
    const byIndex = new Map(own.columns.map(({ column, index }) => [index, column]));
    for (const { column, index } of other.columns) names.set(column.id, byIndex.get(index) ?? column);
  }
  return names;
}

function withColumnsOf(scan: Scan, others: readonly Scan[]): Scan {
  const byIndex = new Map(scan.columns.map((scanned) => [scanned.index, scanned]));
  for (const scanned of others.flatMap(({ columns }) => columns))
    if (!byIndex.has(scanned.index)) byIndex.set(scanned.index, scanned);
  return byIndex.size === scan.columns.length ? scan : { ...scan, columns: [...byIndex.values()] };
}

/** The largest group of scans that equalities join, so that no cross product is shared. */
function largestConnected(scans: readonly Scan[], predicates: readonly Expr[]): Scan[] {
  let groups = scans.map((scan) => [scan]);
  for (const predicate of predicates) {
    if (predicate.kind !== 'compare' || predicate.op !== '=') continue;
    const linked = groups.filter((group) => group.some((scan) => readsAny(predicate, outputIdsOf(scan))));
    if (linked.length === 2) groups = [linked.flat(), ...groups.filter((group) => !linked.includes(group))];
  }
  const rowsIn = (group: readonly Scan[]): number =>
    group.reduce((sum, { table }) => sum + table.estimates.rowCount, 0);
  const [largest] = groups.sort((a, b) => b.length - a.length || rowsIn(b) - rowsIn(a));
  return scans.filter((scan) => largest.includes(scan));
}

/** Equal for a comparison and its mirror image. */
function keyOf(predicate: Expr): string {
  if (predicate.kind !== 'compare') return exprKey(predicate);
  const [left, right] = predicate.args;
  return exprKey(exprKey(left) <= exprKey(right) ? predicate : compare(MIRRORED[predicate.op], right, left));
}
