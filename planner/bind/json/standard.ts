// Binds the JSON syntax of standard SQL that builds or tests a value: JSON_OBJECT, JSON_ARRAYAGG, IS JSON and their kin.

import type {
  JsonAggConstructor,
  JsonArrayAgg,
  JsonArrayConstructor,
  JsonArrayQueryConstructor,
  JsonFormat,
  JsonIsPredicate,
  JsonObjectAgg,
  JsonObjectConstructor,
  JsonOutput,
  JsonParseExpr,
  JsonSerializeExpr,
  JsonValueExpr,
  Node,
} from 'libpg-query';
import { QuoinError, required } from '../../../core/errors.ts';
import { foldCase } from '../../../core/names.ts';
import { BOOLEAN, isDocument, JSON_TYPE, JSONB, type SqlType, TEXT, typeName } from '../../../core/types/sql-type.ts';
import { type Expr, literal } from '../../logical/expr.ts';
import { refuseRest, unsupported, unwrap } from '../../parse/tree.ts';
import { readTypeName, resolveType } from '../../parse/type-name.ts';
import { castTo } from '../../typing/coercion.ts';
import { isUnknown, settle } from '../../typing/untyped.ts';
import { callFunction, callInternal } from '../call.ts';
import { bindExpr, bindExprs } from '../expressions/expression.ts';
import { onlyColumnOf } from '../expressions/subquery.ts';
import { bindQuery } from '../queries/query.ts';
import type { Scope } from '../scope.ts';
import { type AggregateBody, collectElements, collectMembers, collectRowsAsJson } from './aggregates.ts';
import { JsonBuilder, type Member } from './building.ts';

const UTF8 = literal('UTF8', TEXT);

/** Undefined unless the node is of such syntax. */
export function bindStandardJson(node: Node, scope: Scope): Expr | undefined {
  if ('JsonObjectConstructor' in node) return bindObject(node.JsonObjectConstructor, scope);
  if ('JsonArrayConstructor' in node) return bindArray(node.JsonArrayConstructor, scope);
  if ('JsonArrayQueryConstructor' in node) return bindArrayOfQuery(node.JsonArrayQueryConstructor, scope);
  if ('JsonArrayAgg' in node) return bindArrayAggregate(node.JsonArrayAgg, scope);
  if ('JsonObjectAgg' in node) return bindObjectAggregate(node.JsonObjectAgg, scope);
  if ('JsonValueExpr' in node) return bindValue(node.JsonValueExpr, scope);
  if ('JsonIsPredicate' in node) return bindIsJson(node.JsonIsPredicate, scope);
  if ('JsonParseExpr' in node) return bindParse(node.JsonParseExpr, scope);
  if ('JsonSerializeExpr' in node) return bindSerialize(node.JsonSerializeExpr, scope);
  if (!('JsonScalarExpr' in node)) return undefined;
  const json = new JsonBuilder(scope.binder.context);
  return json.asJson(json.textOf(bindExpr(node.JsonScalarExpr.expr, scope)));
}

function checkEncoding({ encoding = 'JS_ENC_DEFAULT' }: JsonFormat = {}, type: SqlType): void {
  if (encoding === 'JS_ENC_DEFAULT') return;
  if (type.kind !== 'bytea') throw new QuoinError('TYPE', `ENCODING needs BYTEA, not ${typeName(type)}.`);
  if (encoding !== 'JS_ENC_UTF8') throw unsupported('JSON in an encoding other than UTF8');
}

/** The text of what is to be read as JSON. */
function sourceText(source: Expr, construct: string, { binder }: Scope): Expr {
  if (source.type.kind === 'bytea') return callFunction(binder.context, 'convert_from', [source, UTF8]);
  if (source.type.kind === 'text' || isDocument(source.type) || isUnknown(source)) return castTo(source, TEXT);
  throw new QuoinError('TYPE', `${construct} needs TEXT, BYTEA, JSON or JSONB, not ${typeName(source.type)}.`);
}

/** With FORMAT JSON, a text is JSON already. */
function bindValue({ raw_expr, format }: JsonValueExpr = {}, scope: Scope): Expr {
  const value = bindExpr(raw_expr, scope);
  checkEncoding(format, value.type);
  if (format?.format_type !== 'JS_FORMAT_JSON' || isDocument(value.type)) return settle(value);
  return castTo(sourceText(value, 'FORMAT JSON', scope), JSON_TYPE);
}

