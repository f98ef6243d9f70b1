import type { FuncCall, GroupingFunc, SQLValueFunction } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import { foldCase } from '../../../core/names.ts';
import {
  DATE,
  holdsRows,
  isComposite,
  isDocument,
  postgresTypeName,
  type SqlType,
  TEXT,
  TIME,
  TIMESTAMP,
  TIMESTAMPTZ,
  typeName,
} from '../../../core/types/sql-type.ts';
import { type Expr, exprKey, literal } from '../../logical/expr.ts';
import { refuseRest, unsupported } from '../../parse/tree.ts';
import { builtInName, isTypeName } from '../../parse/type-name.ts';
import { castTo, inSqlOrder, rankArray, requireComparable, unrankArray } from '../../typing/coercion.ts';
import { extremeType, fromRanked, toRanked } from '../../typing/collation.ts';
import { isUnknown, settle } from '../../typing/untyped.ts';
import { callFunction, equalityKey, unknownFunction } from '../call.ts';
import { bindJsonTextAggregate } from '../json/aggregates.ts';
import { bindJsonFunction } from '../json/functions.ts';
import { isSetFunction } from '../queries/set-function.ts';
import { inClause, type Scope } from '../scope.ts';
import { bindAggregate, type Callee, inOwningQuery } from './aggregate.ts';
import { expandArrayFunction } from './array-functions.ts';
import { bindPlainArguments, type CallBody, placeArguments, windowsOf } from './call-parts.ts';
import { castExplicitly } from './cast.ts';
import { bindExpr, bindExprs } from './expression.ts';
import { bindHypotheticalRank, HYPOTHETICAL_RANKS } from './hypothetical.ts';
import { bindJsonAggregate } from './json-aggregate.ts';
import { LOWERED_CALLS } from './lowered-calls.ts';
import { bindOperatorFunction } from './operator-names.ts';
import { callWithArray } from './variadic.ts';

// Binds a function call, whether of a scalar, an aggregate or a window function.

/** The functions that give the time at which the transaction, or the call, began. */
const CLOCK_TYPES: ReadonlyMap<string, SqlType> = new Map([
  ['now', TIMESTAMPTZ],
  ['statement_timestamp', TIMESTAMPTZ],
  ['transaction_timestamp', TIMESTAMPTZ],
  ['current_timestamp', TIMESTAMPTZ],
  ['current_date', DATE],
  ['localtimestamp', TIMESTAMP],
  ['localtime', TIME],
]);

export function bindFunctionCall({ funcname, funcformat: _syntax, over, ...body }: FuncCall, scope: Scope): Expr {
  const name = builtInName(funcname);
  const { functions } = scope.binder.context;
  const collected =
    bindJsonAggregate(name, { ...body, over }, scope) ?? bindJsonTextAggregate(name, { ...body, over }, scope);
  if (collected) return collected;
  const isAggregate = functions.aggregates.has(name);
  if (over) {
    if (functions.scalars.has(name))
      throw new QuoinError('wrong_object_type', `${name} is not an aggregate or a window function.`);
    if (!isAggregate && !functions.windows.has(name)) throw unknownFunction(functions, name);
    return bindInOrder(name, scope, (callee) => windowsOf(scope).bindCall(callee, body, over, scope));
  }
  if (isAggregate) return bindInOrder(name, scope, (callee) => bindAggregate(callee, body, scope));
  if (functions.windows.has(name)) {
    if (body.agg_within_group && HYPOTHETICAL_RANKS.has(name)) return bindHypotheticalRank(name, body, scope);
    throw new QuoinError('wrong_object_type', `The window function ${name} needs an OVER clause.`);
  }
  return bindJsonFunction(name, body, scope) ?? bindScalarCall(name, body, scope);
}

const PICKS_BY_ORDER: ReadonlySet<string> = new Set(['min', 'max', 'median', 'quantile_disc']);

/** Has an aggregate that compares values do so as SQL does: a text by its collation, and without its padding. */
function bindInOrder(name: string, scope: Scope, bind: (callee: Callee) => Expr): Expr {
  if (name === 'arg_min' || name === 'arg_max')
    return bind({ name, prepare: (args) => args.map((arg, place) => (place === 1 ? inSqlOrder(settle(arg)) : arg)) });
  if (name === 'approx_count_distinct')
    return bind({ name, prepare: (args) => args.map((arg) => equalityKey(scope.binder.context, settle(arg))) });
  if (!PICKS_BY_ORDER.has(name)) return bind({ name });
  let operand: Expr | undefined;
  const prepare = (args: readonly Expr[]): Expr[] => {
    [operand] = args;
    if (operand) requireComparable(operand.type);
    if (operand && isDocument(operand.type))
      throw new QuoinError('no_matching_overload', `There is no function ${name} of ${typeName(operand.type)}.`);
    return args.map((arg, place) => (place > 0 ? arg : isComposite(arg.type) ? rankArray(settle(arg)) : toRanked(arg)));
  };
  const extreme = bind({ name, prepare });
  if (operand && isComposite(operand.type)) return unrankArray(extreme, operand.type);
  return operand?.type.kind === 'text' ? fromRanked(extreme, extremeType(operand)) : extreme;
}

