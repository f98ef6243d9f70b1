import type { A_Const, ColumnRef, Node, ParamRef } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import { INTEGER, NULL } from '../../../core/types/sql-type.ts';
import { type Expr, FALSE, literal, TRUE } from '../../logical/expr.ts';
import { refuseRest, unsupported, unsupportedNode } from '../../parse/tree.ts';
import { numberLiteral, untyped } from '../../typing/untyped.ts';
import { bindStandardJson } from '../json/standard.ts';
import { bindRowCast } from '../rows/row-cast.ts';
import { bindRowConstructor } from '../rows/row-syntax.ts';
import { rowOf } from '../rows/row-value.ts';
import { bindWholeRow } from '../rows/whole-row.ts';
import { findField, readField, type Scope } from '../scope.ts';
import { bindArray } from './array.ts';
import { bindCast, bindCollate } from './cast.ts';
import { bindBooleanTest, bindCase, bindCoalesce, bindLogic, bindMinMax, bindNullTest } from './conditional.ts';
import { parameterNumberOf, readColumnRef } from './expression.ts';
import { bindFunctionCall, bindGroupingCall, bindValueFunction } from './function-call.ts';
import { bindJsonFunction } from './json-path.ts';
import { bindOperator } from './operator.ts';
import { bindSubquery } from './subquery.ts';
import { bindSubscripts } from './subscripts.ts';

/** Hands each kind of expression to the code that binds it. Call `bindExpr`, which also keeps the limits. */
export function bindExpressionByKind(node: Node, scope: Scope): Expr {
  if ('ColumnRef' in node) return bindColumn(node.ColumnRef, scope);
  if ('A_Const' in node) return scope.binder.inputs.varyingConstant(node.A_Const) ?? bindConstant(node.A_Const, scope);
  if ('A_Expr' in node) return bindOperator(node.A_Expr, scope);
  if ('FuncCall' in node) return bindFunctionCall(node.FuncCall, scope);
  if ('BoolExpr' in node) return bindLogic(node.BoolExpr, scope);
  if ('TypeCast' in node) return bindRowCast(node.TypeCast, scope) ?? bindCast(node.TypeCast, scope);
  if ('ParamRef' in node) return bindParameter(node.ParamRef, scope);
  if ('SubLink' in node) return bindSubquery(node.SubLink, scope);
  if ('CaseExpr' in node) return bindCase(node.CaseExpr, scope);
  if ('NullTest' in node) return bindNullTest(node.NullTest, scope);
  if ('BooleanTest' in node) return bindBooleanTest(node.BooleanTest, scope);
  if ('CoalesceExpr' in node) return bindCoalesce(node.CoalesceExpr, scope);
  if ('MinMaxExpr' in node) return bindMinMax(node.MinMaxExpr, scope);
  if ('GroupingFunc' in node) return bindGroupingCall(node.GroupingFunc, scope);
  if ('SQLValueFunction' in node) return bindValueFunction(node.SQLValueFunction, scope);
  if ('CollateClause' in node) return bindCollate(node.CollateClause, scope);
  if ('A_ArrayExpr' in node) return bindArray(node.A_ArrayExpr, scope);
  if ('A_Indirection' in node) return bindSubscripts(node.A_Indirection, scope);
  if ('RowExpr' in node) return bindRowConstructor(node.RowExpr, scope);
  if ('JsonFuncExpr' in node) return bindJsonFunction(node.JsonFuncExpr, scope);
  if ('MergeSupportFunc' in node) return mergeActionIn(scope);
  const json = bindStandardJson(node, scope);
  if (json) return json;
  throw unsupportedNode(node);
}

function mergeActionIn({ mergeAction }: Scope): Expr {
  if (mergeAction) return mergeAction;
  throw new QuoinError('SYNTAX', 'merge_action() can stand only in the RETURNING of a MERGE.');
}

function bindConstant({ ival, fval, sval, boolval, isnull, ...rest }: A_Const, scope: Scope): Expr {
  refuseRest(rest);
  if (isnull) return literal(null, NULL);
  if (ival) return literal(BigInt(ival.ival ?? 0), INTEGER);
  if (fval) return numberLiteral(fval.fval ?? '0');
  if (boolval) return boolval.boolval ? TRUE : FALSE;
  return untyped({ kind: 'string', text: sval?.sval ?? '' }, rest.location, scope.binder.inputs.readClock);
}

function bindParameter(reference: ParamRef, scope: Scope): Expr {
  return scope.binder.inputs.parameter(parameterNumberOf(reference, scope), reference.location);
}

function bindColumn(reference: ColumnRef, scope: Scope): Expr {
  const { qualifier, name } = readColumnRef(reference);
  const row = bindWholeRow({ ColumnRef: reference }, scope);
  if (row) return rowOf(row.fields, scope.binder.context, row.isPresent);
  if (!name) throw unsupported('* inside an expression');
  const { field, owner } = findField(scope, qualifier, name);
  return readField(scope, field, owner, reference.location);
}
