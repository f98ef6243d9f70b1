/**
 * A window whose calls all aggregate whole partitions needs no sort. Hashing finds each partition's values, and every
 * row looks its own up:
 *
 *     select x / sum(x) over (partition by k) from t
 *       →   select x / s from t lookup (select k, sum(x) as s from t group by k) on k
 */

import type { PlanContext } from '../context.ts';
import type { Estimator } from '../estimate/estimator.ts';
import { joinOf } from '../logical/construct.ts';
import { columnIn, rereadable } from '../logical/copy.ts';
import { compare, substitute } from '../logical/expr.ts';
import type { Aggregate, LogicalPlan, Window, WindowCall } from '../logical/plan.ts';
import { nonNullIdsOf } from '../logical/properties.ts';
import { mapInputs } from '../logical/traverse.ts';

/** Fewer rows are sorted in less time than it takes to set up a second pass over them. */
const MIN_ROWS = 2000;

export function groupWholePartitions(plan: LogicalPlan, estimator: Estimator, context: PlanContext): LogicalPlan {
  const node = mapInputs(plan, (input) => groupWholePartitions(input, estimator, context));
  if (node.kind !== 'window' || !node.calls.every((call) => aggregatesPartition(call, node, context))) return node;
  if (estimator.rows(node.input) < MIN_ROWS) return node;

  const { original, readAgain } = rereadable(node.input, context);
  const copy = readAgain();
  const keys = node.partitionBy.map((column) => columnIn(copy, column));
  const calls = node.calls.map(({ column, name, args, filter }) => ({
    column,
    name,
    args: args.map((arg) => substitute(arg, copy.columns)),
    filter: filter && substitute(filter, copy.columns),
    distinct: false,
    orderBy: [],
  }));
  const groups: Aggregate = { kind: 'aggregate', input: copy.plan, keys, calls, perOuterRow: true };
  const neverNull = nonNullIdsOf(node.input);
  const conditions = node.partitionBy.map((column, at) =>
    compare(neverNull.has(column.id) ? '=' : 'is not distinct from', column, keys[at]),
  );
  return joinOf('lookup', original, groups, conditions);
}

function aggregatesPartition({ name, frame }: WindowCall, { orderBy }: Window, { functions }: PlanContext): boolean {
  if (!functions.aggregates.has(name) || frame.exclude !== 'nothing') return false;
  const isUnbounded = frame.start.kind === 'unbounded' && frame.end.kind === 'unbounded';
  // Without ORDER BY, all of a partition's rows are peers.
  if (orderBy.length === 0) return isUnbounded || frame.unit === 'range';
  return isUnbounded && !['string_agg', 'jsonb_agg', 'array_agg', 'any_value'].includes(name);
}
