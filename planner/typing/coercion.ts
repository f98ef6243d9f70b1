import { QuoinError } from '../../core/errors.ts';
import { isCollated } from '../../core/types/collation.ts';
import { type ExactNumber, rescale } from '../../core/types/decimal.ts';
import { formatValue } from '../../core/types/format-value.ts';
import { infiniteMoment, infinitySignOf } from '../../core/types/infinity.ts';
import { digitsAt, exactOf, isNumericValue } from '../../core/types/numeric.ts';
import { parseValue } from '../../core/types/parse-value.ts';
import type { ArrayType, RecordType, TextType } from '../../core/types/sql-type.ts';
import {
  arrayOf,
  BYTEA,
  comparesDirectly,
  DOUBLE,
  decimal,
  holdsType,
  isDocument,
  isExactNumber,
  isExactOrNumeric,
  isFloat,
  isInteger,
  isTimestamp,
  MAX_DECIMAL_DIGITS,
  NULL,
  NUMERIC,
  type SqlType,
  sameType,
  scaleOf,
  TEXT,
  TEXT_ARRAY,
  type TypeKind,
  typeName,
  wholeDigitsOf,
} from '../../core/types/sql-type.ts';
import { holdsPadding, modifiersOf } from '../../core/types/text-type.ts';
import { fitsType, MICROS_PER_DAY, type Value } from '../../core/types/value.ts';
import { type Expr, isLiteral, type Literal, literal } from '../logical/expr.ts';
import { unsupported } from '../parse/tree.ts';
import { mapLiteral } from '../prepare/run-literals.ts';
import { itemOf, mapItems } from './arrays.ts';
import { commonTextType, inCollationOrder } from './collation.ts';
import { convertText, type Excess, exactCall, padded, unpadded, withoutLength } from './text.ts';
import { exactLiteral, isOversized, isUnknown, isUntyped, readAs, settle, type Untyped } from './untyped.ts';

// The conversions that SQL makes unasked, and the common type of several values.

/** Each kind converts implicitly to those after it in its family. */
const FAMILIES: readonly (readonly TypeKind[])[] = [
  ['smallint', 'integer', 'bigint', 'decimal', 'numeric', 'real', 'double'],
  ['date', 'timestamp', 'timestamptz'],
  ['time', 'interval'],
];

const WIDER_KINDS: ReadonlyMap<TypeKind, readonly TypeKind[]> = new Map(
  FAMILIES.flatMap((family) => family.map((kind, index) => [kind, family.slice(index + 1)] as const)),
);

export function isNumber(type: SqlType): boolean {
  return isExactOrNumeric(type) || isFloat(type);
}

export function castsImplicitly(from: TypeKind, to: TypeKind): boolean {
  return from === to || from === 'null' || (WIDER_KINDS.get(from)?.includes(to) ?? false);
}

/** Whether INSERT and UPDATE convert without being asked, which they also do within a family and to TEXT. */
export function castsOnAssignment(from: SqlType, to: SqlType): boolean {
  if (from.kind === 'array' && to.kind === 'array') return castsOnAssignment(from.item, to.item);
  if (to.kind === 'text' || castsImplicitly(from.kind, to.kind) || castsImplicitly(to.kind, from.kind)) return true;
  return (to.kind === 'time' && isTimestamp(from)) || (isDocument(from) && isDocument(to));
}

function widerType(a: SqlType, b: SqlType): SqlType | undefined {
  if (a.kind === 'record' && b.kind === 'record') return widerRowType(a, b);
  if (a.kind === 'array' && b.kind === 'array') {
    const item = widerType(a.item, b.item);
    return item && arrayOf(item);
  }
  if (sameType(a, b)) return a;
  if (isExactNumber(a) && isExactNumber(b) && !(isInteger(a) && isInteger(b))) {
    // Each value keeps its own scale.
    return scaleOf(a) === scaleOf(b)
      ? decimal(Math.max(wholeDigitsOf(a), wholeDigitsOf(b)) + scaleOf(a), scaleOf(a))
      : NUMERIC;
  }
  if (castsImplicitly(a.kind, b.kind)) return b;
  return castsImplicitly(b.kind, a.kind) ? a : undefined;
}

