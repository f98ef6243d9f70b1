/**
 * A join that a query writes several times, in subqueries, derived tables or the branches of a UNION, is computed once:
 *
 *     select sum(x) from f, d where f.k = d.k and d.a = 1 union all select max(y) from f, d where f.k = d.k and d.a = 2
 *       →   sum(x) over S where a = 1, and max(y) over S where a = 2,   with S = f join (d where a in (1, 2))
 *
 * What only one reader has, be it a table or a predicate, goes above its reading of S.
 */

import type { PlanContext } from '../../context.ts';
import type { Estimator } from '../../estimate/estimator.ts';
import { filterOf } from '../../logical/construct.ts';
import { columnIn, copyPlan } from '../../logical/copy.ts';
import { readsOnly, substitute } from '../../logical/expr.ts';
import type { LogicalPlan, Shared } from '../../logical/plan.ts';
import { mapInputs, outputIdsOf, outputsOf } from '../../logical/traverse.ts';
import { assemble, idsIn, type JoinSet, joinSetsIn } from './join-sets.ts';
import { withOuterTables, withReadersFilters } from './narrow.ts';
import { type CommonSubplan, overlapOf, type Reader } from './overlap.ts';
import { shareSameAggregates } from './same-aggregates.ts';

/** Pairs of sets are compared, so only so many take part. */
const MAX_JOIN_SETS = 24;
const MAX_SHARED_SUBPLANS = 8;
/** Stored rows pay if they are no more than this share of the largest table's. Sparing only a scan saves less. */
const SHARE_FOR_A_JOIN = 1 / 2;
const SHARE_FOR_A_SCAN = 1 / 8;

export function shareCommonSubplans(tree: LogicalPlan, estimator: Estimator, context: PlanContext): LogicalPlan {
  let plan = shareSameAggregates(tree, estimator, context);
  for (let count = 0; count < MAX_SHARED_SUBPLANS; count++) {
    const common = firstThatPays(joinSetsIn(plan).slice(0, MAX_JOIN_SETS), estimator, context);
    if (!common) break;
    plan = share(plan, common, context);
  }
  return plan;
}

function firstThatPays(
  sets: readonly JoinSet[],
  estimator: Estimator,
  context: PlanContext,
): CommonSubplan | undefined {
  const joins = sets.filter(({ inputs }) => inputs.length > 1);
  const rowsOf = ({ inputs, predicates }: CommonSubplan): number =>
    estimator.rows(assemble(inputs, predicates, context));
  for (const subquery of sets.filter(({ lookup }) => lookup)) {
    for (const outer of joins) {
      const overlap = outer === subquery ? undefined : overlapOf(outer, subquery);
      const narrowed = overlap && withOuterTables(overlap, context);
      if (narrowed && rowsOf(narrowed) <= Math.max(1, largestTableOf(overlap) * SHARE_FOR_A_SCAN)) return narrowed;
    }
  }
  const tried = new Set<string>();
  for (const [at, host] of joins.entries()) {
    for (const guest of joins.slice(at + 1)) {
      const overlap = overlapOf(
        host,
        guest,
        joins.filter((set) => set !== host && set !== guest),
      );
      if (!overlap || overlap.inputs.length < 2) continue;
      const key = `${overlap.inputs.length} ${overlap.predicates.length} ${overlap.readers.map(({ set }) => joins.indexOf(set)).sort()}`;
      const common = tried.has(key) ? undefined : withReadersFilters(overlap);
      if (common && pays(overlap, rowsOf(common), estimator, context)) return common;
      tried.add(key);
    }
  }
}

function largestTableOf({ inputs }: CommonSubplan): number {
  return Math.max(...inputs.map((input) => (input.kind === 'scan' ? input.table.estimates.rowCount : 0)));
}

/**
 * A shared join is computed whole, with no help from its readers' join filters. So most of its rows must be ones that
 * some reader would have made anyway, and keeping them must cost little: they are few, or are a small side, or go
 * straight into aggregates, which one pass fills together.
 */
function pays(common: CommonSubplan, rows: number, estimator: Estimator, context: PlanContext): boolean {
  const { inputs, predicates, readers } = common;
  const largestTable = largestTableOf(common);
  const ids = idsIn(inputs);
  const restOf = ({ set, replaced }: Reader): LogicalPlan[] => set.inputs.filter((input) => !replaced.includes(input));
  const isSmallSide = (reader: Reader): boolean =>
    restOf(reader).some((input) => {
      const filters = reader.residual.filter((predicate) => readsOnly(predicate, outputIdsOf(input)));
      return estimator.rows(filterOf(input, filters)) >= Math.min(rows, largestTable);
    });
  const rowsMadeBy = (reader: Reader): number => {
    if (reader.set.lookup) return readers.some(isSmallSide) ? rows : 0;
    if (restOf(reader).length > 0 && !isSmallSide(reader)) return 0;
    const own = reader.residual
      .map((predicate) => substitute(predicate, reader.names))
      .filter((predicate) => readsOnly(predicate, ids));
    return estimator.rows(assemble(inputs, [...predicates, ...own], context));
  };
  const isCheapToKeep =
    rows <= largestTable * SHARE_FOR_A_JOIN ||
    readers.some(isSmallSide) ||
    readers.every(
      (reader) => restOf(reader).length === 0 && reader.set.aggregate?.calls.every(({ distinct }) => !distinct),
    );
  return isCheapToKeep && 2 * readers.reduce((sum, reader) => sum + rowsMadeBy(reader), 0) >= rows;
}

function share(tree: LogicalPlan, { inputs, predicates, readers }: CommonSubplan, context: PlanContext): LogicalPlan {
  const source = copyPlan(assemble(inputs, predicates, context), context);
  const rewrite = (plan: LogicalPlan): LogicalPlan => {
    const reader = readers.find(({ set }) => set.root === plan);
    if (!reader) return mapInputs(plan, rewrite);
    const { set, replaced, names, residual } = reader;
    const columns = replaced
      .flatMap(outputsOf)
      .map((column) => ({ column, from: columnIn(source, names.get(column.id) ?? column) }));
    const reading: Shared = { kind: 'shared', source: source.plan, columns };
    return assemble(
      [...set.inputs.filter((input) => !replaced.includes(input)).map(rewrite), reading],
      residual,
      context,
    );
  };
  return rewrite(tree);
}
