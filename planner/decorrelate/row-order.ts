/** Joins and partitions forget the order of rows, so whatever relied on it must name the sort keys itself. */

import { BIGINT } from '../../core/types/sql-type.ts';
import type { PlanContext } from '../context.ts';
import { exposing, filterOf, freshColumn, passThrough, rankRows } from '../logical/construct.ts';
import { type Column, compare, type Expr, literal } from '../logical/expr.ts';
import type { Limit, LogicalPlan, Shared, Sort, SortKey } from '../logical/plan.ts';

export interface Ordered {
  readonly plan: LogicalPlan;
  /** Outputs of `plan`. None if its rows have no order. */
  readonly keys: readonly SortKey[];
}

/** Brings up the keys of the sort whose order the plan's rows have. */
export function exposeOrder(plan: LogicalPlan): Ordered {
  if (plan.kind === 'sort') return { plan, keys: plan.keys };
  if (plan.kind !== 'filter' && plan.kind !== 'project' && plan.kind !== 'limit') return { plan, keys: [] };
  const { plan: input, keys } = exposeOrder(plan.input);
  if (keys.length === 0) return { plan, keys };
  const columns = keys.map(({ column }) => column);
  return { plan: plan.kind === 'project' ? exposing({ ...plan, input }, columns) : { ...plan, input }, keys };
}

/**
 * Functions side by side in FROM, as in `from generate_series(1, 2) x, unnest(…) y`, give their rows as nested loops do.
 * Undefined unless all the plan's rows come from such functions.
 */
export function exposeLoops(plan: LogicalPlan): Ordered | undefined {
  if (plan.kind === 'values') return plan.rows.length === 1 ? { plan, keys: [] } : undefined;
  if (plan.kind === 'join') {
    const left = plan.type === 'inner' ? exposeLoops(plan.left) : undefined;
    const right = left && exposeLoops(plan.right);
    return right && { plan: { ...plan, left: left.plan, right: right.plan }, keys: [...left.keys, ...right.keys] };
  }
  if (plan.kind !== 'series' && plan.kind !== 'filter' && plan.kind !== 'project') return undefined;
  const below = exposeLoops(plan.input);
  if (!below) return undefined;
  const { plan: input, keys } = below;
  if (plan.kind === 'project')
    return {
      plan: exposing(
        { ...plan, input },
        keys.map(({ column }) => column),
      ),
      keys,
    };
  const own = plan.kind === 'series' ? [{ column: plan.column, descending: false, nullsFirst: false }] : [];
  return { plan: { ...plan, input }, keys: [...keys, ...own] };
}

/** Shared rows are kept in no order, so each reader of a sorted source sorts again. Pruning drops the needless sorts. */
export function readInOrder(reading: Shared, { plan: source, keys }: Ordered, context: PlanContext): LogicalPlan {
  if (keys.length === 0) return source === reading.source ? reading : { ...reading, source };
  const added = keys.map(({ column }) => ({ column: freshColumn(column, context), from: column }));
  const sort: Sort = {
    kind: 'sort',
    input: { kind: 'shared', source, columns: [...reading.columns, ...added] },
    keys: keys.map((key, at) => ({ ...key, column: added[at].column })),
  };
  return { kind: 'project', input: sort, assignments: reading.columns.map(({ column }) => passThrough(column)) };
}

/** Applies a limit within each partition, by numbering its rows. */
export function limitEachPartition(
  { offset, count }: Limit,
  input: Ordered,
  partitionBy: readonly Column[],
  context: PlanContext,
): LogicalPlan {
  const { plan, rank: place } = rankRows(context, input.plan, 'row_number', partitionBy, input.keys);
  const bounds: Expr[] = [];
  const row = (number: number): Expr => literal(BigInt(Math.min(number, Number.MAX_SAFE_INTEGER)), BIGINT);
  if (offset > 0) bounds.push(compare('>', place, row(offset)));
  if (count < Infinity) bounds.push(compare('<=', place, row(offset + count)));
  return filterOf(plan, bounds);
}
