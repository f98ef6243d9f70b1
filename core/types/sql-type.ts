// The SQL types.

import { internalError } from '../errors.ts';

export type SimpleKind =
  | 'null'
  | 'boolean'
  | 'smallint'
  | 'integer'
  | 'bigint'
  | 'real'
  | 'double'
  | 'text'
  | 'bytea'
  | 'uuid'
  | 'json'
  | 'jsonb'
  | 'jsonpath'
  | 'date'
  | 'time'
  | 'timestamp'
  | 'timestamptz'
  | 'interval';

export interface DecimalType {
  readonly kind: 'decimal';
  readonly precision: number;
  readonly scale: number;
}

/** NUMERIC without a precision: each value has a scale of its own. */
export interface NumericType {
  readonly kind: 'numeric';
  /** Only on a result's column, where it decides the type in Arrow and Parquet. Absent if the scale has no bound. */
  readonly scales?: ScaleBounds;
}

export interface ScaleBounds {
  readonly minScale: number;
  readonly maxScale: number;
  /** Some stored value takes over 38 digits at `maxScale`. */
  readonly isTooWide?: boolean;
}

/** What a type such as `timestamp(3)` or `interval day to hour` keeps. */
export interface TimeResolution {
  /** Decimals of a second. */
  readonly digits: number;
  readonly lastField: 'year' | 'month' | 'day' | 'hour' | 'minute' | 'second';
  /** The fields are `minute to second`, so the text `5:30` has no hours. */
  readonly startsWithMinutes?: boolean;
}

export interface SimpleType {
  readonly kind: SimpleKind;
  /** Only on a table's column of a time type. In an expression its values have the plain type. */
  readonly resolution?: TimeResolution;
}

/** It has one dimension, so its items are no arrays. */
export interface ArrayType {
  readonly kind: 'array';
  readonly item: SqlType;
}

/** A row as a value. It lives only inside a query: no table, view or result has one. */
export interface RecordType {
  readonly kind: 'record';
  readonly fields: readonly { readonly name: string; readonly type: SqlType }[];
}

export type SqlType = SimpleType | DecimalType | NumericType | ArrayType | RecordType;
export type TypeKind = SqlType['kind'];

/** TEXT with the modifiers that only the binder acts on. `sameType` ignores them. */
export interface TextType {
  readonly kind: 'text';
  readonly form?: 'varchar' | 'char';
  /** The most characters that a value has. */
  readonly length?: number;
  readonly collation?: string;
  /** A COLLATE clause gave it the collation. */
  readonly isExplicit?: boolean;
}

export const MAX_DECIMAL_DIGITS = 38;

export const NULL: SqlType = { kind: 'null' };
export const BOOLEAN: SqlType = { kind: 'boolean' };
export const SMALLINT: SqlType = { kind: 'smallint' };
export const INTEGER: SqlType = { kind: 'integer' };
export const BIGINT: SqlType = { kind: 'bigint' };
export const NUMERIC: SqlType = { kind: 'numeric' };
export const REAL: SqlType = { kind: 'real' };
export const DOUBLE: SqlType = { kind: 'double' };
export const TEXT: SqlType = { kind: 'text' };
export const BYTEA: SqlType = { kind: 'bytea' };
export const UUID: SqlType = { kind: 'uuid' };
export const JSON_TYPE: SqlType = { kind: 'json' };
export const JSONB: SqlType = { kind: 'jsonb' };
export const JSONPATH: SqlType = { kind: 'jsonpath' };
export const DATE: SqlType = { kind: 'date' };
export const TIME: SqlType = { kind: 'time' };
export const TIMESTAMP: SqlType = { kind: 'timestamp' };
export const TIMESTAMPTZ: SqlType = { kind: 'timestamptz' };
export const INTERVAL: SqlType = { kind: 'interval' };

export const arrayOf = (item: SqlType): SqlType => ({ kind: 'array', item });

export const TEXT_ARRAY: SqlType = arrayOf(TEXT);

/** The type that an array's items have in an expression. Unlike a column, an array holds a CHAR with its padding. */
export function itemTypeOf(array: SqlType): SqlType {
  if (array.kind !== 'array') throw internalError(`${typeName(array)} has no items`);
  const { item } = array;
  if ('resolution' in item) return { kind: item.kind };
  const text = item as TextType;
  return text.form === 'char' ? ({ ...text, length: undefined } as TextType) : item;
}

/** DECIMAL(precision, scale), with the precision capped at what 128 bits hold. */
export function decimal(precision: number, scale: number): DecimalType {
  return { kind: 'decimal', precision: Math.min(precision, MAX_DECIMAL_DIGITS), scale };
}

const PLAIN_TYPES: ReadonlyMap<TypeKind, SqlType> = new Map(
  [BOOLEAN, SMALLINT, INTEGER, BIGINT, NUMERIC, REAL, DOUBLE, TEXT, UUID, JSONB, DATE, TIMESTAMP, TIMESTAMPTZ].map(
    (type) => [type.kind, type],
  ),
);

/** A common type as this thread makes it. In a copy from elsewhere, comparing `kind` would read its characters. */
export function uniformType(type: SqlType): SqlType {
  if (type.kind === 'decimal') return decimal(type.precision, type.scale);
  const plain = PLAIN_TYPES.get(type.kind);
  return plain && (plain === type || Object.keys(type).length === 1) ? plain : type;
}

