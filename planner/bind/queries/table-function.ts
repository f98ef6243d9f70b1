import type { Node } from 'libpg-query';
import { type Expr, literal } from '../../logical/expr.ts';
import { locationOf, nodeAs, refuseRest, unsupported } from '../../parse/tree.ts';
import { builtInName } from '../../parse/type-name.ts';
import { castTo, commonTypeOf } from '../../types/coercion.ts';
import { BIGINT } from '../../types/sql-type.ts';
import { oneRow, projectAs, type Relation } from '../build-plan.ts';
import { callFunction } from '../call.ts';
import { bindArray } from '../expressions/array.ts';
import { bindExpr } from '../expressions/expression.ts';
import { bindPlainArguments, type CallBody } from '../expressions/function-call.ts';
import { at, type Scope } from '../scope.ts';
import { defaultColumnName } from './column-name.ts';
import type { NamedRelation } from './relation.ts';
import { planSeries, typeSeries } from './series.ts';
import { planRows } from './values.ts';

/** A function's rows, with each one's value and its number from 1. */
interface Rows {
  readonly plan: Relation['plan'];
  readonly value: Expr;
  readonly ordinal: Expr;
}

const ONE = literal(1n, BIGINT);

/** Binds a function in FROM. Its one column takes the alias's name. */
export function bindTableFunction(
  node: Node,
  alias: string | undefined,
  ordinality: boolean,
  scope: Scope,
): NamedRelation {
  return at(scope, locationOf(node), () => {
    const { plan, value, ordinal } = bindRows(node, scope);
    const name = alias ?? defaultColumnName(node, scope);
    const items = [{ name, expr: value }, ...(ordinality ? [{ name: 'ordinality', expr: ordinal }] : [])];
    return { name, relation: projectAs(scope.binder.context, plan, items) };
  });
}

function bindRows(node: Node, scope: Scope): Rows {
  const { context } = scope.binder;
  const { funcname, funcformat: _syntax, ...body } = nodeAs(node, 'FuncCall') ?? {};
  const name = builtInName(funcname);
  if (name === 'unnest') return bindUnnest(body, scope);
  if (name !== 'generate_series') return { plan: oneRow(), value: bindExpr(node, scope), ordinal: ONE };
  const { plan, value, index } = planSeries(
    typeSeries(bindPlainArguments(name, body, scope), scope),
    oneRow(),
    context,
  );
  return { plan, value, ordinal: callFunction(context, '+', [index, ONE]) };
}

function bindUnnest({ args = [], ...rest }: CallBody, scope: Scope): Rows {
  refuseRest(rest);
  if (args.length !== 1) throw unsupported('unnest of other than one array');
  const { context } = scope.binder;
  const elements = bindArray(args[0], scope) ?? [];
  const type = commonTypeOf(elements, 'An array');
  const rows = elements.map((element, place) => [castTo(element, type), literal(BigInt(place + 1), BIGINT)]);
  const { plan, outputs } = planRows(
    rows,
    [context.newColumn('unnest', type), context.newColumn('ordinality', BIGINT)],
    context,
  );
  return { plan, value: outputs[0].column, ordinal: outputs[1].column };
}
