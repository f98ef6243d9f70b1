import type { Node } from 'libpg-query';
import { QuoinError, required } from '../../../core/errors.ts';
import type { RecordType, SqlType } from '../../../core/types/sql-type.ts';
import { INTEGER, itemTypeOf, typeName } from '../../../core/types/sql-type.ts';
import type { Signature } from '../../catalog.ts';
import type { PlanContext } from '../../context.ts';
import { asColumn, caseOf, coalesce, extend, joinOf, ONE } from '../../logical/construct.ts';
import { compare, type Expr, literal, not } from '../../logical/expr.ts';
import type { Assignment, LogicalPlan } from '../../logical/plan.ts';
import { locationOf, nodeAs } from '../../parse/tree.ts';
import { builtInName } from '../../parse/type-name.ts';
import { settle } from '../../typing/untyped.ts';
import { oneRow, projectAs } from '../build-plan.ts';
import { callFunction, callInternal, resolveOverload } from '../call.ts';
import { bindPlainArguments, type CallBody } from '../expressions/call-parts.ts';
import { bindExpr } from '../expressions/expression.ts';
import { makesRowSet, makesRows, populate } from '../json/populate.ts';
import { fieldsOfCells } from '../rows/row-value.ts';
import { at, type Scope } from '../scope.ts';
import { defaultColumnName } from './column-name.ts';
import type { NamedRelation } from './relation.ts';
import { planSeries, typeSeries } from './series.ts';
import type { NumberedRows } from './unnest.ts';
import { planUnnest } from './unnest.ts';

// Binds functions that give many rows, such as `unnest`, and any function in FROM.

/** Translates an expression over a query's rows into one over its groups. */
export type Regroup = (expr: Expr) => Expr;

/** A bound call of a function that returns a set. */
export interface SetCall {
  /** A column without a name takes that of the function, or of its alias. */
  readonly columns: readonly { readonly type: SqlType; readonly name?: string }[];
  readonly args: readonly Expr[];
  /** Repeats each row of the input for each value. */
  expand(input: LogicalPlan, regroup: Regroup): NumberedRows;
}

/** A column whose values are the items of the array that a function gives. */
type Listed = readonly [arrayFunction: string, columnName?: string];

const LISTED: ReadonlyMap<string, readonly Listed[]> = new Map<string, readonly Listed[]>([
  ['string_to_table', [['string_to_array']]],
  ['regexp_split_to_table', [['regexp_split_to_array']]],
  ...['json', 'jsonb'].flatMap((type): [string, Listed[]][] => [
    [`${type}_object_keys`, [[`${type}_object_keys`]]],
    ...['', '_text'].flatMap((form): [string, Listed[]][] => [
      [`${type}_array_elements${form}`, [[`${type}_array_elements${form}`, 'value']]],
      [
        `${type}_each${form}`,
        [
          [`${type}_object_keys`, 'key'],
          [`${type}_each${form}`, 'value'],
        ],
      ],
    ]),
  ]),
]);

type SetBinder = (args: readonly Expr[], scope: Scope) => SetCall;

const BINDERS: ReadonlyMap<string, SetBinder> = new Map([
  ['generate_series', bindSeries],
  ['generate_subscripts', bindSubscriptSeries],
  ['unnest', bindUnnest],
  ['regexp_matches', bindMatches],
  ['jsonb_path_query', overPathItems('jsonb_path_query_array')],
  ['jsonb_path_query_tz', overPathItems('jsonb_path_query_array_tz')],
]);

export function isSetFunction(name: string): boolean {
  return BINDERS.has(name) || LISTED.has(name) || makesRowSet(name);
}

export function bindSetCall(name: string, body: CallBody, scope: Scope, defined?: RecordType): SetCall {
  const { context } = scope.binder;
  const args = bindPlainArguments(name, body, scope);
  if (makesRowSet(name)) return overArrays([populate(name, args, defined, scope)], context);
  const listed = LISTED.get(name);
  if (!listed) return required(BINDERS.get(name), name)(args, scope);
  const call = (called: string): Expr =>
    (context.functions.internals.has(called) ? callInternal : callFunction)(context, called, args);
  return overArrays(
    listed.map(([called]) => call(called)),
    context,
    listed.map(([, column]) => column),
  );
}

function overArrays(
  arrays: readonly Expr[],
  context: PlanContext,
  names: readonly (string | undefined)[] = [],
): SetCall {
  return {
    columns: arrays.map(({ type }, place) => ({ type: itemTypeOf(type), name: names[place] })),
    args: arrays,
    expand: (input, regroup) => planUnnest(input, arrays.map(regroup), context),
  };
}

function bindSeries(args: readonly Expr[], scope: Scope): SetCall {
  const { context } = scope.binder;
  const { start, stop, step, zone } = typeSeries(args, scope);
  const expand: SetCall['expand'] = (input, regroup) => {
    const series = { start: regroup(start), stop: regroup(stop), step: regroup(step), zone: zone && regroup(zone) };
    const { plan, value, index } = planSeries(series, input, context);
    return { plan, values: [value], ordinal: callFunction(context, '+', [index, ONE]) };
  };
  return { columns: [{ type: start.type }], args, expand };
}

