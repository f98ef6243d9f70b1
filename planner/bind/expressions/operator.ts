import type { A_Expr, Node } from 'libpg-query';
import { QuoinError, required } from '../../../core/errors.ts';
import {
  DOUBLE,
  decimal,
  isExactOrNumeric,
  isFloat,
  isInteger,
  type SqlType,
  TEXT_ARRAY,
  type TextType,
  typeName,
  wholeDigitsOf,
} from '../../../core/types/sql-type.ts';
import { modifiersOf } from '../../../core/types/text-type.ts';
import { coalesce, UNKNOWN } from '../../logical/construct.ts';
import { allOf, anyOf, type Comparator, type Expr, FALSE, isNull, literal, not, TRUE } from '../../logical/expr.ts';
import { nodeAs, refuseRest, unwrap } from '../../parse/tree.ts';
import { builtInName } from '../../parse/type-name.ts';
import { anyItem } from '../../typing/arrays.ts';
import { adapt, castTo, isNumber } from '../../typing/coercion.ts';
import { commonCollation } from '../../typing/collation.ts';
import { comparesAsChar } from '../../typing/text.ts';
import { isUnknown, settle } from '../../typing/untyped.ts';
import { callFunction } from '../call.ts';
import { bindRow } from '../rows/row-syntax.ts';
import type { Scope } from '../scope.ts';
import { compareRows, compareValues, isAmong, isComparator } from './comparison.ts';
import { choose } from './conditional.ts';
import { bindExpr, bindExprs, bindRepeated } from './expression.ts';
import { applyOperator } from './operands.ts';
import { bindQuantified } from './quantified.ts';
import { asJoinWithList } from './row-list.ts';
import { compareWithSubquery } from './subquery.ts';

// Binds operators, with IN, BETWEEN, LIKE, NULLIF, ANY and ALL, which the parser counts among them.

export function bindOperator({ kind = 'AEXPR_OP', name, lexpr, rexpr, ...rest }: A_Expr, scope: Scope): Expr {
  refuseRest(rest);
  const symbol = builtInName(name);
  if (!lexpr) return applyPrefix(symbol, bindExpr(rexpr, scope), scope);
  switch (kind) {
    case 'AEXPR_OP':
      if (isComparator(symbol)) return bindComparison(symbol, lexpr, rexpr, scope);
      if (symbol === '?|' || symbol === '?&') return bindKeyTest(symbol, lexpr, rexpr, scope);
      if (symbol === '#>' || symbol === '#>>') return bindPath(symbol, lexpr, rexpr, scope);
      return applyOperator(symbol, [bindExpr(lexpr, scope), bindExpr(rexpr, scope)], scope);
    case 'AEXPR_DISTINCT':
      return bindComparison('is distinct from', lexpr, rexpr, scope);
    case 'AEXPR_NOT_DISTINCT':
      return bindComparison('is not distinct from', lexpr, rexpr, scope);
    case 'AEXPR_LIKE':
    case 'AEXPR_ILIKE':
      return applyOperator(symbol, [bindExpr(lexpr, scope), ...bindPattern(rexpr, scope)], scope);
    case 'AEXPR_SIMILAR':
      return applyOperator(symbol, [bindExpr(lexpr, scope), bindExpr(rexpr, scope)], scope);
    case 'AEXPR_IN': {
      const found = bindIn(lexpr, unwrap(rexpr, 'List').items ?? [], scope);
      return symbol === '=' ? found : not(found);
    }
    case 'AEXPR_OP_ANY':
    case 'AEXPR_OP_ALL':
      return bindQuantified(symbol, kind === 'AEXPR_OP_ALL', lexpr, required(rexpr, 'an array'), scope);
    case 'AEXPR_NULLIF':
      return bindNullIf(lexpr, rexpr, scope);
    case 'AEXPR_BETWEEN':
    case 'AEXPR_BETWEEN_SYM':
    case 'AEXPR_NOT_BETWEEN':
    case 'AEXPR_NOT_BETWEEN_SYM':
      return bindBetween(kind, lexpr, unwrap(rexpr, 'List').items ?? [], scope);
  }
}

function applyPrefix(symbol: string, operand: Expr, scope: Scope): Expr {
  if (symbol !== '+') return callFunction(scope.binder.context, symbol, [operand]);
  if (isNumber(operand.type) || operand.type.kind === 'null') return settle(operand);
  throw new QuoinError('no_matching_overload', `There is no operator + ${typeName(operand.type)}.`);
}