/** Without RETURNING the result is JSONB if one of the values is, and otherwise JSON. */
function returned(json: Expr, output: JsonOutput | undefined, values: readonly Expr[], scope: Scope): Expr {
  if (!output) return values.some(({ type }) => type.kind === 'jsonb') ? castTo(json, JSONB) : json;
  const type = resolveType(readTypeName(output.typeName));
  checkEncoding(output.returning?.format, type);
  if (type.kind === 'bytea') return callFunction(scope.binder.context, 'convert_to', [castTo(json, TEXT), UTF8]);
  if (type.kind === 'text' || isDocument(type)) return castTo(json, type, 'fail');
  throw new QuoinError('cannot_coerce', `RETURNING needs JSON, JSONB, TEXT or BYTEA, not ${typeName(type)}.`);
}

function bindObject(
  { exprs = [], output, absent_on_null, unique, ...rest }: JsonObjectConstructor,
  scope: Scope,
): Expr {
  refuseRest(rest);
  const members = exprs.map((node): Member => {
    const { key, value } = unwrap(node, 'JsonKeyValue');
    return [bindExpr(key, scope), bindValue(value, scope)];
  });
  const rules = { skipsNulls: absent_on_null, needsUniqueKeys: unique };
  return returned(new JsonBuilder(scope.binder.context).object(members, rules), output, members.flat(), scope);
}

function bindArray({ exprs, output, absent_on_null, ...rest }: JsonArrayConstructor, scope: Scope): Expr {
  refuseRest(rest);
  const values = bindExprs(exprs, scope);
  return returned(
    new JsonBuilder(scope.binder.context).array(values, { skipsNulls: absent_on_null }),
    output,
    values,
    scope,
  );
}

function aggregateBody({ agg_filter, agg_order, over }: JsonAggConstructor, args: Node[]): AggregateBody {
  return { args, over, ...(agg_filter && { agg_filter }), ...(agg_order && { agg_order }) };
}

function bindArrayAggregate(node: JsonArrayAgg, scope: Scope): Expr {
  const parts = required(node.constructor, "an aggregate's clauses");
  const call = aggregateBody(parts, [{ JsonValueExpr: node.arg ?? {} }]);
  const values: Expr[] = [];
  const json = collectElements(call, { skipsNulls: node.absent_on_null }, scope, (args) => values.push(...args));
  return returned(json, parts.output, values, scope);
}

function bindObjectAggregate(node: JsonObjectAgg, scope: Scope): Expr {
  const parts = required(node.constructor, "an aggregate's clauses");
  const call = aggregateBody(parts, [required(node.arg?.key, 'a key'), { JsonValueExpr: node.arg?.value ?? {} }]);
  const rules = { skipsNulls: node.absent_on_null, needsUniqueKeys: node.unique };
  const values: Expr[] = [];
  const json = collectMembers(call, rules, scope, (args) => values.push(...args));
  return returned(json, parts.output, values, scope);
}

function bindArrayOfQuery({ query, output }: JsonArrayQueryConstructor, scope: Scope): Expr {
  const { context } = scope.binder;
  const relation = bindQuery(unwrap(query, 'SelectStmt'), scope);
  const value = onlyColumnOf(relation);
  const json = collectRowsAsJson(relation.plan, value, context);
  return returned(json, output, [value], scope);
}

function bindIsJson({ expr, item_type = 'JS_TYPE_ANY', unique_keys = false }: JsonIsPredicate, scope: Scope): Expr {
  const text = sourceText(bindExpr(expr, scope), 'IS JSON', scope);
  const wanted = literal(foldCase(item_type.replace('JS_TYPE_', '')), TEXT);
  return callInternal(scope.binder.context, 'is_json', [text, wanted, literal(unique_keys, BOOLEAN)]);
}

function bindParse({ expr = {}, unique_keys }: JsonParseExpr, scope: Scope): Expr {
  const source = bindExpr(expr.raw_expr, scope);
  checkEncoding(expr.format, source.type);
  if (unique_keys && source.type.kind !== 'text' && !isUnknown(source))
    throw new QuoinError('TYPE', `WITH UNIQUE KEYS needs TEXT, not ${typeName(source.type)}.`);
  const text = sourceText(source, 'JSON()', scope);
  return unique_keys ? callInternal(scope.binder.context, 'unique_json', [text]) : castTo(text, JSON_TYPE);
}

function bindSerialize({ expr, output }: JsonSerializeExpr, scope: Scope): Expr {
  const json = bindParse({ expr }, scope);
  const result = output ? returned(json, output, [], scope) : castTo(json, TEXT);
  if (!isDocument(result.type)) return result;
  throw new QuoinError('TYPE', `JSON_SERIALIZE gives TEXT or BYTEA, not ${typeName(result.type)}.`);
}
