/**
 * When the outer query has all of a subquery's rows for each key that it wants, the subquery can aggregate those, and
 * its tables are read only once (Zuzarte et al., "WinMagic", 2003):
 *
 *     from sales s, items where s.item = items.id and color = 'red' and price > (select avg(price) from sales where item = items.id)
 *       →   S lookup (select item, avg(price) from S group by item),   with S = sales join red items
 *
 * 1. The outer query has each of the subquery's tables and predicates.
 * 2. Each key is looked up by the outer query's own copy of it, or by a column that it holds equal to that.
 * 3. Its other tables join on those keys alone, and at most once: so they keep or drop whole groups, and repeat no row.
 *
 * Any other predicate of the outer query goes above its reading of S.
 */

import type { PlanContext } from '../context.ts';
import type { Estimator } from '../estimate/estimator.ts';
import { filterOf } from '../logical/construct.ts';
import { columnIn, copyPlan } from '../logical/copy.ts';
import { type Column, type ColumnId, type Expr, readsOnly } from '../logical/expr.ts';
import type { Aggregate, Join, LogicalPlan, Scan, Shared } from '../logical/plan.ts';
import { hasVolatileCall, isUniqueOn } from '../logical/properties.ts';
import { mapInputs, outputsOf } from '../logical/traverse.ts';
import {
  assemble,
  blockBelow,
  findTwins,
  outerNames,
  outerOnly,
  replaceNode,
  type Twins,
  takeApart,
} from './twin-joins.ts';

/** The shared rows are stored, which pays if they are no more than this share of the largest table that is spared. */
const MAX_SHARE_OF_ROWS = 1 / 8;

export function aggregateOuterRows(plan: LogicalPlan, estimator: Estimator, context: PlanContext): LogicalPlan {
  const node = mapInputs(plan, (input) => aggregateOuterRows(input, estimator, context));
  if (node.kind !== 'join' || node.type !== 'lookup' || node.right.kind !== 'aggregate') return node;
  return rewrite(node, node.right, estimator, context) ?? node;
}

function rewrite(lookup: Join, aggregate: Aggregate, estimator: Estimator, context: PlanContext): Join | undefined {
  const outerRoot = blockBelow(lookup.left);
  if (!outerRoot || aggregate.keys.length === 0 || hasVolatileCall(lookup)) return;
  const [inner, outer] = [takeApart(aggregate.input), takeApart(outerRoot)];
  const twins = findTwins(inner, outer);
  const others = outer.relations.filter((relation) => !twins?.some((pair) => pair.outer === relation));
  if (!twins || others.length === 0) return;

  const names = outerNames(twins);
  const ownName = (column: Column): Column => names.get(column.id) ?? column;
  const otherIds = new Set(others.flatMap(outputsOf).map(({ id }) => id));
  const keyIds = new Set(aggregate.keys.map((key) => ownName(key).id));
  const extra = outerOnly(inner, outer, twins);
  const links = extra.flatMap((predicate) => asEquality(predicate, keyIds, otherIds) ?? []);
  const isLookedUpByItself = (key: Column): boolean => {
    const { id } = ownName(key);
    const equals = new Set([id, ...links.filter(({ left }) => left === id).map(({ right }) => right)]);
    return lookup.conditions.some((condition) => asEquality(condition, new Set([key.id]), equals));
  };
  if (!aggregate.keys.every(isLookedUpByItself)) return;
  const amongOthers = extra.filter((predicate) => readsOnly(predicate, otherIds));
  if (!isUniqueOn(assemble(others, amongOthers, context), new Set(links.map(({ right }) => right)))) return;

  const above = extra.filter((one) => !amongOthers.includes(one) && !links.some(({ predicate }) => predicate === one));
  const within = outer.predicates.filter((predicate) => !above.includes(predicate));
  const source = copyPlan(assemble([...twins.map(scanForBoth), ...others], within, context), context);
  const largestTable = Math.max(...twins.map((pair) => pair.inner.table.estimates.rowCount));
  if (estimator.rows(source.plan) > Math.max(1, largestTable * MAX_SHARE_OF_ROWS)) return;

  const readingOf = (replaced: LogicalPlan): Shared => ({
    kind: 'shared',
    source: source.plan,
    columns: outputsOf(replaced).map((column) => ({ column, from: columnIn(source, ownName(column)) })),
  });
  return {
    ...lookup,
    left: replaceNode(lookup.left, outerRoot, filterOf(readingOf(outerRoot), above)),
    right: { ...aggregate, input: readingOf(aggregate.input) },
  };
}

interface Equality {
  readonly predicate: Expr;
  readonly left: ColumnId;
  readonly right: ColumnId;
}

/** The predicate as an equality between one column of each set, if it is that. */
function asEquality(
  predicate: Expr,
  lefts: ReadonlySet<ColumnId>,
  rights: ReadonlySet<ColumnId>,
): Equality | undefined {
  if (predicate.kind !== 'compare' || predicate.op !== '=') return;
  const ids = predicate.args.flatMap((arg) => (arg.kind === 'column' ? [arg.id] : []));
  const [left, right] = [ids.find((id) => lefts.has(id)), ids.find((id) => rights.has(id))];
  if (left !== undefined && right !== undefined && left !== right) return { predicate, left, right };
}

/** The outer query's scan, with the columns that only the subquery reads. */
function scanForBoth({ inner, outer }: Twins): Scan {
  const added = inner.columns.filter(({ index }) => !outer.columns.some((own) => own.index === index));
  return { ...outer, columns: [...outer.columns, ...added] };
}