/** A row is held as text, so its fields widen only where their text stays the same. */
function widerRowType(a: RecordType, b: RecordType): SqlType | undefined {
  if (a.fields.length !== b.fields.length) return undefined;
  const fields = a.fields.flatMap(({ name, type }, place) => {
    const other = b.fields[place];
    const types = [type, other.type];
    const keepsText =
      sameType(type, other.type) ||
      types.every(({ kind }) => kind === 'record') ||
      types.every(isExactOrNumeric) ||
      types.some(({ kind }) => kind === 'null');
    const wider = name === other.name && keepsText && widerType(type, other.type);
    if (!wider) return [];
    return { name, type: wider.kind === 'text' && typeName(type) !== typeName(other.type) ? TEXT : wider };
  });
  return fields.length === a.fields.length ? { kind: 'record', fields } : undefined;
}

/** The type that all the given ones convert to implicitly. Throws TYPE, naming the construct, if there is none. */
export function commonType(types: readonly SqlType[], construct = 'An expression'): SqlType {
  let common = NULL;
  for (const type of types) {
    const wider = widerType(common, type);
    if (!wider) {
      throw new QuoinError('TYPE', `${construct} cannot mix ${typeName(common)} and ${typeName(type)}. Add a cast.`);
    }
    common = wider;
  }
  return common;
}

/** Like `commonType`, but quoted literals and parameters follow the other expressions. */
export function commonTypeOf(exprs: readonly Expr[], construct: string): SqlType {
  const typed = exprs.filter((expr) => !isUntyped(expr)).map(({ type }) => type);
  let place = commonType(typed, construct);
  if (place.kind === 'text') return commonTextType(exprs);
  if (place.kind === 'array') return arrayOf(commonItemType(exprs, [], construct));
  if (typed.length === exprs.length) return place;
  if (place.kind === 'null') {
    const known = exprs.filter((expr) => !isUnknown(expr)).map(({ type }) => type);
    place = known.length > 0 ? commonType(known, construct) : TEXT;
  }
  if (!isExactNumber(place)) return place;
  return commonType([place, ...exprs.filter(isUntyped).map((expr) => adapt(expr, place).type)], construct);
}

/** The type in which the items of some arrays meet each other and some single values. */
export function commonItemType(arrays: readonly Expr[], values: readonly Expr[], construct: string): SqlType {
  const hasOwnItems = (array: Expr): boolean =>
    array.type.kind === 'array' && (!isUntyped(array) || isNumber(array.type.item));
  const known = [...arrays.filter(hasOwnItems).map(itemOf), ...values];
  const hinted = arrays.filter(({ type }) => type.kind === 'array').map(itemOf);
  const type = commonTypeOf(known.every(isUnknown) ? [...known, ...hinted] : known, construct);
  if (type.kind === 'null') return TEXT;
  if (type.kind === 'text') return { ...modifiersOf(type), length: undefined } as TextType;
  // Items that are still to be read keep all their own digits.
  return type.kind === 'decimal' && arrays.some((array) => isUntyped(array) && !hasOwnItems(array)) ? NUMERIC : type;
}

/** Casts the expressions to their common type. */
export function unify(exprs: readonly Expr[], construct: string): Expr[] {
  const type = commonTypeOf(exprs, construct);
  return exprs.map((expr) => castTo(expr, type));
}

/** Types a quoted literal or a parameter after a neighbour. Beside an exact number it keeps all its own digits. */
export function adapt(expr: Expr, neighbour: SqlType): Expr {
  if (!isUntyped(expr)) return expr;
  if (neighbour.kind === 'text') return castTo(expr, withoutLength(neighbour));
  if (neighbour.kind === 'array') return castTo(expr, commonTypeOf([literal(null, neighbour), expr], 'A comparison'));
  if (neighbour.kind === 'null' || (isExactOrNumeric(neighbour) && isNumber(expr.type))) return settle(expr);
  return neighbour.kind === 'decimal' ? readWithOwnDigits(expr) : readAs(expr, neighbour);
}

/** Converts without asking whether the cast is allowed. A literal is converted at once where that is simple. */
export function castTo(expr: Expr, type: SqlType, excess: Excess = 'cut'): Expr {
  if (type.kind === 'array') return castToArray(expr, type, excess);
  if (type.kind === 'text') return convertText(castToKind(expr, TEXT), modifiersOf(type), excess);
  return castToKind(type.kind === 'bytea' ? padded(expr) : expr, type);
}

function castToArray(expr: Expr, type: ArrayType, excess: Excess): Expr {
  if (expr.type.kind === 'null' || isLiteral(expr, null)) return literal(null, type);
  const isRead = isUntyped(expr) || expr.type.kind !== 'array';
  const array = isRead ? castToKind(expr, type.item.kind === 'text' ? TEXT_ARRAY : type) : expr;
  return mapItems(array, (item) => padded(castTo(item, type.item, excess)), type);
}