const SUBSCRIPTS: readonly Signature[] = [
  { parameters: ['array', 'integer'], returns: () => INTEGER },
  { parameters: ['array', 'integer', 'boolean'], returns: () => INTEGER },
];

function bindSubscriptSeries(written: readonly Expr[], scope: Scope): SetCall {
  const [array, dimension, isReversed] = resolveOverload('generate_subscripts', SUBSCRIPTS, written).args;
  const [lower, upper] = ['array_lower', 'array_upper'].map((name) =>
    callFunction(scope.binder.context, name, [array, dimension]),
  );
  if (!isReversed) return bindSeries([lower, upper], scope);
  const either = (forward: Expr, backward: Expr): Expr =>
    caseOf(INTEGER, [isReversed, backward, not(isReversed), forward, literal(null, INTEGER)]);
  const step = either(literal(1n, INTEGER), literal(-1n, INTEGER));
  return bindSeries([either(lower, upper), either(upper, lower), step], scope);
}

function bindUnnest(args: readonly Expr[], scope: Scope): SetCall {
  const stray = args.find(({ type }) => type.kind !== 'array');
  if (args.length > 0 && !stray) return overArrays(args.map(settle), scope.binder.context);
  const advice = stray?.type.kind === 'jsonb' ? 'Use jsonb_array_elements.' : "Add a cast, as in '{1,2}'::integer[].";
  throw new QuoinError(
    'no_matching_overload',
    `unnest needs an array${stray ? `, not ${typeName(stray.type)}` : ''}. ${advice}`,
  );
}

function overPathItems(arrayFunction: string): SetBinder {
  return (args, { binder: { context } }) =>
    overArrays([callInternal(context, 'jsonb_array_elements', [callFunction(context, arrayFunction, args)])], context);
}

function bindMatches(args: readonly Expr[], scope: Scope): SetCall {
  const { context } = scope.binder;
  const { type } = callFunction(context, 'regexp_match', args);
  const matches = overArrays([callInternal(context, 'every_match', args)], context);
  const expand: SetCall['expand'] = (input, regroup) => {
    const rows = matches.expand(input, regroup);
    return { ...rows, values: [{ ...callInternal(context, 'as_texts', rows.values), type }] };
  };
  return { columns: [{ type }], args, expand };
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
  defined: RecordType | undefined,
  scope: Scope,
): TableFunction {
  return at(scope, locationOf(node), () => {
    const { funcname, funcformat: _syntax, ...body } = nodeAs(node, 'FuncCall') ?? {};
    const called = builtInName(funcname);
    if (defined && !makesRows(called))
      throw new QuoinError(
        'SYNTAX',
        'Only a function such as json_to_record takes a list of columns with their types.',
      );
    const { context } = scope.binder;
    const call = isSetFunction(called) ? bindSetCall(called, body, scope, defined) : undefined;
    const { plan, values, ordinal } = call?.expand(oneRow(), (expr) => expr) ?? {
      plan: oneRow(),
      values: [
        defined ? populate(called, bindPlainArguments(called, body, scope), defined, scope) : bindExpr(node, scope),
      ],
      ordinal: ONE,
    };
    const name = alias ?? defaultColumnName(node, scope);
    const isScalar = values.length === 1 && values[0].type.kind !== 'record';
    const added: Assignment[] = [];
    const items = values.flatMap((expr, place) => {
      if (expr.type.kind !== 'record') return { name: call?.columns[place].name ?? (isScalar ? name : called), expr };
      return fieldsOfCells(asColumn(callInternal(context, 'cells', [expr]), added, context), expr.type, context);
    });
    if (ordinality) items.push({ name: 'ordinality', expr: ordinal });
    return { name, relation: projectAs(context, extend(plan, added), items), isScalar: isScalar && !ordinality };
  });
}

/** `ROWS FROM`: joins functions on their last columns, which number their rows. */
export function sideBySide(
  functions: readonly TableFunction[],
  ordinality: boolean,
  context: PlanContext,
): TableFunction {
  const numbered = functions.map(({ relation: { plan, outputs } }): { plan: LogicalPlan; ordinal: Expr } => ({
    plan,
    ordinal: outputs[outputs.length - 1].column,
  }));
  const { plan, ordinal } = numbered.reduce((left, right) => ({
    plan: joinOf('full', left.plan, right.plan, [compare('=', left.ordinal, right.ordinal)]),
    ordinal: coalesce(left.ordinal, right.ordinal),
  }));
  const items = functions.flatMap(({ relation }) =>
    relation.outputs.slice(0, -1).map(({ name, column }): { name: string; expr: Expr } => ({ name, expr: column })),
  );
  if (ordinality) items.push({ name: 'ordinality', expr: ordinal });
  return { name: functions[0].name, relation: projectAs(context, plan, items), isScalar: false };
}
