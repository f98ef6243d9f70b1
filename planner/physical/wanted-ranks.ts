import type { PlanContext } from '../context.ts';
import type { Estimator } from '../estimate/estimator.ts';
import { type Expr, isConstant } from '../logical/expr.ts';
import type { Window, WindowCall } from '../logical/plan.ts';
import { SIZE_THRESHOLDS } from './fast-paths.ts';
import type { WantedRanks } from './operators.ts';

/** These give a row the same number whatever comes after it. */
const RANKINGS = ['row_number', 'rank', 'dense_rank'];

/** Fewer rows are sorted in less time than another stage takes to compile. */
const MIN_ROWS = 10_000;

/** What a filter on a window wants of it, if that is only each partition's first rows. */
export function wantedRanks(
  predicates: readonly Expr[],
  { input, partitionBy, orderBy, calls }: Window,
  estimator: Estimator,
  { disabled }: PlanContext,
): WantedRanks | undefined {
  if (partitionBy.length + orderBy.length === 0 || !calls.every(({ name }) => RANKINGS.includes(name))) return;
  const rows = estimator.rows(input);
  if (rows < MIN_ROWS && !disabled.has(SIZE_THRESHOLDS)) return;
  for (const call of calls) {
    const last = predicates.map((predicate) => upperBoundOf(call, predicate)).find((bound) => bound !== undefined);
    if (!last) continue;
    return {
      last,
      counts: call.name === 'dense_rank' ? 'values' : 'rows',
      keepsTies: calls.some(({ name }) => name !== 'row_number'),
      partitions: estimator.rows({ kind: 'aggregate', input, keys: partitionBy, calls: [] }),
    };
  }
}

function upperBoundOf({ column }: WindowCall, predicate: Expr): Expr | undefined {
  if (predicate.kind !== 'compare') return;
  const [left, right] = predicate.args;
  const isRank = (expr: Expr): boolean => expr.kind === 'column' && expr.id === column.id;
  if (isRank(left) && isConstant(right) && ['=', '<', '<='].includes(predicate.op)) return right;
  if (isRank(right) && isConstant(left) && ['=', '>', '>='].includes(predicate.op)) return left;
}