/** JSONB takes its path as text, which a constant path's code is generated from. */
function bindPath(symbol: string, left: Node, right: Node | undefined, scope: Scope): Expr {
  const [document, path] = [bindExpr(left, scope), bindExpr(right, scope)];
  return callFunction(scope.binder.context, symbol, [document, castTo(path, TEXT_ARRAY)]);
}

/** Whether a document has any (`?|`) or all (`?&`) of the keys. Unlike ANY and ALL, these pass over a NULL key. */
function bindKeyTest(symbol: '?|' | '?&', left: Node, right: Node | undefined, scope: Scope): Expr {
  const document = bindRepeated(left, scope);
  const keys = castTo(bindExpr(right, scope), TEXT_ARRAY);
  const has = (key: Expr): Expr => applyOperator('?', [document(), key], scope);
  const found =
    symbol === '?|'
      ? anyItem(keys, (key) => coalesce(has(key), FALSE))
      : not(anyItem(keys, (key) => not(coalesce(has(key), TRUE))));
  return choose(isNull(settle(document())), UNKNOWN, found);
}

function bindComparison(op: Comparator, left: Node, right: Node | undefined, scope: Scope): Expr {
  const isSubquery = nodeAs(right, 'SubLink')?.subLinkType === 'EXPR_SUBLINK';
  if (!('RowExpr' in left) || !(isSubquery || nodeAs(right, 'RowExpr')))
    return compareValues(op, bindExpr(left, scope), bindExpr(right, scope));
  const row = bindRow(left, scope);
  if (isSubquery) return compareWithSubquery(op, row, unwrap(right, 'SubLink'), scope);
  return compareRows(op, row, bindRow(right, scope));
}

/** The parser wraps `pattern ESCAPE character` in a call. */
function bindPattern(node: Node | undefined, scope: Scope): Expr[] {
  const call = nodeAs(node, 'FuncCall');
  if (!call || builtInName(call.funcname) !== 'like_escape') return [bindExpr(node, scope)];
  const { funcname: _name, funcformat: _syntax, args, ...rest } = call;
  refuseRest(rest);
  return bindExprs(args, scope);
}

function bindIn(left: Node, items: readonly Node[], scope: Scope): Expr {
  if (![left, ...items].every((node) => 'RowExpr' in node))
    return isAmong(bindRepeated(left, scope), bindExprs(items, scope));
  const row = bindRow(left, scope);
  const tests = items.map((item) => compareRows('=', row, bindRow(item, scope)));
  return (scope.clause === 'WHERE' && asJoinWithList(tests, scope.binder.context)) || anyOf(tests);
}

function bindNullIf(left: Node, right: Node | undefined, scope: Scope): Expr {
  const operand = bindRepeated(left, scope);
  const other = bindExpr(right, scope);
  const equal = compareValues('=', operand(), other);
  const kept = adapt(operand(), other.type);
  const result =
    kept.type.kind === 'text'
      ? castTo(kept, nullIfTextType(kept, adapt(other, kept.type)))
      : isUnknown(other)
        ? kept
        : castTo(kept, nullIfType(kept.type, adapt(other, kept.type).type));
  return choose(equal, literal(null, result.type), result);
}

/** As in PostgreSQL, the first operand's type, unless `=` has to convert that operand. */
function nullIfType(first: SqlType, second: SqlType): SqlType {
  if (first.kind === 'null') return second;
  if (isExactOrNumeric(first) && isFloat(second)) return DOUBLE;
  return isInteger(first) && isExactOrNumeric(second) && !isInteger(second) ? decimal(wholeDigitsOf(first), 0) : first;
}

function nullIfTextType(first: Expr, second: Expr): TextType {
  const { form, length } = modifiersOf(first.type);
  const collation = commonCollation([first, second]);
  if (!comparesAsChar(first.type, second.type.kind === 'null' ? first.type : second.type))
    return { kind: 'text', ...collation };
  return { kind: 'text', form: 'char', length: form === 'char' ? length : undefined, ...collation };
}

function bindBetween(kind: string, left: Node, bounds: readonly Node[], scope: Scope): Expr {
  const [operand, low, high] = [left, ...bounds].map((node) => bindRow(node, scope));
  const orders = kind.endsWith('SYM')
    ? [
        [low, high],
        [high, low],
      ]
    : [[low, high]];
  if (kind.includes('NOT')) {
    return allOf(orders.map(([from, to]) => anyOf([compareRows('<', operand, from), compareRows('>', operand, to)])));
  }
  return anyOf(orders.map(([from, to]) => allOf([compareRows('>=', operand, from), compareRows('<=', operand, to)])));
}