function castToKind(expr: Expr, type: SqlType): Expr {
  if (isUntyped(expr)) return sameType(expr.type, type) ? settle(expr) : readAs(expr, type);
  if (sameType(expr.type, type)) return expr;
  const converted = convertLiteral(expr, 'cast', type, (plain) =>
    plain.value === null ? null : (convertExactly(plain, type) ?? convertExactNumber(plain, type)),
  );
  if (converted) return converted;
  return expr.type.kind === 'null' ? literal(null, type) : { kind: 'cast', type, args: [expr] };
}

/** Undefined unless the expression is a literal for which `convert` gives a value. */
function convertLiteral(
  expr: Expr,
  step: string,
  type: SqlType,
  convert: (plain: Literal, type: SqlType) => Value | undefined,
): Literal | undefined {
  if (expr.kind !== 'literal') return undefined;
  return mapLiteral(expr, step, type, (plain) => {
    const value = convert(plain, type);
    return value === undefined ? undefined : literal(value, type);
  });
}

export function requireComparable(type: SqlType): void {
  if (holdsType(type, ({ kind }) => kind === 'jsonpath')) {
    throw new QuoinError(
      'no_matching_overload',
      'JSON paths cannot be compared, grouped or sorted. Cast them to TEXT.',
    );
  }
  if (!holdsType(type, ({ kind }) => kind === 'json')) return;
  throw new QuoinError(
    'no_matching_overload',
    'JSON values cannot be compared, grouped or sorted. Cast them to JSONB.',
  );
}

/** Kernels compare these by their meaning, but an array of them by its bytes. */
const SPELLED_IN_MANY_WAYS: ReadonlySet<TypeKind> = new Set(['real', 'double', 'numeric', 'interval']);

/** JSONB holds its numbers as text, in which 10 would come before 2, and 1.0 would differ from 1. A CHAR may hold its padding. */
export function comparesAsHeld(expr: Expr): boolean {
  const { type } = expr;
  if (type.kind === 'record') return type.fields.every((field) => comparesAsHeld(literal(null, arrayOf(field.type))));
  if (type.kind === 'array') return !SPELLED_IN_MANY_WAYS.has(type.item.kind) && comparesAsHeld(itemOf(expr));
  requireComparable(type);
  return type.kind !== 'jsonb' && !holdsPadding(type);
}

/** What to compare or sort in a value's place. */
export function inSqlOrder(expr: Expr): Expr {
  if (expr.type.kind === 'text') return inCollationOrder(unpadded(expr));
  if (expr.type.kind === 'record') {
    if (holdsType(expr.type, isCollated))
      throw unsupported('Ordering rows by the locale of their texts', 'Order by their fields.');
    return rowKey(expr);
  }
  if (expr.type.kind === 'array') return exactCall('order_key', [mapItems(expr, asOrderedItem)], BYTEA);
  return comparesAsHeld(expr) ? expr : { kind: 'cast', type: BYTEA, args: [expr] };
}

/** Bytes that are equal for equal rows, and in their order. */
export function rowKey(row: Expr): Expr {
  requireComparable(row.type);
  return exactCall('order_key', [row], BYTEA);
}

function asOrderedItem(item: Expr): Expr {
  const ordered = item.type.kind === 'numeric' ? exactCall('order_key', [item], BYTEA) : inSqlOrder(item);
  if (isCollated(ordered.type)) throw unsupported('Ordering arrays by the locale of their texts', 'Use COLLATE "C".');
  return ordered;
}

/** For `min`, `greatest` and their like: bytes in the array's order, from which `unrankArray` gets it back. */
export const rankArray = (array: Expr, by = array): Expr => exactCall('ranked', [inSqlOrder(by), array], BYTEA);
export const unrankArray = (ranked: Expr, type: SqlType): Expr => exactCall('unranked', [ranked], type);

function readWithOwnDigits(expr: Untyped): Expr {
  if (expr.run) return mapLiteral(expr, 'digits', undefined, readWithOwnDigits);
  const number = readAs(expr, NUMERIC);
  return number.kind === 'literal' && isNumericValue(number.value) ? exactLiteral(number.value) : number;
}

