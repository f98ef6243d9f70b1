// Binds `operand op ANY (array)` and `operand op ALL (array)`.

import type { Node } from 'libpg-query';
import { QuoinError } from '../../../core/errors.ts';
import { cardinalityOf, unpackArray } from '../../../core/types/array.ts';
import { parseArray } from '../../../core/types/parse-array.ts';
import { itemTypeOf, typeName } from '../../../core/types/sql-type.ts';
import { modifiersOf } from '../../../core/types/text-type.ts';
import { UNKNOWN } from '../../logical/construct.ts';
import { allOf, anyOf, type Expr, isLiteral, literal, not } from '../../logical/expr.ts';
import { locationOf, nodeAs } from '../../parse/tree.ts';
import { anyItem } from '../../typing/arrays.ts';
import { castTo, unify } from '../../typing/coercion.ts';
import { comparesAsChar, derivedFrom } from '../../typing/text.ts';
import { isUnknown, settle, untyped } from '../../typing/untyped.ts';
import { at, type Scope } from '../scope.ts';
import { bindWrittenItems } from './array.ts';
import { isAmong } from './comparison.ts';
import { asCondition, bindExpr, bindRepeated, parameterNumberOf } from './expression.ts';
import { applyOperator } from './operands.ts';
import { bindSubquery } from './subquery.ts';

/** With more items than this, any operator but `=` is computed in a loop, and not written out for each. */
const MOST_WRITTEN_OUT = 16;

export function bindQuantified(symbol: string, all: boolean, left: Node, right: Node, scope: Scope): Expr {
  const link = nodeAs(right, 'SubLink');
  if (link?.subLinkType === 'ARRAY_SUBLINK' && !('RowExpr' in left)) {
    // `= any (array(select …))` is `= any (select …)`, which becomes a join.
    const subLinkType = all ? 'ALL_SUBLINK' : 'ANY_SUBLINK';
    return bindSubquery({ ...link, subLinkType, testexpr: left, operName: [{ String: { sval: symbol } }] }, scope);
  }
  const operand = bindRepeated(left, scope);
  const test = (item: Expr): Expr => asCondition(applyOperator(symbol, [operand(), item], scope), all ? 'ALL' : 'ANY');
  const isMembership = symbol === (all ? '<>' : '=');
  const array = bindItemsOrArray(right, scope, isMembership ? Number.POSITIVE_INFINITY : MOST_WRITTEN_OUT);
  if (!Array.isArray(array)) {
    if (isLiteral(array, null)) return UNKNOWN;
    return all ? not(anyItem(array, (item) => not(test(item)))) : anyItem(array, test);
  }
  const isModifiedText = modifiersOf(operand().type).form !== undefined;
  // Unlike those of IN, the items of ARRAY[…] have a type of their own, which decides whether trailing spaces count.
  const items = isModifiedText && 'A_ArrayExpr' in right ? unify(array, 'An array') : array;
  if (!isMembership) return (all ? allOf : anyOf)(items.map(test));
  const found = isAmong(isModifiedText ? () => textBeside(operand(), items) : operand, items);
  return all ? not(found) : found;
}

/**
 * The items, where the statement or its parameters list them, so that zone maps, key lookups and estimates see them as
 * they see those of IN. Items that are not yet typed each follow the operand.
 */
function bindItemsOrArray(node: Node, scope: Scope, mostUnpacked: number): Expr[] | Expr {
  const { inputs } = scope.binder;
  if ('A_ArrayExpr' in node) return bindWrittenItems(node.A_ArrayExpr, scope);
  const given = 'ParamRef' in node ? inputs.arrayParameter(parameterNumberOf(node.ParamRef, scope)) : undefined;
  if (given) return given.map((item) => untyped(item, undefined, inputs.readClock));
  const array = bindExpr(node, scope);
  if (isLiteral(array, null)) return array;
  if (isUnknown(array) && array.kind === 'literal') {
    const location = locationOf(node);
    return at(scope, location, () => parseArray(String(array.value))).map((text) =>
      untyped(text === null ? { kind: 'null' } : { kind: 'string', text }, location, inputs.readClock),
    );
  }
  if (array.type.kind === 'null') return literal(null, array.type);
  if (array.type.kind !== 'array')
    throw new QuoinError('array_expected', `An array is needed here, not ${typeName(array.type)}.`);
  if (array.kind !== 'literal' || cardinalityOf(array.value as Uint8Array) > mostUnpacked) return settle(array);
  const item = itemTypeOf(array.type);
  return unpackArray(array.value as Uint8Array, item).map((value) => literal(value, item));
}

/** A CHAR or VARCHAR as it is compared with the items of an array. */
function textBeside(operand: Expr, items: readonly Expr[]): Expr {
  const item = items.find((expr) => !isUnknown(expr)) ?? operand;
  const form = comparesAsChar(operand.type, item.type) ? 'char' : undefined;
  return form === modifiersOf(operand.type).form ? operand : castTo(operand, derivedFrom(operand, form));
}
