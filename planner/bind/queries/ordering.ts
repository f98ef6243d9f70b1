import type { Node } from 'libpg-query';
import { errorOf, type Fault, fault, required } from '../../../core/errors.ts';
import { BIGINT } from '../../../core/types/sql-type.ts';
import type { Value } from '../../../core/types/value.ts';
import type { PlanContext } from '../../context.ts';
import { fence, rankRows, ZERO } from '../../logical/construct.ts';
import { allOf, anyOf, compare, type Expr, literal, not } from '../../logical/expr.ts';
import type { LogicalPlan, SortKey } from '../../logical/plan.ts';
import { locationOf, refuseRest, unsupported, unwrap } from '../../parse/tree.ts';
import { builtInName } from '../../parse/type-name.ts';
import { filter, type Ordering, Projection } from '../build-plan.ts';
import { callFunction } from '../call.ts';
import { castOnAssignment } from '../expressions/cast.ts';
import { choose, coalesce, isTrue } from '../expressions/conditional.ts';
import { bindExpr, constantValue, isConstant } from '../expressions/expression.ts';
import { at, inClause, NO_NAMES, type Scope } from '../scope.ts';
import type { QueryEnding } from './query.ts';

const NO_COUNT = literal(null, BIGINT);

/** Binds the keys of any ORDER BY. NULL sorts as the largest value unless the key says otherwise. */
export function bindOrderings(
  keys: readonly Node[] | undefined,
  scope: Scope,
  bindKey: (node: Node) => Expr,
): Ordering[] {
  return (keys ?? []).map((key) => {
    const { node, sortby_dir: direction, sortby_nulls: nulls, useOp, ...rest } = unwrap(key, 'SortBy');
    const operator = useOp && builtInName(useOp);
    at(scope, rest.location, () => {
      refuseRest(rest);
      if (operator && operator !== '<' && operator !== '>') throw unsupported(`ORDER BY … USING ${operator}`);
    });
    const descending = direction === 'SORTBY_DESC' || operator === '>';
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
  const offset = bindRowCount(ending.limitOffset, scope, 'OFFSET');
  const count = bindRowCount(ending.limitCount, scope, 'LIMIT');
  const withTies = ending.limitOption === 'LIMIT_OPTION_WITH_TIES';
  const sort = (plan: LogicalPlan): LogicalPlan => (keys.length > 0 ? { kind: 'sort', input: plan, keys } : plan);
  if (withTies || offset.kind !== 'literal' || count.kind !== 'literal') {
    return sort(limitByRank(input, keys, { offset, count, withTies }, scope.binder.context));
  }
  if (!offset.value && count.value === null) {
    // `OFFSET 0` is how a PostgreSQL user keeps the outer query's predicates out.
    return ending.limitOffset || ending.limitCount ? fence(sort(input)) : sort(input);
  }
  // No result has more rows than a number counts exactly.
  const rows = (value: Value): number => Math.min(Number(value), Number.MAX_SAFE_INTEGER);
  return {
    kind: 'limit',
    input: sort(input),
    offset: rows(offset.value),
    count: count.value === null ? Infinity : rows(count.value),
  };
}

/** A BIGINT that counts rows, which is NULL if it is missing. It is a literal unless it depends on other queries. */
export function bindRowCount(node: Node | undefined, scope: Scope, clause: string): Expr {
  if (!node) return NO_COUNT;
  return at(scope, locationOf(node), () => {
    const expr = castOnAssignment(bindExpr(node, { ...inClause(scope, clause), names: NO_NAMES }), BIGINT, clause);
    if (!isConstant(expr)) return expr;
    const count = constantValue(expr, scope, clause);
    if (Number(count) < 0) throw errorOf(negativeCount(clause));
    return literal(count, BIGINT);
  });
}

function negativeCount(clause: string): Fault {
  const message = `${clause} must not be negative.`;
  if (clause === 'LIMIT') return fault('invalid_row_count_in_limit_clause', message);
  return fault(
    clause === 'OFFSET' ? 'invalid_row_count_in_result_offset_clause' : 'invalid_preceding_or_following_size',
    message,
  );
}

/** What a `limit` node cannot do: keep ties, or take its counts from a subquery or an enclosing query. */
function limitByRank(
  input: LogicalPlan,
  keys: readonly SortKey[],
  { offset, count, withTies }: { offset: Expr; count: Expr; withTies: boolean },
  context: PlanContext,
): LogicalPlan {
  const numbered = rankRows(context, input, 'row_number', [], keys);
  const ranked = withTies ? rankRows(context, numbered.plan, 'rank', [], keys) : numbered;
  const counts = new Projection(context, ranked.plan);
  const checked = (expr: Expr, clause: string): Expr => {
    if (expr.kind === 'literal') return expr;
    const column = counts.column(expr);
    return choose(
      compare('<', column, ZERO),
      { kind: 'raise', type: BIGINT, args: [], fault: negativeCount(clause) },
      column,
    );
  };
  const skipped = coalesce([checked(offset, 'OFFSET'), ZERO]);
  const kept = checked(count, 'LIMIT');
  const isPastCount = anyOf([
    compare('=', kept, ZERO),
    compare('>', callFunction(context, '-', [ranked.rank, skipped]), kept),
  ]);
  return filter(counts.besideInput(), allOf([compare('>', numbered.rank, skipped), not(isTrue(isPastCount))]));
}
