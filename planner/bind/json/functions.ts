// Binds the JSON functions that are not one call of the engine's.

import type { Node } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import { JSON_TYPE, JSONB } from '../../../core/types/sql-type.ts';
import type { Expr } from '../../logical/expr.ts';
import { refuseRest } from '../../parse/tree.ts';
import { castTo } from '../../typing/coercion.ts';
import { callFunction, callInternal } from '../call.ts';
import { bindPlainArguments, type CallBody, placeArguments } from '../expressions/call-parts.ts';
import { bindExpr } from '../expressions/expression.ts';
import { asBuiltRow } from '../rows/row-value.ts';
import type { Scope } from '../scope.ts';
import { inPairs, JsonBuilder, requireScalarKey } from './building.ts';
import { populate } from './populate.ts';

type Binding = (args: readonly Expr[], json: JsonBuilder, scope: Scope, name: string) => Expr;

const asWritten: Binding = (args, _, { binder }, name) => callFunction(binder.context, name, args);

const toJson: Binding = (args, json, scope, name) =>
  args.length === 1 && asBuiltRow(args[0]) ? json.asJson(json.textOf(args[0])) : asWritten(args, json, scope, name);

const toJsonb: Binding = (args, json, scope, name) =>
  asWritten(
    args.map((arg) => json.forJsonb(arg)),
    json,
    scope,
    name,
  );

const buildJsonbObject: Binding = (args, json, scope, name) => {
  for (const [key] of inPairs(name, args)) requireScalarKey(key);
  return toJsonb(args, json, scope, name);
};

/** PostgreSQL's functions behind its operators. Drivers that take `?` for a parameter need them. */
const OPERATORS: Readonly<Record<string, string>> = {
  jsonb_exists: '?',
  jsonb_exists_any: '?|',
  jsonb_exists_all: '?&',
  jsonb_contains: '@>',
  jsonb_contained: '<@',
  jsonb_concat: '||',
  jsonb_delete: '-',
  jsonb_delete_path: '#-',
  jsonb_object_field: '->',
  jsonb_object_field_text: '->>',
  jsonb_array_element: '->',
  jsonb_array_element_text: '->>',
  jsonb_eq: '=',
  jsonb_ne: '<>',
  jsonb_lt: '<',
  jsonb_le: '<=',
  jsonb_gt: '>',
  jsonb_ge: '>=',
};

const BINDINGS: ReadonlyMap<string, Binding> = new Map<string, Binding>([
  ['to_json', toJson],
  ['row_to_json', toJson],
  ['to_jsonb', toJsonb],
  ['json_build_array', (args, json) => json.array(args)],
  ['json_build_object', (args, json, _, name) => json.object(inPairs(name, args))],
  ['jsonb_build_array', toJsonb],
  ['jsonb_build_object', buildJsonbObject],
  ['jsonb_object', (args, json, scope) => castTo(asWritten(args, json, scope, 'json_object'), JSONB)],
  ...[
    'json_populate_record',
    'jsonb_populate_record',
    'jsonb_populate_record_valid',
    'json_to_record',
    'jsonb_to_record',
  ].map((name): [string, Binding] => [name, (args, _, scope) => populate(name, args, undefined, scope)]),
]);

/** The operators for a path whose steps come as one VARIADIC array. */
const PATH_OPERATORS: Readonly<Record<string, string>> = {
  json_extract_path: '#>',
  json_extract_path_text: '#>>',
  jsonb_extract_path: '#>',
  jsonb_extract_path_text: '#>>',
  jsonb_delete: '-',
};

/** Undefined unless it is such a function. */
export function bindJsonFunction(name: string, { func_variadic, ...body }: CallBody, scope: Scope): Expr | undefined {
  if (!name.includes('json')) return undefined;
  const symbol = (func_variadic ? PATH_OPERATORS : OPERATORS)[name];
  if (symbol) return bindAsOperator(name, symbol, body, scope);
  const binding = func_variadic ? buildingFromArray(name) : (BINDINGS.get(name) ?? (PARAMETERS[name] && asWritten));
  if (!binding) return undefined;
  const args = bindPlainArguments(name, { ...body, args: inPlaces(name, body.args ?? []) }, scope);
  return binding(args, new JsonBuilder(scope.binder.context), scope, name);
}

function bindAsOperator(name: string, symbol: string, { args = [], ...rest }: CallBody, scope: Scope): Expr {
  refuseRest(rest);
  if (args.length !== 2)
    throw new QuoinError('no_matching_overload', `${name} takes two arguments, not ${args.length}.`);
  const type = { names: [{ String: { sval: name.slice(0, name.indexOf('_')) } }] };
  const lexpr = { TypeCast: { arg: args[0], typeName: type } };
  return bindExpr({ A_Expr: { name: [{ String: { sval: symbol } }], lexpr, rexpr: args[1] } }, scope);
}

function buildingFromArray(name: string): Binding | undefined {
  const [, binary, stem] = /^json(b?)(_build_array|_build_object)$/.exec(name) ?? [];
  if (!stem) return undefined;
  return (args, _, { binder }) => castTo(callInternal(binder.context, `json${stem}`, args), binary ? JSONB : JSON_TYPE);
}

/** The functions whose arguments may go by name. */
const PARAMETERS: Readonly<Record<string, readonly string[]>> = {
  jsonb_set: ['jsonb_in', 'path', 'replacement', 'create_if_missing'],
  jsonb_set_lax: ['jsonb_in', 'path', 'replacement', 'create_if_missing', 'null_value_treatment'],
  jsonb_insert: ['jsonb_in', 'path', 'replacement', 'insert_after'],
  json_strip_nulls: ['target', 'strip_in_arrays'],
  jsonb_strip_nulls: ['target', 'strip_in_arrays'],
};

function inPlaces(name: string, args: readonly Node[]): Node[] {
  const parameters = PARAMETERS[name];
  if (!parameters) return [...args];
  const placed = placeArguments(name, args, parameters);
  return Array.from(placed, (node, place) => {
    // It is the only optional argument that is not the last.
    if (node || parameters[place] === 'create_if_missing') return node ?? { A_Const: { boolval: { boolval: true } } };
    throw new QuoinError('no_matching_overload', `${name} needs the argument "${parameters[place]}".`);
  });
}
