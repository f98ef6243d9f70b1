import type { Node } from 'libpg-query';
import { QuoinError, required } from '../../../core/errors.ts';
import { BOOLEAN, isExactOrNumeric, isFloat, isInteger, scaleOf, TEXT } from '../../../core/types/sql-type.ts';
import { modifiersOf } from '../../../core/types/text-type.ts';
import { type Value, valueKey } from '../../../core/types/value.ts';
import { UNKNOWN } from '../../logical/construct.ts';
import type { ListValues } from '../../logical/expr.ts';
import {
  allOf,
  anyOf,
  type Comparator,
  compare,
  type Expr,
  isNull,
  type Literal,
  literal,
  NEGATED,
} from '../../logical/expr.ts';
import { nodeAs, refuseRest } from '../../parse/tree.ts';
import { MAX_SLOTTED_LIST } from '../../prepare/placeholders.ts';
import { mapLiteral, runList } from '../../prepare/run-literals.ts';
import {
  adapt,
  castTo,
  commonTypeOf,
  comparesAsHeld,
  comparisonType,
  convertExactly,
  inSqlOrder,
  isNumber,
  makeComparable,
} from '../../typing/coercion.ts';
import { commonCollation, inCollationOrder } from '../../typing/collation.ts';
import { comparedTexts } from '../../typing/text.ts';
import { isUntyped, readAs } from '../../typing/untyped.ts';
import { compareRowValues } from '../rows/row-comparison.ts';

// Builds comparisons of values and of rows.

/** Gives the expression for one use of an operand. */
export type RepeatedOperand = () => Expr;

export function isComparator(name: string): name is Comparator {
  return Object.hasOwn(NEGATED, name);
}

export function compareValues(op: Comparator, left: Expr, right: Expr): Expr {
  if (left.type.kind === 'record' && right.type.kind === 'record')
    return compareRowValues(op, left, right, (a, b) => compareValues('is not distinct from', a, b));
  if (op === '=' || op === '<>') {
    refuseFraction(left, right);
    refuseFraction(right, left);
  }
  const [a, b] = makeComparable(left, right);
  if (a.type.kind === 'array' && !isOrdering(op) && comparesAsHeld(a) && comparesAsHeld(b)) return compare(op, a, b);
  return a.type.kind === 'text' ? compareTexts(op, a, b) : compare(op, inSqlOrder(a), inSqlOrder(b));
}

const isOrdering = (op: Comparator): boolean => op === '<' || op === '<=' || op === '>' || op === '>=';

/** No collation has a say in equality. */
function compareTexts(op: Comparator, left: Expr, right: Expr): Expr {
  const collation = commonCollation([left, right]);
  const [a, b] = comparedTexts(left, right);
  return isOrdering(op)
    ? compare(op, inCollationOrder(a, collation), inCollationOrder(b, collation))
    : compare(op, a, b);
}

/** Only an integer can equal an integer, so a parameter with a fraction there is the caller's mistake. */
function refuseFraction(operand: Expr, other: Expr): void {
  if (isUntyped(operand) && scaleOf(operand.type) > 0 && isInteger(other.type) && other.kind !== 'literal') {
    readAs(operand, other.type);
  }
}

/** The items of a row constructor. Anything else is a row of one. */
export function rowItems(node: Node | undefined): readonly Node[] {
  const row = nodeAs(node, 'RowExpr');
  if (!row) return [required(node, 'an operand')];
  const { args = [], row_format: _withKeyword, ...rest } = row;
  refuseRest(rest);
  return args;
}

/** Rows are equal item by item, and ordered by the first items that differ. */
export function compareRows(op: Comparator, left: readonly RepeatedOperand[], right: readonly RepeatedOperand[]): Expr {
  if (left.length !== right.length || left.length === 0) {
    throw new QuoinError(
      'unequal_row_lengths',
      `Cannot compare a row of ${left.length} with a row of ${right.length}.`,
    );
  }
  const pair = (comparator: Comparator, index: number): Expr =>
    compareValues(comparator, left[index](), right[index]());
  if (op === '=' || op === 'is not distinct from') return allOf(left.map((_, index) => pair(op, index)));
  if (op === '<>' || op === 'is distinct from') return anyOf(left.map((_, index) => pair(op, index)));
  const strictly = op === '<' || op === '<=' ? '<' : '>';
  let ordered = pair(op, left.length - 1);
  for (let index = left.length - 2; index >= 0; index--) {
    ordered = anyOf([pair(strictly, index), allOf([pair('=', index), ordered])]);
  }
  return ordered;
}

