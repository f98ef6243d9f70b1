import type { A_Expr, Node } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import {
  DOUBLE,
  decimal,
  isExactOrNumeric,
  isFloat,
  isInteger,
  type SqlType,
  TEXT,
  type TextType,
  typeName,
  wholeDigitsOf,
} from '../../../core/types/sql-type.ts';
import { modifiersOf } from '../../../core/types/text-type.ts';
import { coalesce, UNKNOWN } from '../../logical/construct.ts';
import { allOf, anyOf, type Comparator, type Expr, FALSE, isNull, literal, not, TRUE } from '../../logical/expr.ts';
import { nodeAs, refuseRest, unwrap } from '../../parse/tree.ts';
import { builtInName } from '../../parse/type-name.ts';
import { adapt, castTo, isNumber, unify } from '../../typing/coercion.ts';
import { commonCollation } from '../../typing/collation.ts';
import { comparesAsChar, derivedFrom } from '../../typing/text.ts';
import { isUnknown, settle } from '../../typing/untyped.ts';
import { callFunction } from '../call.ts';
import type { Scope } from '../scope.ts';
import { bindArray, isArray, writtenItems } from './array.ts';
import { searchList } from './array-access.ts';
import { compareRows, compareValues, isAmong, isComparator } from './comparison.ts';
import { choose } from './conditional.ts';
import { asCondition, bindExpr, bindExprs, bindRepeated } from './expression.ts';
import { applyOperator, bindRow } from './operands.ts';
import { asJoinWithList } from './row-list.ts';
import { bindSubquery, compareWithSubquery } from './subquery.ts';
import { compareWholeRows } from './whole-row.ts';

// Binds operators, with IN, BETWEEN, LIKE, NULLIF, ANY and ALL, which the parser counts among them.

const PATH_FUNCTIONS: ReadonlyMap<string, string> = new Map([
  ['#>', 'jsonb_extract_path'],
  ['#>>', 'jsonb_extract_path_text'],
]);

export function bindOperator({ kind = 'AEXPR_OP', name, lexpr, rexpr, ...rest }: A_Expr, scope: Scope): Expr {
  refuseRest(rest);
  const symbol = builtInName(name);
  if (!lexpr) return applyPrefix(symbol, bindExpr(rexpr, scope), scope);
  switch (kind) {
    case 'AEXPR_OP':
      if (isComparator(symbol)) return bindComparison(symbol, lexpr, rexpr, scope);
      if (symbol === '?|' || symbol === '?&') return bindKeyTest(symbol, lexpr, rexpr, scope);
      if (PATH_FUNCTIONS.has(symbol) && isArray(rexpr)) return bindPath(symbol, lexpr, rexpr, scope);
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
      return bindQuantified(symbol, kind === 'AEXPR_OP_ALL', lexpr, rexpr, scope);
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

function bindPath(symbol: string, document: Node, path: Node | undefined, scope: Scope): Expr {
  const keys = writtenItems(bindArray(path, scope), 'a path') ?? [literal(null, TEXT)];
  const [name, args] = keys.length > 0 ? [PATH_FUNCTIONS.get(symbol) ?? symbol, keys] : [symbol, [literal('{}', TEXT)]];
  return callFunction(scope.binder.context, name, [bindExpr(document, scope), ...args]);
}

/** Whether a document has any (`?|`) or all (`?&`) of the keys. Unlike ANY and ALL, these pass over a NULL key. */
function bindKeyTest(symbol: '?|' | '?&', left: Node, right: Node | undefined, scope: Scope): Expr {
  const document = bindRepeated(left, scope);
  const keys = writtenItems(bindArray(right, scope), symbol);
  if (!keys) return UNKNOWN;
  const needsAll = symbol === '?&';
  const tests = keys.map((key) => coalesce(applyOperator('?', [document(), key], scope), needsAll ? TRUE : FALSE));
  return choose(isNull(settle(document())), UNKNOWN, (needsAll ? allOf : anyOf)(tests));
}

function bindComparison(op: Comparator, left: Node, right: Node | undefined, scope: Scope): Expr {
  const ofWholeRows = compareWholeRows(op, left, right, scope);
  if (ofWholeRows) return ofWholeRows;
  if (!('RowExpr' in left)) return compareValues(op, bindExpr(left, scope), bindExpr(right, scope));
  const row = bindRow(left, scope);
  const subquery = nodeAs(right, 'SubLink');
  if (subquery?.subLinkType === 'EXPR_SUBLINK') return compareWithSubquery(op, row, subquery, scope);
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
  if (!('RowExpr' in left)) return isAmong(bindRepeated(left, scope), bindExprs(items, scope));
  const row = bindRow(left, scope);
  const tests = items.map((item) => compareRows('=', row, bindRow(item, scope)));
  return (scope.clause === 'WHERE' && asJoinWithList(tests, scope.binder.context)) || anyOf(tests);
}

/** `operand op ANY (array)` and `operand op ALL (array)`. */
function bindQuantified(symbol: string, all: boolean, left: Node, right: Node | undefined, scope: Scope): Expr {
  const link = nodeAs(right, 'SubLink');
  if (link && isArray(right) && !('RowExpr' in left)) {
    // `= any (array(select …))` is `= any (select …)`, which becomes a join.
    const subLinkType = all ? 'ALL_SUBLINK' : 'ANY_SUBLINK';
    return bindSubquery({ ...link, subLinkType, testexpr: left, operName: [{ String: { sval: symbol } }] }, scope);
  }
  const operand = bindRepeated(left, scope);
  const array = bindArray(right, scope);
  if (array.list && symbol === (all ? '<>' : '=')) {
    const found = searchList('any', array, operand(), scope);
    return all ? not(found) : found;
  }
  const written = writtenItems(array, `${symbol} ${all ? 'ALL' : 'ANY'}`);
  if (!written) return UNKNOWN;
  const isModifiedText = modifiersOf(operand().type).form !== undefined;
  // Unlike those of IN, the items of ARRAY[…] have a type of their own, which decides whether trailing spaces count.
  const items = isModifiedText && right && 'A_ArrayExpr' in right ? unify(written, 'An array') : written;
  const searched = isModifiedText ? () => textBeside(operand(), items) : operand;
  if (symbol === '=' && !all) return isAmong(searched, items);
  if (symbol === '<>' && all) return not(isAmong(searched, items));
  const tests = items.map((item) => asCondition(applyOperator(symbol, [operand(), item], scope), all ? 'ALL' : 'ANY'));
  return all ? allOf(tests) : anyOf(tests);
}

/** A CHAR or VARCHAR as it is compared with the items of an array. */
function textBeside(operand: Expr, items: readonly Expr[]): Expr {
  const item = items.find((expr) => !isUnknown(expr)) ?? operand;
  const form = comparesAsChar(operand.type, item.type) ? 'char' : undefined;
  return form === modifiersOf(operand.type).form ? operand : castTo(operand, derivedFrom(operand, form));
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
