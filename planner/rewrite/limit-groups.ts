/**
 * When a limit keeps the first few groups by one of their keys, the aggregate need not make the others:
 *
 *     select day, count(*) from t group by day order by day desc limit 7
 *
 * It is told so, and drops each row whose key comes after seven others. A limit without an order may keep any groups, so
 * it is given one.
 */

import { rangeOfType } from '../../core/types/value.ts';
import type { PlanContext } from '../context.ts';
import type { Estimator } from '../estimate/estimator.ts';
import { isPassThrough } from '../logical/construct.ts';
import type { Column } from '../logical/expr.ts';
import type { Aggregate, AggregateCall, LogicalPlan, SortKey } from '../logical/plan.ts';
import { canFail } from '../logical/properties.ts';
import { mapInputs } from '../logical/traverse.ts';
import { SIZE_THRESHOLDS } from '../physical/fast-paths.ts';

/** A row that may be wanted is compared with each of the keys that lead so far. */
const MAX_GROUPS = 128;
/** With fewer values than this for each that is wanted, too few rows are dropped. */
const MIN_VALUES_PER_GROUP = 16;
/** It takes 10^12 values of so many digits to overflow a sum. */
const MAX_SAFE_DIGITS = 26;

export function limitGroups(plan: LogicalPlan, estimator: Estimator, context: PlanContext): LogicalPlan {
  const node = mapInputs(plan, (input) => limitGroups(input, estimator, context));
  if (node.kind !== 'limit') return node;
  const count = node.offset + node.count;
  if (count < 1 || count > MAX_GROUPS) return node;
  const fewestValues = context.disabled.has(SIZE_THRESHOLDS) ? 0 : count * Math.max(MIN_VALUES_PER_GROUP, count / 2);

  const valuesOf = (aggregate: Aggregate, key: Column): number =>
    rangeOfType(key.type) && aggregate.keys.some(({ id }) => id === key.id)
      ? estimator.rows({ kind: 'aggregate', input: aggregate.input, keys: [key], calls: [] })
      : -1;
  const limited = (input: LogicalPlan, order?: SortKey): LogicalPlan => {
    if (input.kind === 'sort' && !order && input.keys.length > 0)
      return mapInputs(input, (sorted) => limited(sorted, input.keys[0]));
    if (input.kind === 'project') {
      // The groups that are not wanted may lack some of their rows, and so must not be able to raise an error.
      const isHarmless = input.assignments.every(
        (assignment) => isPassThrough(assignment) || !canFail(assignment.expr),
      );
      return isHarmless ? mapInputs(input, (below) => limited(below, order)) : input;
    }
    if (input.kind !== 'aggregate' || input.keys.length === 0 || input.calls.some(partMayOverflow)) return input;
    const column = order?.column ?? input.keys.reduce((a, b) => (valuesOf(input, b) > valuesOf(input, a) ? b : a));
    if (valuesOf(input, column) < fewestValues) return input;
    const key = order ?? { column, descending: false, nullsFirst: false };
    const aggregate = { ...input, leading: { key, count } };
    return order ? aggregate : { kind: 'sort', input: aggregate, keys: [key] };
  };
  return mapInputs(node, (input) => limited(input));
}

/** The sum of some of a group's rows may be out of range although the sum of all is not. */
function partMayOverflow({ name, args }: AggregateCall): boolean {
  if (name !== 'sum' && name !== 'avg') return false;
  const { type } = args[0];
  return type.kind === 'interval' || (type.kind === 'decimal' && type.precision > MAX_SAFE_DIGITS);
}
