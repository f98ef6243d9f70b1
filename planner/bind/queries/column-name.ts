import type { Node, SelectStmt, SubLink } from 'libpg-query';
import { readName } from '../../../core/names.ts';
import { kindOf, type NodeKind, nodeAs, stringsOf } from '../../parse/tree.ts';
import { readColumnRef } from '../expressions/expression.ts';
import { nameOfJsonFunction } from '../expressions/json-path.ts';
import { findField, findWholeRow, type Scope } from '../scope.ts';

const KEYWORDS: Partial<Record<NodeKind, string>> = {
  RowExpr: 'row',
  JsonObjectConstructor: 'json_object',
  JsonArrayConstructor: 'json_array',
  JsonArrayQueryConstructor: 'json_array',
  JsonObjectAgg: 'json_objectagg',
  JsonArrayAgg: 'json_arrayagg',
  JsonParseExpr: 'json',
  JsonScalarExpr: 'json_scalar',
  JsonSerializeExpr: 'json_serialize',
};

/** What PostgreSQL calls a column that has no alias. A table's column keeps the table's spelling. */
export function defaultColumnName(node: Node, scope: Scope | undefined): string {
  return ownName(node, scope) ?? fallbackName(node) ?? '?column?';
}

/** A name that survives a cast around the expression. */
function ownName(node: Node | undefined, scope: Scope | undefined): string | undefined {
  if (!node) return;
  if ('ColumnRef' in node) {
    const { qualifier, name } = readColumnRef(node.ColumnRef);
    if (!name) return qualifier?.text;
    const isColumn = scope && (qualifier || !findWholeRow(scope, name));
    return isColumn ? findField(scope, qualifier, name).field.name : name.text;
  }
  if ('FuncCall' in node) return stringsOf(node.FuncCall.funcname).at(-1);
  if ('TypeCast' in node) return ownName(node.TypeCast.arg, scope);
  if ('A_Indirection' in node) {
    const field = nodeAs(
      node.A_Indirection.indirection?.findLast((step) => 'String' in step),
      'String',
    );
    return field ? readName(field.sval).text : ownName(node.A_Indirection.arg, scope);
  }
  if (Object.hasOwn(KEYWORDS, kindOf(node))) return KEYWORDS[kindOf(node)];
  if ('A_ArrayExpr' in node) return 'array';
  if ('CollateClause' in node) return ownName(node.CollateClause.arg, scope);
  if ('CaseExpr' in node) return ownName(node.CaseExpr.defresult, scope);
  if ('SubLink' in node) return subqueryName(node.SubLink);
  if ('A_Expr' in node) return node.A_Expr.kind === 'AEXPR_NULLIF' ? 'nullif' : undefined;
  if ('JsonFuncExpr' in node) return nameOfJsonFunction(node.JsonFuncExpr);
  if ('MergeSupportFunc' in node) return 'merge_action';
  if ('CoalesceExpr' in node) return 'coalesce';
  if ('GroupingFunc' in node) return 'grouping';
  if ('MinMaxExpr' in node) return node.MinMaxExpr.op === 'IS_GREATEST' ? 'greatest' : 'least';
  if ('SQLValueFunction' in node) return node.SQLValueFunction.op?.replace('SVFOP_', '').toLowerCase();
}

function fallbackName(node: Node): string | undefined {
  if ('TypeCast' in node) return stringsOf(node.TypeCast.typeName?.names).at(-1);
  return 'CaseExpr' in node ? 'case' : undefined;
}

function subqueryName({ subLinkType, subselect }: SubLink): string | undefined {
  if (subLinkType === 'EXISTS_SUBLINK') return 'exists';
  if (subLinkType === 'ARRAY_SUBLINK') return 'array';
  if (subLinkType !== 'EXPR_SUBLINK') return;
  let query: SelectStmt | undefined = nodeAs(subselect, 'SelectStmt');
  while (query?.larg) query = query.larg;
  if (query?.valuesLists) return 'column1';
  const target = nodeAs(query?.targetList?.[0], 'ResTarget');
  if (target?.name) return readName(target.name).text;
  return target?.val && defaultColumnName(target.val, undefined);
}
