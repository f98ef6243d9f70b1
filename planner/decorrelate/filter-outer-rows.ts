/**
 * Unnesting may share a subquery's outer rows, which no predicate can enter afterwards. So WHERE goes below the subquery
 * first, which is then answered only for the rows that are wanted, and raises no error for the others:
 *
 *     from t, lateral (select … t.s::int …) l where t.ok   →   from (t where t.ok), lateral (select … t.s::int …) l
 */

import { filterOf } from '../logical/construct.ts';
import { type ColumnId, type Expr, hasSubquery, isVolatile, readsOnly, substitute } from '../logical/expr.ts';
import type { Filter, LogicalPlan, Project, Shared, UnionAll } from '../logical/plan.ts';
import { hasVolatileCall, padsLeft } from '../logical/properties.ts';
import { derived, expressionsOf, inputsOf, outputIdsOf } from '../logical/traverse.ts';
import { definitionsFor } from '../rewrite/lift-projections.ts';
import { isLateral } from './dependent-joins.ts';

/** Moves predicates down by one node. The filters that it makes there are visited in their turn. */
export function filterOuterRows(filter: Filter, hasOneReader: (source: LogicalPlan) => boolean): LogicalPlan {
  let { input, predicates } = filter;
  if (!evaluatesSubquery(input)) return filter;
  /** Takes the predicates that read only these columns away from the filter. */
  const take = (ids: ReadonlySet<ColumnId>, translate = (predicate: Expr): Expr => predicate): Expr[] => {
    const taken = predicates.filter(
      (predicate) => isPlain(translate(predicate)) && readsOnly(translate(predicate), ids),
    );
    predicates = predicates.filter((predicate) => !taken.includes(predicate));
    return taken.map(translate);
  };
  const sinkInto = (below: LogicalPlan): LogicalPlan => filterOf(below, take(outputIdsOf(below)));

  if (input.kind === 'shared' && !hasVolatileCall(input.source) && hasOneReader(input.source)) input = inPlace(input);
  switch (input.kind) {
    case 'filter':
      if (input.predicates.some(isVolatile)) return filter;
      return filterOuterRows({ ...input, predicates: [...input.predicates, ...predicates] }, hasOneReader);
    case 'project': {
      const definitions = definitionsFor(input, predicates) ?? new Map();
      const sunk = take(outputIdsOf(input.input), (predicate) => substitute(predicate, definitions));
      input = { ...input, input: filterOf(input.input, sunk) };
      break;
    }
    case 'sort':
      input = { ...input, input: sinkInto(input.input) };
      break;
    case 'aggregate':
    case 'window': {
      const keys = input.kind === 'window' ? input.partitionBy : input.keys;
      if (keys.length > 0) input = { ...input, input: filterOf(input.input, take(new Set(keys.map(({ id }) => id)))) };
      break;
    }
    case 'unionAll':
      input = filterBranches(input, take(outputIdsOf(input)));
      break;
    case 'join':
      if (!padsLeft(input)) input = { ...input, left: sinkInto(input.left) };
      if (input.type === 'inner' && !isLateral(input)) input = { ...input, right: sinkInto(input.right) };
  }
  return filterOf(input, predicates);
}

function filterBranches(union: UnionAll, predicates: readonly Expr[]): UnionAll {
  const branches = union.branches.map(({ plan, columns }) => {
    const names = new Map(union.columns.map(({ id }, at) => [id, columns[at]]));
    const renamed = predicates.map((predicate) => substitute(predicate, names));
    return { plan: filterOf(plan, renamed), columns };
  });
  return { ...union, branches };
}

function isPlain(predicate: Expr): boolean {
  return !hasSubquery(predicate) && !isVolatile(predicate);
}

/** A WITH query or a view, in the place of its reading. */
function inPlace({ source, columns }: Shared): Project {
  return { kind: 'project', input: source, assignments: columns.map(({ column, from }) => ({ column, expr: from })) };
}

/** Whether the plan answers a subquery for each of its rows, at a depth that a predicate from above can reach. */
export const evaluatesSubquery: (plan: LogicalPlan) => boolean = derived((plan): boolean => {
  switch (plan.kind) {
    case 'shared':
      return evaluatesSubquery(plan.source);
    case 'project':
      return !plan.isFence && (expressionsOf(plan).some(hasSubquery) || evaluatesSubquery(plan.input));
    case 'join':
      return isLateral(plan) || inputsOf(plan).some(evaluatesSubquery);
    case 'filter':
    case 'sort':
    case 'aggregate':
    case 'window':
    case 'unionAll':
      return inputsOf(plan).some(evaluatesSubquery);
    default:
      return false;
  }
});

/** Counts the readings of each shared source, those in subqueries too. */
export function countReaders(plan: LogicalPlan, counts = new Map<LogicalPlan, number>()): Map<LogicalPlan, number> {
  if (plan.kind === 'shared') {
    const before = counts.get(plan.source) ?? 0;
    counts.set(plan.source, before + 1);
    return before === 0 ? countReaders(plan.source, counts) : counts;
  }
  const countIn = (expr: Expr): void => {
    if (expr.kind === 'subquery') countReaders(expr.plan, counts);
    expr.args.forEach(countIn);
  };
  expressionsOf(plan).forEach(countIn);
  for (const input of inputsOf(plan)) countReaders(input, counts);
  return counts;
}
