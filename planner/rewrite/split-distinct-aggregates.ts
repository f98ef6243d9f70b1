/**
 * The engine has no DISTINCT within a call. A first aggregate removes the duplicates, in parallel like any other:
 *
 *     select k, count(distinct x), sum(y) from t group by k
 *       →   select k, count(x), sum(s) from (select k, x, sum(y) as s from t group by k, x) group by k
 *
 * When calls are distinct on different values, or another call cannot be computed in parts, each kind of call gets a
 * branch of a UNION ALL, and a FILTER shows it only that branch's rows.
 */

import { INTEGER } from '../../core/types/sql-type.ts';
import { equalityKey } from '../bind/call.ts';
import type { PlanContext } from '../context.ts';
import { aggregateCall, asColumn, distinctColumns, extend, freshColumn, onlyIf } from '../logical/construct.ts';
import { columnIn, copyPlan, rereadable } from '../logical/copy.ts';
import { allOf, type Column, columnsIn, compare, type Expr, exprKey, literal, TRUE } from '../logical/expr.ts';
import type { Aggregate, AggregateCall, Assignment, Branch, LogicalPlan } from '../logical/plan.ts';
import { expressionsOf, mapInputs } from '../logical/traverse.ts';
import { comparesAsHeld } from '../typing/coercion.ts';
import { asPartial, isMergeable, mergeParts, skipsNulls } from './partial-aggregates.ts';

const BLIND_TO_DUPLICATES: ReadonlySet<string> = new Set(['min', 'max', 'any_value', 'bool_and', 'bool_or']);

export function splitDistinctAggregates(plan: LogicalPlan, context: PlanContext): LogicalPlan {
  const node = mapInputs(plan, (input) => splitDistinctAggregates(input, context));
  if (node.kind !== 'aggregate' || !node.calls.some(({ distinct }) => distinct)) return node;

  const plain: AggregateCall[] = [];
  const byOperands = new Map<string, AggregateCall[]>();
  for (const call of node.calls) {
    if (call.distinct && !BLIND_TO_DUPLICATES.has(call.name)) {
      const key = [call.filter ?? TRUE, ...varyingArgs(call)].map(exprKey).join();
      byOperands.set(key, [...(byOperands.get(key) ?? []), call]);
    } else {
      plain.push({ ...call, distinct: false });
    }
  }
  if (byOperands.size === 0) return { ...node, calls: plain };
  const sets = [...byOperands.values()].map((calls) => deduplicate(node, calls, context));
  // Merging needs a projection on top, which would come between a UMRowAggregation and its lookup.
  const canMerge = plain.length === 0 || (plain.every(isMergeable) && !node.perOuterRow);
  return sets.length === 1 && canMerge
    ? inTwoLevels(node, sets[0], plain, context)
    : overBranches(node, sets, plain, context);
}

function varyingArgs({ args }: AggregateCall): Expr[] {
  return args.filter((arg, at) => at === 0 || arg.kind !== 'literal');
}

/** Calls that are distinct on the same values, rewritten to read the keys of an aggregate over `added`. */
interface DistinctSet {
  readonly added: readonly Assignment[];
  readonly keys: readonly Column[];
  /** For values that are grouped by a stand-in, such as the documents `1` and `1.0`: one of each group's values. */
  readonly picks: readonly AggregateCall[];
  readonly calls: readonly AggregateCall[];
}

function deduplicate(aggregate: Aggregate, calls: readonly AggregateCall[], context: PlanContext): DistinctSet {
  const added: Assignment[] = [];
  const columns = new Map<string, Column>();
  const keys = [...aggregate.keys];
  const picks: AggregateCall[] = [];
  const groupBy = (value: Expr): Column => {
    const key = asColumn(equalityKey(context, value), added, context);
    keys.push(key);
    if (comparesAsHeld(value)) return key;
    const pick = aggregateCall(context.newColumn('value', value.type), 'any_value', [value]);
    picks.push(pick);
    return pick.column;
  };
  // A row that fails the FILTER shows NULL. Calls that may keep NULLs, as `array_agg` does, need the FILTER as a key too.
  const [{ filter }] = calls;
  const passes = filter && !calls.every(skipsNulls) ? groupBy(filter) : undefined;
  const keyFor = (expr: Expr): Column => {
    const key = exprKey(expr);
    const column = columns.get(key) ?? groupBy(onlyIf(filter ?? TRUE, expr));
    columns.set(key, column);
    return column;
  };
  const rewritten = calls.map(({ column, name, args, orderBy }) => ({
    column,
    name,
    args: args.map((arg, at) => (at === 0 || arg.kind !== 'literal' ? keyFor(arg) : arg)),
    distinct: false,
    filter: passes,
    orderBy: orderBy.map((key) => ({ ...key, column: keyFor(key.column) })),
  }));
  return { added, keys: distinctColumns(keys), picks, calls: rewritten };
}

function inTwoLevels(
  aggregate: Aggregate,
  set: DistinctSet,
  plain: readonly AggregateCall[],
  context: PlanContext,
): LogicalPlan {
  const partials = plain.map((call) => asPartial(call, context));
  const lower: Aggregate = {
    kind: 'aggregate',
    input: extend(aggregate.input, set.added),
    keys: set.keys,
    calls: [...set.picks, ...partials],
  };
  const merges = plain.map((call, at) => mergeParts(call, partials[at].column, context));
  const upper: Aggregate = { ...aggregate, input: lower, calls: [...set.calls, ...merges.map(({ call }) => call)] };
  return extend(
    upper,
    merges.map(({ result }) => result),
  );
}

function overBranches(
  aggregate: Aggregate,
  sets: readonly DistinctSet[],
  plain: readonly AggregateCall[],
  context: PlanContext,
): LogicalPlan {
  const input = rereadable(aggregate.input, context).original;
  const parts = sets.map(({ added, keys, picks, calls }): { plan: LogicalPlan; calls: readonly AggregateCall[] } => ({
    plan: { kind: 'aggregate', input: extend(input, added), keys, calls: picks },
    calls,
  }));
  if (plain.length > 0) parts.push({ plan: input, calls: plain });

  const tag = context.newColumn('branch', INTEGER);
  const tagOf = (at: number): Expr => literal(BigInt(at), INTEGER);
  const calls = parts.flatMap((part, at) =>
    part.calls.map((call) => ({
      ...call,
      filter: allOf([compare('=', tag, tagOf(at)), ...(call.filter ? [call.filter] : [])]),
    })),
  );
  const read = [...columnsIn(expressionsOf({ ...aggregate, calls })).values()];
  const branches = parts.map((part, at): Branch => {
    const copy = copyPlan(part.plan, context);
    const own = columnsIn(expressionsOf({ ...aggregate, calls: part.calls }));
    const valueFor = (column: Column): Expr => {
      if (column === tag) return tagOf(at);
      return own.has(column.id) ? columnIn(copy, column) : literal(null, column.type);
    };
    const assignments = read.map((column) => ({ column: freshColumn(column, context), expr: valueFor(column) }));
    return {
      plan: { kind: 'project', input: copy.plan, assignments },
      columns: assignments.map(({ column }) => column),
    };
  });
  return { ...aggregate, input: { kind: 'unionAll', columns: read, branches }, calls };
}
