import type { Node } from 'libpg-query';
import { extend, joinOf, ONE } from '../../logical/construct.ts';
import { type Column, type Expr, exprKey, literal } from '../../logical/expr.ts';
import type { LogicalPlan } from '../../logical/plan.ts';
import { locationOf, nodeAs, refuseRest, unsupported } from '../../parse/tree.ts';
import { builtInName } from '../../parse/type-name.ts';
import { castTo, commonTypeOf } from '../../types/coercion.ts';
import { BIGINT, type SqlType } from '../../types/sql-type.ts';
import { columnsOf, oneRow, projectAs } from '../build-plan.ts';
import { callFunction } from '../call.ts';
import { bindArray } from '../expressions/array.ts';
import { bindExpr } from '../expressions/expression.ts';
import { bindPlainArguments, type CallBody } from '../expressions/function-call.ts';
import { at, inClause, type Scope } from '../scope.ts';
import { defaultColumnName } from './column-name.ts';
import type { NamedRelation } from './relation.ts';
import { planSeries, typeSeries } from './series.ts';
import { planRows } from './values.ts';

/** Rows with a function's value, and its number from 1. */
interface Rows {
  readonly plan: LogicalPlan;
  readonly value: Expr;
  readonly ordinal: Expr;
}

/** Translates an expression over a query's rows into one over its groups. */
type Regroup = (expr: Expr) => Expr;

/** A bound call of a function that returns a set. */
interface SetCall {
  readonly type: SqlType;
  readonly args: readonly Expr[];
  /** Repeats each row of the input for each value. Without an input, gives just the values. */
  expand(input: LogicalPlan | undefined, regroup: Regroup): Rows;
}

export function isSetFunction(name: string): boolean {
  return name === 'generate_series' || name === 'unnest';
}

function bindSetCall(name: string, body: CallBody, scope: Scope): SetCall {
  return name === 'unnest' ? bindUnnest(body, scope) : bindSeries(bindPlainArguments(name, body, scope), scope);
}

function bindSeries(args: readonly Expr[], scope: Scope): SetCall {
  const { context } = scope.binder;
  const { start, stop, step } = typeSeries(args, scope);
  const expand: SetCall['expand'] = (input, regroup) => {
    const series = { start: regroup(start), stop: regroup(stop), step: regroup(step) };
    const { plan, value, index } = planSeries(series, input ?? oneRow(), context);
    return { plan, value, ordinal: callFunction(context, '+', [index, ONE]) };
  };
  return { type: start.type, args, expand };
}

function bindUnnest({ args = [], ...rest }: CallBody, scope: Scope): SetCall {
  refuseRest(rest);
  if (args.length !== 1) throw unsupported('unnest of other than one array');
  const { context } = scope.binder;
  const elements = bindArray(args[0], scope) ?? [];
  const type = commonTypeOf(elements, 'An array');
  const expand: SetCall['expand'] = (input, regroup) => {
    const rows = elements.map((element, place) => [regroup(castTo(element, type)), literal(BigInt(place + 1), BIGINT)]);
    const list = planRows(rows, [context.newColumn('unnest', type), context.newColumn('ordinality', BIGINT)], context);
    const [value, ordinal] = columnsOf(list);
    return { plan: input ? joinOf('inner', input, list.plan) : list.plan, value, ordinal };
  };
  return { type, args: elements, expand };
}

/** Binds a function in FROM, where any function may stand. Its one column takes the alias's name. */
export function bindTableFunction(
  node: Node,
  alias: string | undefined,
  ordinality: boolean,
  scope: Scope,
): NamedRelation {
  return at(scope, locationOf(node), () => {
    const { funcname, funcformat: _syntax, ...body } = nodeAs(node, 'FuncCall') ?? {};
    const called = builtInName(funcname);
    const { plan, value, ordinal } = isSetFunction(called)
      ? bindSetCall(called, body, scope).expand(undefined, (expr) => expr)
      : { plan: oneRow(), value: bindExpr(node, scope), ordinal: ONE };
    const name = alias ?? defaultColumnName(node, scope);
    const items = [{ name, expr: value }, ...(ordinality ? [{ name: 'ordinality', expr: ordinal }] : [])];
    return { name, relation: projectAs(scope.binder.context, plan, items) };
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
    const identity = `${name} ${call.args.map(exprKey)}`;
    this.found ??= { call, identity, column: scope.binder.context.newColumn(name, call.type) };
    if (this.found.identity === identity) return this.found.column;
    throw unsupported('A second generate_series or unnest in a select list', 'Put it in FROM.');
  }

  plan(input: LogicalPlan, regroup: Regroup): LogicalPlan {
    if (!this.found) return input;
    const { plan, value } = this.found.call.expand(input, regroup);
    return extend(plan, [{ column: this.found.column, expr: value }]);
  }
}