/** A DECIMAL that is capped at 38 digits with no more decimals than this still has ample room before its point. */
const ROOMY_SCALE = 10;

/** The type of a computed number: a DECIMAL, unless its decimals would crowd out its whole digits. */
export function exactType(wholeDigits: number, scale: number): SqlType {
  const isCrowded = wholeDigits + scale > MAX_DECIMAL_DIGITS && scale > ROOMY_SCALE;
  return isCrowded ? NUMERIC : decimal(wholeDigits + scale, scale);
}

export function isInteger(type: SqlType): boolean {
  return type.kind === 'smallint' || type.kind === 'integer' || type.kind === 'bigint';
}

/** An integer or a DECIMAL: all its values have the scale `scaleOf` the type. */
export function isExactNumber(type: SqlType): boolean {
  return isInteger(type) || type.kind === 'decimal';
}

export function isExactOrNumeric(type: SqlType): boolean {
  return isExactNumber(type) || type.kind === 'numeric';
}

export function isFloat(type: SqlType): boolean {
  return type.kind === 'real' || type.kind === 'double';
}

export function isTimestamp(type: SqlType): boolean {
  return type.kind === 'timestamp' || type.kind === 'timestamptz';
}

/** An array or a row. */
export function isComposite(type: SqlType): boolean {
  return type.kind === 'array' || type.kind === 'record';
}

/** Whether the type is one that `test` holds for, or has one among its items or fields. */
export function holdsType(type: SqlType, test: (part: SqlType) => boolean): boolean {
  if (test(type)) return true;
  if (type.kind === 'record') return type.fields.some((field) => holdsType(field.type, test));
  return type.kind === 'array' && holdsType(type.item, test);
}

export const holdsRows = (type: SqlType): boolean => holdsType(type, ({ kind }) => kind === 'record');

/** Whether a value's bytes are the UTF-8 of its text. */
export function isHeldAsText({ kind }: SqlType): boolean {
  return kind === 'text' || kind === 'json' || kind === 'jsonpath' || kind === 'record';
}

export function isDocument(type: SqlType): boolean {
  return type.kind === 'json' || type.kind === 'jsonb';
}

/** Whether values are strings of bytes, compared byte by byte. */
export function isBytes(type: SqlType): boolean {
  if (type.kind === 'json' || type.kind === 'jsonpath' || isComposite(type)) return true;
  return type.kind === 'text' || type.kind === 'bytea' || type.kind === 'uuid' || type.kind === 'jsonb';
}

export function scaleOf(type: SqlType): number {
  return type.kind === 'decimal' ? type.scale : 0;
}

const INTEGER_DIGITS: Partial<Record<TypeKind, number>> = { smallint: 5, integer: 10, bigint: 19 };

/** The most digits that an exact number has before its point. */
export function wholeDigitsOf(type: SqlType): number {
  return type.kind === 'decimal' ? type.precision - type.scale : (INTEGER_DIGITS[type.kind] ?? 0);
}

export function sameType(a: SqlType, b: SqlType): boolean {
  if (a.kind === 'decimal' && b.kind === 'decimal') return a.precision === b.precision && a.scale === b.scale;
  if (a.kind === 'array' && b.kind === 'array') return sameType(a.item, b.item);
  if (a.kind === 'record' && b.kind === 'record') return typeName(a) === typeName(b);
  return a.kind === b.kind;
}

/** Whether equal values of the two types have equal representations, so that they compare without a cast. */
export function comparesDirectly(a: SqlType, b: SqlType): boolean {
  if (isExactNumber(a) && isExactNumber(b)) return scaleOf(a) === scaleOf(b);
  return sameType(a, b) || (isFloat(a) && isFloat(b));
}

function textTypeName({ form, length }: TextType): string {
  if (length === undefined) return form === 'char' ? 'BPCHAR' : (form ?? 'text').toUpperCase();
  return `${form?.toUpperCase()}(${length})`;
}

/** The name that users see: `INTEGER`, `DECIMAL(15,2)`. */
export function typeName(type: SqlType): string {
  if (type.kind === 'array') return `${typeName(type.item)}[]`;
  if (type.kind === 'record')
    return `ROW(${type.fields.map((field) => `${JSON.stringify(field.name)} ${typeName(field.type)}`).join(', ')})`;
  if (type.kind === 'text') return textTypeName(type as TextType);
  return type.kind === 'decimal' ? `DECIMAL(${type.precision},${type.scale})` : type.kind.toUpperCase();
}

/** PostgreSQL's names for the types, where they differ from Quoin's. */
const POSTGRES_NAMES: Partial<Record<TypeKind, string>> = {
  null: 'text',
  decimal: 'numeric',
  double: 'double precision',
  time: 'time without time zone',
  timestamp: 'timestamp without time zone',
  timestamptz: 'timestamp with time zone',
};

export function postgresTypeName(type: SqlType): string {
  if (type.kind === 'array') return `${postgresTypeName(type.item)}[]`;
  if ('form' in type && type.form) return type.form === 'char' ? 'character' : 'character varying';
  return POSTGRES_NAMES[type.kind] ?? type.kind;
}
