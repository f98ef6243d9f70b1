/**
 * When an aggregate's calls read only one side of a join, that side can be aggregated first, and the join sees one
 * row for each group (Yan and Larson, "Eager Aggregation and Lazy Aggregation", VLDB 1995):
 *
 *     select c.id, count(o.id) from c left join o on o.c = c.id group by c.id
 *       →   select c.id, coalesce(n, 0) from c left join (select c, count(id) as n from o group by c) o on o.c = c.id
 *
 * Here the joined rows are the final groups. Where they are not, a second aggregate merges the parts.
 */

import { isFloat } from '../../core/types/sql-type.ts';
import type { PlanContext } from '../context.ts';
import type { Estimator } from '../estimate/estimator.ts';
import { coalesce, exposing, extend, isCount, isPassThrough, ONE, passThrough, ZERO } from '../logical/construct.ts';
import {
  type Column,
  type ColumnId,
  columnsIn,
  containsExpr,
  type Expr,
  isVolatile,
  readsOnly,
} from '../logical/expr.ts';
import type { Aggregate, AggregateCall, LogicalPlan } from '../logical/plan.ts';
import { canFail, propagatesNulls } from '../logical/properties.ts';
import { expressionsOf, mapInputs, outputIdsOf, outputsOf } from '../logical/traverse.ts';
import { isGroupedAlready } from './drop-determined-keys.ts';
import { asPartial, isMergeable, mergeParts, skipsNulls } from './partial-aggregates.ts';

/** Below this share of its rows surviving the joins, a side is better filtered by them first. */
const MIN_SURVIVING_SHARE = 0.5;
/** A second aggregate pays only if the first one stays in the cache and leaves the joins far fewer rows… */
const MAX_PARTIAL_GROUPS = 65_536;
const MIN_ROWS_PER_GROUP = 20;
/** …or if the joins would multiply the rows at least this much. */
const EXPLOSION = 4;

/** A subplan below a join that has all that the calls read. */
interface Site {
  readonly plan: LogicalPlan;
  /** What the nodes above it read, and so what it must be grouped by. */
  readonly keys: readonly Column[];
  /** Whether a left join above may put NULLs in its place. */
  readonly isPadded: boolean;
  /** The aggregate's input, with another plan in the subplan's place. */
  replace(plan: LogicalPlan): LogicalPlan;
}

export function aggregateBeforeJoin(plan: LogicalPlan, estimator: Estimator, context: PlanContext): LogicalPlan {
  const node = mapInputs(plan, (input) => aggregateBeforeJoin(input, estimator, context));
  if (node.kind !== 'aggregate' || node.perOuterRow || node.calls.length === 0) return node;
  // The calls would also see rows that the joins drop.
  const operands = expressionsOf({ ...node, keys: [] });
  if (operands.some((operand) => canFail(operand) || isVolatile(operand))) return node;

  for (const site of sitesBelow(node, operands, estimator).reverse()) {
    const rewritten = aggregateAt(site, node, estimator, context);
    if (rewritten) return rewritten;
  }
  return node;
}

