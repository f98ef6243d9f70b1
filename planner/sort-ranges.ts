/**
 * A sort that does not fit in memory is run as several, each over one range of its keys, whose results follow each
 * other. The bounds come from a sample. For `order by a, b` with the bounds (3, 'x') and (7, 'y'), one range is
 *
 *     where (a > 3 or a = 3 and b >= 'x') and not (a > 7 or a = 7 and b >= 'y') order by a, b
 */

import { BIGINT, DOUBLE } from '../core/types/sql-type.ts';
import type { Value } from '../core/types/value.ts';
import { callFunction } from './bind/call.ts';
import type { PlanContext } from './context.ts';
import { aggregateCall, filterOf } from './logical/construct.ts';
import { allOf, anyOf, compare, type Expr, FALSE, isNull, literal, not, TRUE } from './logical/expr.ts';
import type { LogicalPlan, Query, Sort, SortKey } from './logical/plan.ts';
import { isRepeatable } from './logical/repeatable.ts';
import { mapInputs } from './logical/traverse.ts';
import type { Slice } from './physical/operators.ts';

/** One value for each sort key. */
export type Bound = readonly Value[];

/** The sort that orders a query's result, and the slice of its rows that the query keeps. */
export interface FinalSort {
  readonly sort: Sort;
  readonly slice: Slice;
}

/** The sort that orders a query's result, if its input may be computed once for each range. */
export function divisibleSortOf({ plan }: Query): FinalSort | undefined {
  const top = belowProjections(plan);
  const sort = top.kind === 'limit' ? belowProjections(top.input) : top;
  if (sort.kind !== 'sort' || !isRepeatable(sort)) return undefined;
  return { sort, slice: top.kind === 'limit' ? top : { offset: 0, count: Number.POSITIVE_INFINITY } };
}

function belowProjections(plan: LogicalPlan): LogicalPlan {
  return plan.kind === 'project' ? belowProjections(plan.input) : plan;
}

/** The number of rows to sort. */
export function rowCountOf(sort: Sort, context: PlanContext): Query {
  const column = context.newColumn('count', BIGINT);
  const plan: LogicalPlan = {
    kind: 'aggregate',
    input: sort.input,
    keys: [],
    calls: [aggregateCall(column, 'count', [])],
  };
  return { plan, outputs: [{ name: column.name, column }] };
}

/** The keys of a random share of the rows, in the sort's order. */
export function sampleOfKeys(sort: Sort, share: number, context: PlanContext): Query {
  const isDrawn = compare('<', callFunction(context, 'random', []), literal(share, DOUBLE));
  const plan: Sort = { ...sort, input: filterOf(sort.input, [isDrawn]) };
  return { plan, outputs: sort.keys.map(({ column }) => ({ name: column.name, column })) };
}

/** The sort of the rows from `lower` up to but not including `upper`. A missing bound leaves that end open. */
export function rangeOf(sort: Sort, lower: Bound | undefined, upper: Bound | undefined): Sort {
  const predicates: Expr[] = [];
  if (lower) predicates.push(isAtOrAfter(sort.keys, lower));
  if (upper) predicates.push(not(isAtOrAfter(sort.keys, upper)));
  return { ...sort, input: filterOf(sort.input, predicates) };
}

/** The query with another sort and slice in place of those that `divisibleSortOf` found. */
export function withFinalSort(query: Query, { sort, slice: { offset, count } }: FinalSort): Query {
  const replace = (plan: LogicalPlan): LogicalPlan => {
    if (plan.kind === 'sort') return sort;
    return plan.kind === 'limit' ? { ...plan, input: replace(plan.input), offset, count } : mapInputs(plan, replace);
  };
  return { ...query, plan: replace(query.plan) };
}

/** Never NULL, so that every row is on exactly one side of a bound. */
function isAtOrAfter(keys: readonly SortKey[], bound: Bound): Expr {
  return keys.reduceRight<Expr>((laterKeys, key, index) => {
    const tied = compare('is not distinct from', key.column, literal(bound[index], key.column.type));
    return anyOf([isAfter(key, bound[index]), allOf([tied, laterKeys])]);
  }, TRUE);
}

function isAfter({ column, descending, nullsFirst }: SortKey, value: Value): Expr {
  if (value === null) return nullsFirst ? not(isNull(column)) : FALSE;
  const beyond = compare(descending ? '<' : '>', column, literal(value, column.type));
  return nullsFirst ? allOf([not(isNull(column)), beyond]) : anyOf([isNull(column), beyond]);
}
