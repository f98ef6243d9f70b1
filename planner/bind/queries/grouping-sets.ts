import { BIGINT, BOOLEAN, INTEGER, isExactOrNumeric } from '../../../core/types/sql-type.ts';
import type { PlanContext } from '../../context.ts';
import { aggregateCall, extend } from '../../logical/construct.ts';
import {
  allOf,
  anyOf,
  type Column,
  type ColumnId,
  type Expr,
  isNull,
  literal,
  not,
  substitute,
  TRUE,
} from '../../logical/expr.ts';
import type { Aggregate, AggregateCall, Branch, LogicalPlan } from '../../logical/plan.ts';
import { outerColumnsOf, outerRecursionsOf } from '../../logical/properties.ts';
import { outputsOf } from '../../logical/traverse.ts';
import { castTo } from '../../typing/coercion.ts';
import { columnsOf, filter, projectAs } from '../build-plan.ts';
import { callFunction, resolveOverload } from '../call.ts';
import { choose, coalesce } from '../expressions/conditional.ts';
import type { GroupingSet } from './group-by.ts';

/** A call of GROUPING: its column, and the places of the keys that it asks about. */
export interface GroupingMask {
  readonly column: Column;
  readonly places: readonly number[];
}

export interface GroupingSets {
  /** The aggregate over all the keys at once. The plan outputs the columns of its calls. */
  readonly finest: Aggregate;
  readonly sets: readonly GroupingSet[];
  /** The columns that the plan outputs for the keys of `finest`. */
  readonly keys: readonly Column[];
  readonly masks: readonly GroupingMask[];
}

/** Rows that every set aggregates, the calls that it makes on them, and the query's aggregates in terms of those. */
interface SetInput {
  readonly source: LogicalPlan;
  readonly calls: readonly AggregateCall[];
  readonly results: readonly Expr[];
}

/**
 * The union of one aggregate for each set, over an input that is computed once. Where every aggregate can be put
 * together from partial ones, that input is the finest grouping, which is usually far smaller than the rows.
 */
export function planGroupingSets(query: GroupingSets, context: PlanContext): LogicalPlan {
  const { finest, sets, keys, masks } = query;
  if (outerColumnsOf(finest).size > 0 || outerRecursionsOf(finest).length > 0) return planInOnePass(query, context);
  const results = finest.calls.map(({ column }) => column);
  const input = fromPartials(finest, context) ?? { source: finest.input, calls: finest.calls, results };
  const columns = [...keys, ...results, ...masks.map(({ column }) => column)];
  return { kind: 'unionAll', columns, branches: sets.map((set) => planSet(set, input, query, context)) };
}

function planSet(set: GroupingSet, input: SetInput, { finest, masks }: GroupingSets, context: PlanContext): Branch {
  const copies = new Map<ColumnId, Column>();
  const copy = (column: Column): Column => {
    const copied = copies.get(column.id) ?? context.newColumn(column.name, column.type);
    copies.set(column.id, copied);
    return copied;
  };
  const { source } = input;
  const columns = outputsOf(source).map((from) => ({ column: copy(from), from }));
  const calls = input.calls.map((call) => ({
    ...call,
    column: copy(call.column),
    args: call.args.map((arg) => substitute(arg, copies)),
    filter: call.filter && substitute(call.filter, copies),
    orderBy: call.orderBy.map((key) => ({ ...key, column: copy(key.column) })),
  }));
  const keys = set.map((place) => copy(finest.keys[place]));
  const exprs = [
    ...finest.keys.map((key, place) => (set.includes(place) ? copy(key) : literal(null, key.type))),
    ...input.results.map((result) => substitute(result, copies)),
    ...masks.map((mask) => literal(maskValue(mask, set), INTEGER)),
  ];
  const groups: Aggregate = { kind: 'aggregate', input: { kind: 'shared', source, columns }, keys, calls };
  const branch = projectAs(
    context,
    groups,
    exprs.map((expr) => ({ name: 'value', expr })),
  );
  return { plan: branch.plan, columns: columnsOf(branch) };
}

function maskValue({ places }: GroupingMask, set: GroupingSet): bigint {
  return places.reduce((mask, place) => mask * 2n + (set.includes(place) ? 0n : 1n), 0n);
}

/** The aggregates that give their own result when applied to their partial results. */
const SELF_COMBINING: ReadonlySet<string> = new Set(['sum', 'min', 'max', 'bool_and', 'bool_or', 'every', 'any_value']);

function combinesFromPartials({ name, args, distinct, orderBy }: AggregateCall): boolean {
  if (distinct || orderBy.length > 0) return false;
  if (name === 'avg') return isExactOrNumeric(args[0].type) || args[0].type.kind === 'double';
  return name === 'count' || SELF_COMBINING.has(name);
}

function fromPartials(finest: Aggregate, context: PlanContext): SetInput | undefined {
  if (finest.keys.length === 0 || !finest.calls.every(combinesFromPartials)) return;
  const partials: AggregateCall[] = [];
  const calls: AggregateCall[] = [];
  const call = (name: string, operands: readonly Expr[], filter?: Expr): AggregateCall => {
    const { args, type } = resolveOverload(name, context.functions.aggregates.get(name) ?? [], operands);
    return aggregateCall(context.newColumn(name, type), name, args, filter);
  };
  const inTwoSteps = (name: string, { args, filter }: AggregateCall): Expr => {
    const partial = call(name, args, filter);
    const total = call(name === 'count' ? 'sum' : name, [partial.column]);
    partials.push(partial);
    calls.push(total);
    return total.column;
  };
  const results = finest.calls.map((original) => {
    if (original.name === 'avg') {
      const operands = ['sum', 'count'].map((name) => castTo(inTwoSteps(name, original), original.column.type));
      return callFunction(context, '/', operands);
    }
    const total = castTo(inTwoSteps(original.name, original), original.column.type);
    return original.name === 'count' ? coalesce([total, literal(0n, BIGINT)]) : total;
  });
  return { source: { ...finest, calls: partials }, calls, results };
}

/**
 * A correlated input cannot be shared. So each row is paired with every set, and one aggregate groups by the set and
 * by the keys that the set keeps. The join is an outer one because the empty set has a group even without rows.
 */
function planInOnePass({ finest, sets, keys, masks }: GroupingSets, context: PlanContext): LogicalPlan {
  const id = context.newColumn('set', INTEGER);
  const isEmpty = context.newColumn('empty', BOOLEAN);
  const keeps = keys.map(() => context.newColumn('keeps', BOOLEAN));
  const maskColumns = masks.map(({ column }) => column);
  const rows = sets.map((set, index) => [
    BigInt(index),
    set.length === 0,
    ...keys.map((_, place) => set.includes(place)),
    ...masks.map((mask) => maskValue(mask, set)),
  ]);
  const marker = context.newColumn('present', BOOLEAN);
  const isRow = not(isNull(marker));
  const pairs: LogicalPlan = {
    kind: 'join',
    type: 'left',
    left: { kind: 'values', columns: [id, isEmpty, ...keeps, ...maskColumns], rows },
    right: extend(finest.input, [{ column: marker, expr: TRUE }]),
    conditions: [],
  };
  const kept = keys.map((column, place) => ({
    column,
    expr: choose(keeps[place], finest.keys[place], literal(null, column.type)),
  }));
  return {
    kind: 'aggregate',
    input: extend(filter(pairs, anyOf([isRow, isEmpty])), kept),
    keys: [id, ...keys, ...maskColumns],
    calls: finest.calls.map((call) => ({ ...call, filter: call.filter ? allOf([isRow, call.filter]) : isRow })),
  };
}
