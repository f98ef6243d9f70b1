import type { Node } from 'libpg-query';
import { BIGINT, JSONB, type SqlType, TEXT } from '../../../core/types/sql-type.ts';
import type { PlanContext } from '../../context.ts';
import { extend, joinOf, ONE } from '../../logical/construct.ts';
import { type Column, type Expr, exprKey, literal } from '../../logical/expr.ts';
import type { LogicalPlan } from '../../logical/plan.ts';
import { locationOf, nodeAs, refuseRest, unsupported } from '../../parse/tree.ts';
import { builtInName } from '../../parse/type-name.ts';
import { castTo, commonTypeOf } from '../../typing/coercion.ts';
import { withCollationOf } from '../../typing/collation.ts';
import { columnsOf, oneRow, projectAs } from '../build-plan.ts';
import { callFunction, callInternal } from '../call.ts';
import { bindArray, type WrittenArray, writtenItems } from '../expressions/array.ts';
import { itemOf } from '../expressions/array-access.ts';
import { bindPlainArguments, type CallBody } from '../expressions/call-parts.ts';
import { bindExpr } from '../expressions/expression.ts';
import { at, inClause, type Scope } from '../scope.ts';
import { defaultColumnName } from './column-name.ts';
import type { NamedRelation } from './relation.ts';
import { planSeries, typeSeries } from './series.ts';
import { planRows } from './values.ts';

// Binds functions that give many rows, such as `unnest`, in FROM or in a select list.

/** Rows with a function's values, and their number from 1. */
interface Rows {
  readonly plan: LogicalPlan;
  readonly values: readonly Expr[];
  readonly ordinal: Expr;
}

/** Translates an expression over a query's rows into one over its groups. */
type Regroup = (expr: Expr) => Expr;

/** A column without a name takes that of the function, or of its alias. */
interface SetColumn {
  readonly type: SqlType;
  readonly name?: string;
}

/** A bound call of a function that returns a set. */
interface SetCall {
  readonly columns: readonly SetColumn[];
  readonly args: readonly Expr[];
  /** Repeats each row of the input for each value. Without an input, gives just the values. */
  expand(input: LogicalPlan | undefined, regroup: Regroup): Rows;
}

const KEY: SetColumn = { name: 'key', type: TEXT };

/** The functions whose rows are the items of a list that the engine makes, taken a column at a time. */
const LISTED: ReadonlyMap<string, readonly SetColumn[]> = new Map<string, readonly SetColumn[]>([
  ['string_to_table', [{ type: TEXT }]],
  ['regexp_split_to_table', [{ type: TEXT }]],
  ['jsonb_object_keys', [{ type: TEXT }]],
  ['jsonb_array_elements', [{ name: 'value', type: JSONB }]],
  ['jsonb_array_elements_text', [{ name: 'value', type: TEXT }]],
  ['jsonb_each', [KEY, { name: 'value', type: JSONB }]],
  ['jsonb_each_text', [KEY, { name: 'value', type: TEXT }]],
]);

export function isSetFunction(name: string): boolean {
  return name === 'generate_series' || name === 'unnest' || LISTED.has(name);
}

function bindSetCall(name: string, body: CallBody, scope: Scope): SetCall {
  if (name === 'unnest') return bindUnnest(body, scope);
  const { context } = scope.binder;
  const args = bindPlainArguments(name, body, scope);
  const columns = LISTED.get(name);
  if (!columns) return bindSeries(args, scope);
  const read: ItemReader = (list, index, type) => castTo(callInternal(context, 'text_item', [list, index]), type);
  const collated = columns.map((column) => ({ ...column, type: withCollationOf(args, column.type) }));
  return overList(callInternal(context, name, args), collated, read, context);
}

function bindSeries(args: readonly Expr[], scope: Scope): SetCall {
  const { context } = scope.binder;
  const { start, stop, step, zone } = typeSeries(args, scope);
  const expand: SetCall['expand'] = (input, regroup) => {
    const series = { start: regroup(start), stop: regroup(stop), step: regroup(step), zone: zone && regroup(zone) };
    const { plan, value, index } = planSeries(series, input ?? oneRow(), context);
    return { plan, values: [value], ordinal: callFunction(context, '+', [index, ONE]) };
  };
  return { columns: [{ type: start.type }], args, expand };
}

type ItemReader = (list: Expr, index: Expr, type: SqlType) => Expr;