/** Follows the calls' operands down through the joins, from the highest site to the lowest. */
function sitesBelow(aggregate: Aggregate, operands: readonly Expr[], estimator: Estimator): Site[] {
  const sites: Site[] = [];
  const readAbove = columnsIn(aggregate.keys);
  const supplies = (plan: LogicalPlan): boolean => operands.every((operand) => readsOnly(operand, outputIdsOf(plan)));

  const descend = (plan: LogicalPlan, isPadded: boolean, replace: Site['replace']): void => {
    if (plan.kind === 'project' && !isPadded && supplies(plan.input)) {
      const computed = plan.assignments.filter((assignment) => !isPassThrough(assignment));
      const exprs = computed.map(({ expr }) => expr);
      if (exprs.some(tellsEqualRowsApart)) return;
      columnsIn(exprs, readAbove);
      descend(plan.input, isPadded, (input) =>
        replace(exposing({ ...plan, input, assignments: computed }, outputsOf(input))),
      );
    }
    if (plan.kind !== 'join' || plan.type === 'full' || plan.type === 'right') return;
    if (plan.conditions.some(tellsEqualRowsApart)) return;
    const sides = (plan.type === 'inner' || plan.type === 'left' ? (['left', 'right'] as const) : (['left'] as const))
      .filter((side) => supplies(plan[side]))
      .sort((a, b) => estimator.rows(plan[b]) - estimator.rows(plan[a]));
    if (sides.length === 0) return;
    const [side] = sides;
    columnsIn(plan.conditions, readAbove);
    const padded = isPadded || (plan.type === 'left' && side === 'right');
    const replaceSide = (input: LogicalPlan): LogicalPlan => replace({ ...plan, [side]: input });
    const keys = outputsOf(plan[side]).filter(({ id }) => readAbove.has(id));
    if (keys.length > 0) sites.push({ plan: plan[side], keys, isPadded: padded, replace: replaceSide });
    descend(plan[side], padded, replaceSide);
  };

  descend(aggregate.input, false, (plan) => plan);
  return sites;
}

/** Grouping keeps one of -0 and 0, 1.5 and 1.50, or `1 month` and `30 days`. Anything but a comparison might tell which. */
function tellsEqualRowsApart(expr: Expr): boolean {
  const hasUnlikeEquals = ({ kind, type }: Expr): boolean =>
    kind === 'column' && (isFloat(type) || type.kind === 'interval' || type.kind === 'numeric');
  return isVolatile(expr) || containsExpr(expr, (part) => part.kind !== 'compare' && part.args.some(hasUnlikeEquals));
}

function aggregateAt(
  site: Site,
  aggregate: Aggregate,
  estimator: Estimator,
  context: PlanContext,
): LogicalPlan | undefined {
  const rows = estimator.rows(site.plan);
  const joinedRows = estimator.rows(aggregate.input);
  if (joinedRows < rows * MIN_SURVIVING_SHARE || isGroupedAlready(site.plan, site.keys)) return;
  if (site.isPadded && !aggregate.calls.every((call) => knowsPadding(call, outputIdsOf(site.plan)))) return;

  const calls = aggregate.calls.map((call) => asPartial(call, context));
  const partial: Aggregate = { kind: 'aggregate', input: site.plan, keys: site.keys, calls };
  const input = site.replace(partial);
  const parts = calls.map((call) =>
    site.isPadded && isCount(call) ? coalesce(call.column, call.args.length === 0 ? ONE : ZERO) : call.column,
  );
  if (aggregate.keys.length > 0 && isGroupedAlready(input, aggregate.keys)) {
    const results = aggregate.calls.map(({ column }, at) => ({ column, expr: parts[at] }));
    return { kind: 'project', input, assignments: [...aggregate.keys.map(passThrough), ...results] };
  }

  if (!aggregate.calls.every(isMergeable)) return;
  const groups = estimator.rows(partial);
  const shrinks = aggregate.keys.length > 0 && groups <= MAX_PARTIAL_GROUPS && groups * MIN_ROWS_PER_GROUP <= rows;
  const tamesExplosion = joinedRows >= rows * EXPLOSION && groups * 2 <= rows;
  if (!shrinks && !tamesExplosion) return;
  const merges = aggregate.calls.map((call, at) => mergeParts(call, parts[at], context));
  return extend(
    { ...aggregate, input, calls: merges.map(({ call }) => call) },
    merges.map(({ result }) => result),
  );
}

/** Whether the call's value for a padded row is plain: it skips the row, or it is `count(*)`. */
function knowsPadding(call: AggregateCall, padded: ReadonlySet<ColumnId>): boolean {
  const { args, filter } = call;
  return args.length === 0 ? !filter : skipsNulls(call) && propagatesNulls(args[0], padded);
}