/** An integer or a quoted number as a DECIMAL of just its own digits. */
export function castToDecimal(expr: Expr): Expr {
  if (expr.type.kind === 'decimal') return settle(expr);
  if (expr.kind === 'literal' && expr.run) return mapLiteral(expr, 'decimal', undefined, castToDecimal);
  if (expr.kind === 'literal' && typeof expr.value === 'bigint')
    return exactLiteral({ unscaled: expr.value, scale: 0 });
  if (!isUntyped(expr)) return castTo(expr, decimal(Math.max(wholeDigitsOf(expr.type), 1), 0));
  const number = readWithOwnDigits(expr);
  if (number.type.kind === 'decimal') return number;
  throw new QuoinError(
    'numeric_value_out_of_range',
    `A quoted number has over ${MAX_DECIMAL_DIGITS} decimals. Cast it to NUMERIC.`,
  );
}

/** The literal's value in another type. Undefined if that would round or fail, or takes the engine to tell. */
export function convertExactly({ value, type: from }: Literal, to: SqlType): Value | undefined {
  if (value === null || sameType(from, to)) return value;
  if (typeof value === 'number') return to.kind === 'double' ? value : undefined;
  if (isExactOrNumeric(from)) {
    const number = exactOf(value, from);
    if (isFloat(to)) return parseValue(formatValue(value, from), to);
    return to.kind === 'numeric' ? number : isExactNumber(to) ? rescaleExactly(number, to) : undefined;
  }
  if (typeof value !== 'bigint') return;
  if (from.kind === 'time') return to.kind === 'interval' ? { months: 0, days: 0, micros: value } : undefined;
  if (!isTimestamp(to)) return;
  const infinity = infinitySignOf(value, from);
  if (infinity) return infiniteMoment(infinity, to);
  return from.kind === 'date' ? value * MICROS_PER_DAY : value;
}

function rescaleExactly({ unscaled: value, scale }: ExactNumber, to: SqlType): bigint | undefined {
  const scaled = rescale(value, scale, scaleOf(to));
  return rescale(scaled, scaleOf(to), scale) === value && fitsType(scaled, to) ? scaled : undefined;
}

/** The casts that lose something but that a long INSERT makes for every row, where a kernel would be too slow. */
function convertExactNumber({ value, type: from }: Literal, to: SqlType): Value | undefined {
  if (!isExactOrNumeric(from)) return;
  if (to.kind === 'text') return formatValue(value, from);
  const rounded = isExactNumber(to) ? digitsAt(exactOf(value, from), scaleOf(to)) : undefined;
  return rounded !== undefined && fitsType(rounded, to) ? rounded : undefined;
}

/** The type in which values of the two types are compared. As in PostgreSQL, REAL meets other numbers as DOUBLE. */
export function comparisonType(a: SqlType, b: SqlType): SqlType {
  if (isExactNumber(a) && isExactNumber(b) && scaleOf(a) !== scaleOf(b)) {
    const scale = Math.max(scaleOf(a), scaleOf(b));
    const digits = Math.max(wholeDigitsOf(a), wholeDigitsOf(b)) + scale;
    return digits <= MAX_DECIMAL_DIGITS ? decimal(digits, scale) : NUMERIC;
  }
  const type = widerType(a, b);
  if (!type)
    throw new QuoinError('no_matching_overload', `Cannot compare ${typeName(a)} with ${typeName(b)}. Add a cast.`);
  return type.kind === 'real' && (isExactOrNumeric(a) || isExactOrNumeric(b)) ? DOUBLE : type;
}

/** An oversized number's stand-in compares with every exact number as the number itself would. */
const beyondAll = ({ value }: Untyped): Literal => literal(value, NUMERIC);

/** Makes two operands satisfy `comparesDirectly`, converting a literal rather than a column where it can. */
export function makeComparable(first: Expr, second: Expr): [Expr, Expr] {
  if (isOversized(first) && isExactOrNumeric(second.type) && !isOversized(second))
    return makeComparable(beyondAll(first), second);
  if (isOversized(second) && isExactOrNumeric(first.type)) return makeComparable(settle(first), beyondAll(second));
  const firstFollows = isUntyped(first) && (!isUntyped(second) || isUnknown(first));
  const left = firstFollows ? adapt(first, second.type) : settle(first);
  const right = adapt(second, left.type);
  if (comparesDirectly(left.type, right.type)) return [left, right];
  const type = comparisonType(left.type, right.type);
  if (isExactOrNumeric(left.type) && isExactOrNumeric(right.type)) {
    const asLeft = convertLiteral(right, 'exactly', left.type, convertExactly);
    if (asLeft) return [left, asLeft];
    const asRight = convertLiteral(left, 'exactly', right.type, convertExactly);
    if (asRight) return [asRight, right];
  }
  const convert = (expr: Expr): Expr => (comparesDirectly(expr.type, type) ? expr : castTo(expr, type));
  return [convert(left), convert(right)];
}