function overList(source: Expr, columns: readonly SetColumn[], read: ItemReader, context: PlanContext): SetCall {
  const call = (name: '+' | '*' | '/', left: Expr, right: number): Expr =>
    right === (name === '+' ? 0 : 1)
      ? castTo(left, BIGINT)
      : callFunction(context, name, [left, literal(BigInt(right), BIGINT)]);
  const expand: SetCall['expand'] = (input, regroup) => {
    const [list, index] = [context.newColumn('list', source.type), context.newColumn('index', BIGINT)];
    const plan: LogicalPlan = {
      kind: 'series',
      input: extend(input ?? oneRow(), [{ column: list, expr: regroup(source) }]),
      count: call('/', callInternal(context, 'cardinality', [list]), columns.length),
      column: index,
    };
    const values = columns.map(({ type }, place) =>
      read(list, call('+', call('*', index, columns.length), place), type),
    );
    return { plan, values, ordinal: call('+', index, 1) };
  };
  return { columns, args: [source], expand };
}

function bindUnnest({ args = [], ...rest }: CallBody, scope: Scope): SetCall {
  refuseRest(rest);
  if (args.length === 0) throw unsupported('unnest without an array');
  const { context } = scope.binder;
  const arrays = args.map((arg) => bindArray(arg, scope));
  const [first] = arrays;
  if (!first.list || arrays.length > 1)
    return sideBySide(
      arrays.map((array) => writtenItems(array, 'unnest of several arrays')),
      context,
    );
  return overList(
    first.list,
    [{ type: first.type }],
    (list, index, type) => itemOf({ list, type }, index, context),
    context,
  );
}

/** A column for each array, with NULLs below the shorter ones. */
function sideBySide(arrays: readonly WrittenArray['items'][], context: PlanContext): SetCall {
  const types = arrays.map((items = []) => commonTypeOf(items, 'An array'));
  const expand: SetCall['expand'] = (input, regroup) => {
    const rows = Array.from({ length: Math.max(...arrays.map((items = []) => items.length)) }, (_, row) => [
      literal(BigInt(row + 1), BIGINT),
      ...types.map((type, place) => regroup(castTo(arrays[place]?.[row] ?? literal(null, type), type))),
    ]);
    const list = planRows(
      rows,
      [BIGINT, ...types].map((type) => context.newColumn('unnest', type)),
      context,
    );
    const [ordinal, ...values] = columnsOf(list);
    return { plan: input ? joinOf('inner', input, list.plan) : list.plan, values, ordinal };
  };
  return { columns: types.map((type) => ({ type })), args: arrays.flatMap((items = []) => items), expand };
}

/** A function in FROM. If it gives one value, the table's name also stands for that. */
export interface TableFunction extends NamedRelation {
  readonly isScalar: boolean;
}

/** Binds a function in FROM, where any function may stand. */
export function bindTableFunction(
  node: Node,
  alias: string | undefined,
  ordinality: boolean,
  scope: Scope,
): TableFunction {
  return at(scope, locationOf(node), () => {
    const { funcname, funcformat: _syntax, ...body } = nodeAs(node, 'FuncCall') ?? {};
    const called = builtInName(funcname);
    const call = isSetFunction(called) ? bindSetCall(called, body, scope) : undefined;
    const { plan, values, ordinal } = call?.expand(undefined, (expr) => expr) ?? {
      plan: oneRow(),
      values: [bindExpr(node, scope)],
      ordinal: ONE,
    };
    const name = alias ?? defaultColumnName(node, scope);
    const isScalar = values.length === 1;
    const items = values.map((expr, place) => ({
      name: call?.columns[place].name ?? (isScalar ? name : called),
      expr,
    }));
    if (ordinality) items.push({ name: 'ordinality', expr: ordinal });
    return { name, relation: projectAs(scope.binder.context, plan, items), isScalar: isScalar && !ordinality };
  });
}

/** The one set-returning call that a select list may make. */
export class SelectListSet {
  private found: { call: SetCall; identity: string; column: Column } | undefined;

  /** The column that will hold the values. */
  bindCall(name: string, body: CallBody, scope: Scope): Column {
    const call = bindSetCall(
      name,
      body,
      inClause(scope, `the arguments of ${name}`, { grouping: scope.collectors.grouping }),
    );
    if (call.columns.length > 1) throw unsupported(`${name} of several columns in a select list`, 'Put it in FROM.');
    const identity = `${name} ${call.args.map(exprKey)}`;
    this.found ??= { call, identity, column: scope.binder.context.newColumn(name, call.columns[0].type) };
    if (this.found.identity === identity) return this.found.column;
    throw unsupported('A second set-returning function in a select list', 'Put it in FROM.');
  }

  plan(input: LogicalPlan, regroup: Regroup): LogicalPlan {
    if (!this.found) return input;
    const { plan, values } = this.found.call.expand(input, regroup);
    return extend(plan, [{ column: this.found.column, expr: values[0] }]);
  }
}