/** `operand IN (items)`: one lookup for all the literals, or else an equality for each item. */
export function isAmong(operand: RepeatedOperand, items: readonly Expr[]): Expr {
  const equals = (item: Expr): Expr => compareValues('=', operand(), item);
  const literals = items.filter((item) => item.kind === 'literal');
  if (literals.length < 2) return anyOf(items.map(equals));
  const value = operand();
  const isModified = value.type.kind === 'text' && [value, ...literals].some(({ type }) => modifiersOf(type).form);
  const isListed = (expr: Expr): boolean => comparesAsHeld(expr) && expr.type.kind !== 'array';
  if (!isModified && ![value, ...literals].every(isListed)) return anyOf(items.map(equals));
  const found = isModified ? isAmongTexts(value, literals) : isAmongLiterals(value, literals);
  return anyOf([found, ...items.filter((item) => item.kind !== 'literal').map(equals)]);
}

/** The items take the common type, which ignores trailing spaces if it is a CHAR. */
function isAmongTexts(operand: Expr, items: readonly Literal[]): Expr {
  const type = commonTypeOf([operand, ...items], 'IN');
  const plain = (expr: Expr): Expr => castTo(expr, TEXT);
  const texts = items.map((item) => plain(castTo(item, type)) as Literal);
  return isAmongLiterals(plain(isUntyped(operand) ? castTo(operand, type) : operand), texts);
}

function isAmongLiterals(written: Expr, items: readonly Literal[]): Expr {
  const operand = listOperand(written, items);
  const varying = varyingList(operand, items);
  if (varying) return { kind: 'inList', type: BOOLEAN, args: [operand], values: varying };
  const values = new Map<string, Value>();
  let hasNull = false;
  for (const item of items) {
    refuseFraction(item, operand);
    // A number that the operand's type cannot hold equals none of its values.
    const value = convertExactly(adapt(item, operand.type) as Literal, operand.type) ?? undefined;
    if (value !== undefined) values.set(valueKey(value), value);
    hasNull ||= item.value === null;
  }
  const found: Expr =
    values.size > 0
      ? { kind: 'inList', type: BOOLEAN, args: [operand], values: [...values.values()] }
      : allOf([isNull(operand), UNKNOWN]);
  return hasNull ? anyOf([found, UNKNOWN]) : found;
}

/** A short list with run literals serves other runs too, as long as each item is a value of the operand's type. */
function varyingList(operand: Expr, items: readonly Literal[]): ListValues | undefined {
  const { type } = operand;
  // True and false never become placeholders.
  if (items.length > MAX_SLOTTED_LIST || type.kind === 'boolean' || !items.some(({ run }) => run)) return undefined;
  const converted = items.flatMap((item) => {
    const listed = mapLiteral(item, 'list', type, (plain) => {
      refuseFraction(plain, operand);
      const value = convertExactly(adapt(plain, type) as Literal, type) ?? undefined;
      return value === undefined ? undefined : literal(value, type);
    });
    return listed ?? [];
  });
  return converted.length === items.length ? runList(converted) : undefined;
}

/** The operand in the type in which it meets the items. An exact number stays as it is among exact numbers. */
function listOperand(operand: Expr, items: readonly Literal[]): Expr {
  const type = commonTypeOf([operand, ...items], 'IN');
  if (isUntyped(operand) || operand.type.kind === 'null') return castTo(operand, type);
  if (isExactOrNumeric(type)) return operand;
  return castTo(operand, isNumber(type) && !isFloat(operand.type) ? comparisonType(operand.type, type) : type);
}
