import { type ColumnId, columnsIn, containsExpr, type Expr, isConstant } from '../logical/expr.ts';
import { type ColumnEstimate, type RowsEstimate, rowsEstimate, thinned } from './column-estimate.ts';
import { selectivityOf, sliceRanges } from './selectivity.ts';
import { uniform } from './spread.ts';

/** The rows that are left when predicates keep `share` of the input. */
export function estimateFilter(input: RowsEstimate, predicates: readonly Expr[], share: number): RowsEstimate {
  let passedOrs: NonNullable<ColumnEstimate['passedOr']>[] | undefined;
  return rowsEstimate(input.rows * share, (id) => {
    let column = input.column(id);
    if (!column) return;
    passedOrs ??= predicates
      .filter((predicate) => predicate.kind === 'or' && columnsIn([predicate]).size > 1)
      .map((predicate) => ({ predicate, share: selectivityOf([predicate], input) }));
    const passedOr = passedOrs.find(({ predicate }) => reads(predicate, id));
    if (passedOr) column = { ...column, passedOr };
    const own = predicates.filter((predicate) => readsJust(predicate, id));
    if (own.length === 0) return thinned(column, input.rows, share);
    const ownShare = own.length === predicates.length ? share : Math.max(selectivityOf(own, input), share);
    return thinned(narrowed(column, own, ownShare, input), input.rows * ownShare, ownShare > 0 ? share / ownShare : 0);
  });
}

function reads(predicate: Expr, id: ColumnId): boolean {
  return containsExpr(predicate, (part) => part.kind === 'column' && part.id === id);
}

function readsJust(predicate: Expr, id: ColumnId): boolean {
  return reads(predicate, id) && !containsExpr(predicate, (part) => part.kind === 'column' && part.id !== id);
}

/**
 * A column after predicates on it alone, which keep `share` of the rows. They remove whole values, so its domain
 * shrinks: that is what keeps a filter on both sides of a join key from counting twice.
 */
function narrowed(column: ColumnEstimate, own: readonly Expr[], share: number, input: RowsEstimate): ColumnEstimate {
  const { slices, others } = sliceRanges(own, input);
  const slice = slices.find(({ operand }) => operand.identity === column.identity);
  const onlyNulls = others.some((predicate) => predicate.kind === 'isNull');
  const listed = others.reduce((least, predicate) => Math.min(least, valuesListedBy(predicate)), Infinity);
  const valueShare = slice && others.length === 0 ? slice.share : share / (1 - column.nullShare || 1);
  const domain = Math.max(Math.min(column.domain, listed < Infinity ? listed : column.domain * valueShare), 1);
  return {
    ...column,
    domain,
    distinct: Math.max((column.distinct * domain) / column.domain, 1),
    nullShare: onlyNulls ? 1 : 0,
    spread: slice && slice.share > 0 ? uniform(slice.bounds.min, slice.bounds.max) : column.spread,
  };
}

function valuesListedBy(predicate: Expr): number {
  if (predicate.args[0]?.kind !== 'column') return Infinity;
  if (predicate.kind === 'inList') return predicate.values.length;
  return predicate.kind === 'compare' && predicate.op === '=' && isConstant(predicate.args[1]) ? 1 : Infinity;
}
