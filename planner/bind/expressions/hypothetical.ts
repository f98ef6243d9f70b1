import { QuoinError } from '../../../core/errors.ts';
import { BIGINT, DOUBLE } from '../../../core/types/sql-type.ts';
import { ONE } from '../../logical/construct.ts';
import { allOf, anyOf, type Expr, FALSE, isNull, not, TRUE } from '../../logical/expr.ts';
import { refuseRest } from '../../parse/tree.ts';
import { castTo } from '../../typing/coercion.ts';
import { settle } from '../../typing/untyped.ts';
import type { Ordering } from '../build-plan.ts';
import { callFunction } from '../call.ts';
import type { AggregateUse } from '../queries/grouping.ts';
import { bindOrderings } from '../queries/ordering.ts';
import type { Scope } from '../scope.ts';
import { inOwningQuery } from './aggregate.ts';
import type { CallBody } from './call-parts.ts';
import { compareValues } from './comparison.ts';
import { choose, isTrue } from './conditional.ts';
import { bindCondition, bindExpr, bindExprs } from './expression.ts';

// `rank(x) within group (order by key)` and its kin: the place that one more row would have, found by counting.

export const HYPOTHETICAL_RANKS: ReadonlySet<string> = new Set(['rank', 'dense_rank', 'percent_rank', 'cume_dist']);

/** Whether a row sorts before the values. With equal keys, it is `ifTied`. */
function precedes(orderBy: readonly Ordering[], values: readonly Expr[], ifTied: Expr): Expr {
  return orderBy.reduceRight((byLaterKeys, { expr, descending, nullsFirst }, place) => {
    const value = values[place];
    const [keyIsNull, valueIsNull] = [isNull(expr), isNull(settle(value))];
    const byNull = nullsFirst ? allOf([keyIsNull, not(valueIsNull)]) : allOf([not(keyIsNull), valueIsNull]);
    const byValue = isTrue(compareValues(descending ? '>' : '<', expr, value));
    return choose(compareValues('is not distinct from', expr, value), byLaterKeys, anyOf([byNull, byValue]));
  }, ifTied);
}

export function bindHypotheticalRank(name: string, body: CallBody, scope: Scope): Expr {
  const { args, agg_order, agg_filter, agg_within_group: _required, ...rest } = body;
  refuseRest(rest);
  const call = (operator: string, ...operands: Expr[]): Expr => callFunction(scope.binder.context, operator, operands);
  return inOwningQuery(scope, (rows) => {
    const values = bindExprs(args, rows);
    const orderBy = bindOrderings(agg_order, rows, (node) => settle(bindExpr(node, rows)));
    if (values.length !== orderBy.length)
      throw new QuoinError('no_matching_overload', `${name} needs one argument for each key of its WITHIN GROUP.`);
    const filter = agg_filter ? bindCondition(agg_filter, rows, 'FILTER') : TRUE;
    const counting = (condition: Expr): AggregateUse => ({
      name: 'count',
      type: BIGINT,
      args: name === 'dense_rank' ? orderBy.map(({ expr }) => expr) : [],
      distinct: name === 'dense_rank',
      countsRows: name === 'dense_rank',
      filter: allOf([filter, condition]),
      orderBy: [],
    });
    const earlier = counting(precedes(orderBy, values, name === 'cume_dist' ? TRUE : FALSE));
    return (grouping) => {
      grouping.requireSameInGroup(values);
      const before = grouping.addCall(earlier);
      if (name === 'rank' || name === 'dense_rank') return call('+', before, ONE);
      const all = grouping.addCall(counting(TRUE));
      return name === 'cume_dist'
        ? call('/', castTo(call('+', before, ONE), DOUBLE), call('+', all, ONE))
        : call('/', castTo(before, DOUBLE), call('greatest', all, ONE));
    };
  });
}