function bindScalarCall(name: string, { func_variadic, ...body }: CallBody, scope: Scope): Expr {
  const { context } = scope.binder;
  if (func_variadic) return callWithArray(name, bindPlainArguments(name, body, scope), context);
  if (isSetFunction(name)) {
    const { setFunction } = scope.collectors;
    if (!setFunction)
      throw new QuoinError('misplaced_set_function', `${name} is not allowed in ${scope.clause}. Put it in FROM.`);
    return setFunction.bindCall(name, body, scope);
  }
  const args = bindPlainArguments(name, name === 'make_interval' ? placeIntervalParts(body) : body, scope);
  const lowered = LOWERED_CALLS.get(name)?.(args, scope);
  if (lowered) return lowered;
  const operated = context.functions.scalars.has(name) ? undefined : bindOperatorFunction(name, args, scope);
  if (operated) return operated;
  const clockType = args.length === 0 ? CLOCK_TYPES.get(name) : undefined;
  if (clockType) return statementStart(clockType, scope, name === 'statement_timestamp');
  if (args.length === 1 && isTypeName(name)) return castExplicitly(args[0], { name, modifiers: [] }, scope);
  if (args.length === 1 && name === 'age') args.unshift(castTo(statementStart(DATE, scope), TIMESTAMP));
  if (name === 'pg_typeof' && args.some(({ type }) => holdsRows(type))) throw unsupported('pg_typeof of a row');
  if (args.length === 1 && name === 'pg_typeof')
    return literal(isUnknown(args[0]) && args[0].kind === 'literal' ? 'unknown' : postgresTypeName(args[0].type), TEXT);
  if (args.length === 4 && name === 'overlaps') return callFunction(context, name, withEnds(args, body, scope));
  return expandArrayFunction(name, args, context) ?? callFunction(context, name, args);
}

/** A period of OVERLAPS may be given by its start and its length. */
function withEnds(periods: readonly Expr[], { args = [] }: CallBody, scope: Scope): Expr[] {
  return periods.map((expr, place) =>
    place % 2 === 1 && expr.type.kind === 'interval'
      ? callFunction(scope.binder.context, '+', [bindExpr(args[place - 1], scope), expr])
      : expr,
  );
}

const INTERVAL_PARTS: readonly string[] = ['years', 'months', 'weeks', 'days', 'hours', 'mins', 'secs'];

/** In `make_interval(days => 3)`, the parts that are left out are 0. */
function placeIntervalParts(body: CallBody): CallBody {
  const placed = placeArguments('make_interval', body.args ?? [], INTERVAL_PARTS);
  return { ...body, args: Array.from(placed, (node) => node ?? { A_Const: { ival: {} } }) };
}

/** The functions that SQL writes without parentheses, such as CURRENT_DATE. */
export function bindValueFunction({ op, typmod = 0, ...rest }: SQLValueFunction, scope: Scope): Expr {
  refuseRest(rest);
  const keyword = String(op).replace(/^SVFOP_|_N$/g, '');
  if (keyword === 'CURRENT_SCHEMA') return literal('public', TEXT);
  const type = CLOCK_TYPES.get(foldCase(keyword));
  if (!type) throw unsupported(keyword, keyword === 'USER' ? 'For a column of that name, write "user".' : undefined);
  return castExplicitly(statementStart(type, scope), { name: type.kind, modifiers: typmod < 0 ? [] : [typmod] }, scope);
}

function statementStart(type: SqlType, scope: Scope, ofCall = false): Expr {
  scope.binder.clockReads++;
  return castTo(scope.binder.inputs.start(ofCall ? 'callMillis' : 'startMillis'), type);
}

export function bindGroupingCall({ args = [], ...rest }: GroupingFunc, scope: Scope): Expr {
  refuseRest(rest);
  return inOwningQuery(
    scope,
    (rows) => {
      const operands = bindExprs(args, inClause(rows, 'the arguments of GROUPING'));
      return (grouping) => grouping.addMask(operands.map((expr, place) => [exprKey(expr), args[place]]));
    },
    'GROUPING',
  );
}
