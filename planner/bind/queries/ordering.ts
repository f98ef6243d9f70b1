import type { Node } from 'libpg-query';
import { QuoinError, required } from '../../errors.ts';
import { compare, type Expr, literal } from '../../logical/expr.ts';
import type { LogicalPlan, SortKey } from '../../logical/plan.ts';
import { locationOf, refuseRest, unwrap } from '../../parse/tree.ts';
import { BIGINT } from '../../types/sql-type.ts';
import { filter, type Ordering, rankRows } from '../build-plan.ts';
import { castOnAssignment } from '../expressions/cast.ts';
import { bindExpr, constantValue } from '../expressions/expression.ts';
import { at, inClause, type Scope } from '../scope.ts';
import type { QueryEnding } from './query.ts';

/** Binds the keys of any ORDER BY. NULL sorts as the largest value unless the key says otherwise. */
export function bindOrderings(
  keys: readonly Node[] | undefined,
  scope: Scope,
  bindKey: (node: Node) => Expr,
): Ordering[] {
  return (keys ?? []).map((key) => {
    const { node, sortby_dir: direction, sortby_nulls: nulls, ...rest } = unwrap(key, 'SortBy');
    at(scope, rest.location, () => refuseRest(rest));
    const descending = direction === 'SORTBY_DESC';
    const nullsFirst = nulls === 'SORTBY_NULLS_DEFAULT' ? descending : nulls === 'SORTBY_NULLS_FIRST';
    return { expr: bindKey(required(node, 'a sort key')), descending, nullsFirst };
  });
}

export function sortAndLimit(
  input: LogicalPlan,
  keys: readonly SortKey[],
  ending: QueryEnding,
  scope: Scope,
): LogicalPlan {
  const offset = bindRowCount(ending.limitOffset, scope, 'OFFSET') ?? 0n;
  let count = bindRowCount(ending.limitCount, scope, 'LIMIT');
  let plan = input;
  if (ending.limitOption === 'LIMIT_OPTION_WITH_TIES' && count) {
    const ranked = rankRows(scope.binder.context, plan, 'rank', [], keys);
    plan = filter(ranked.plan, compare('<=', ranked.rank, literal(BigInt(rowNumber(offset + count)), BIGINT)));
    count = undefined;
  }
  if (keys.length > 0) plan = { kind: 'sort', input: plan, keys };
  if (offset === 0n && count === undefined) return plan;
  return {
    kind: 'limit',
    input: plan,
    offset: rowNumber(offset),
    count: count === undefined ? Infinity : rowNumber(count),
  };
}

/** No result has more rows than a number counts exactly. */
function rowNumber(count: bigint): number {
  return Math.min(Number(count), Number.MAX_SAFE_INTEGER);
}

/** A constant that counts rows. Undefined if it is missing or NULL. */
export function bindRowCount(node: Node | undefined, scope: Scope, clause: string): bigint | undefined {
  if (!node) return;
  return at(scope, locationOf(node), () => {
    const expr = castOnAssignment(bindExpr(node, inClause(scope, clause)), BIGINT, clause);
    const count = constantValue(expr, scope, clause);
    if (typeof count !== 'bigint') return;
    if (count < 0n) throw new QuoinError('DATA', `${clause} must not be negative.`);
    return count;
  });
}
