import type { Node, TypeName } from 'libpg-query';
import { QuoinError } from '../../core/errors.ts';
import { suggestName } from '../../core/names.ts';
import { severalDimensions } from '../../core/types/parse-array.ts';
import {
  arrayOf,
  decimal,
  MAX_DECIMAL_DIGITS,
  NUMERIC,
  type SimpleKind,
  type SqlType,
  type TextType,
} from '../../core/types/sql-type.ts';
import { LONGEST_DECLARED_LENGTH } from '../../core/types/text-type.ts';
import { MICROSECOND_DIGITS } from '../../core/types/time-resolution.ts';
import { blame } from './excerpt.ts';
import { refuseRest, refuseUnless, stringsOf, unsupported, unwrap } from './tree.ts';

/** The grammar has already turned SQL's own spellings, such as INTEGER and DOUBLE PRECISION, into these. */
const KINDS: ReadonlyMap<string, SimpleKind> = new Map([
  ['bool', 'boolean'],
  ['int2', 'smallint'],
  ['int4', 'integer'],
  ['int8', 'bigint'],
  ['float4', 'real'],
  ['float8', 'double'],
  ['double', 'double'],
  ['text', 'text'],
  ['varchar', 'text'],
  ['bpchar', 'text'],
  ['bytea', 'bytea'],
  ['uuid', 'uuid'],
  ['json', 'json'],
  ['jsonb', 'jsonb'],
  ['jsonpath', 'jsonpath'],
  ['date', 'date'],
  ['time', 'time'],
  ['timestamp', 'timestamp'],
  ['timestamptz', 'timestamptz'],
  ['interval', 'interval'],
]);

const OTHER_POSTGRES_TYPES =
  /^(timetz|(small|big)?serial[248]?|money|bit|varbit|xml|inet|cidr|macaddr8?|point|line|lseg|box|path|polygon|circle|tsvector|tsquery|\w+range|oid|reg\w+|char|record)$/;

const SPELLINGS = ['boolean', 'smallint', 'integer', 'bigint', 'real', 'decimal', 'numeric', ...KINDS.keys()];

/** PostgreSQL's NAME is taken for a VARCHAR of this length. */
const LONGEST_NAME = 63;

/** A type as written: its name, and the numbers in its parentheses. */
export interface WrittenType {
  readonly name: string;
  readonly modifiers: readonly number[];
  readonly location?: number;
  readonly isArray?: boolean;
}

export function readTypeName({ names, typmods = [], typemod, arrayBounds, ...rest }: TypeName = {}): WrittenType {
  refuseRest(rest);
  refuseUnless(typemod, -1, 'This type modifier');
  if (arrayBounds && arrayBounds.length > 1) throw blame(severalDimensions(), rest.location);
  // As in PostgreSQL, a size in the brackets means nothing, and `_int4` is `int4[]`.
  const spelled = builtInName(names);
  const name = spelled.replace(/^_/, '');
  const isArray = arrayBounds !== undefined || name !== spelled;
  return { name, modifiers: typmods.map(readModifier), location: rest.location, isArray };
}

/** The name of a type, function, operator or collation, all of which live in `pg_catalog`. */
export function builtInName(parts: readonly Node[] | undefined): string {
  const names = stringsOf(parts);
  return names.length === 2 && names[0] === 'pg_catalog' ? names[1] : names.join('.');
}

function readModifier(node: Node): number {
  const { ival, ...rest } = unwrap(node, 'A_Const');
  if (!ival) throw new QuoinError('SYNTAX', 'A type modifier must be an integer.');
  refuseRest(rest);
  return ival.ival ?? 0;
}

export function isTypeName(name: string): boolean {
  return KINDS.has(name) || name === 'numeric';
}

export function resolveType(written: WrittenType): SqlType {
  try {
    return written.isArray ? arrayOf(typeOf(written)) : typeOf(written);
  } catch (error) {
    throw blame(error, written.location);
  }
}

function typeOf({ name, modifiers }: WrittenType): SqlType {
  if (name === 'numeric') return decimalType(modifiers);
  if (name === 'name' && modifiers.length === 0) return textType('varchar', [LONGEST_NAME]);
  const kind = KINDS.get(name);
  if (!kind) {
    if (OTHER_POSTGRES_TYPES.test(name)) throw unsupported(`The type ${name.toUpperCase()}`);
    throw new QuoinError('NAME', `There is no type "${name}".${suggestName(name, SPELLINGS)}`);
  }
  if (name === 'varchar' || name === 'bpchar') return textType(name === 'bpchar' ? 'char' : name, modifiers);
  if (modifiers.length === 0) return { kind };
  if (kind === 'interval') return intervalType(modifiers);
  if (kind !== 'time' && kind !== 'timestamp' && kind !== 'timestamptz')
    throw new QuoinError('SYNTAX', `The type ${kind.toUpperCase()} takes no modifier.`);
  const digits = secondDigits(modifiers[0]);
  return digits < MICROSECOND_DIGITS ? { kind, resolution: { digits, lastField: 'second' } } : { kind };
}

function secondDigits(written = MICROSECOND_DIGITS): number {
  if (written < 0) throw new QuoinError('invalid_type_modifier', 'The precision of a time must not be negative.');
  return Math.min(written, MICROSECOND_DIGITS);
}

/** The parser's bit for each field of `INTERVAL DAY TO HOUR`, finest first. */
const FIELD_BITS = { second: 1 << 12, minute: 1 << 11, hour: 1 << 10, day: 1 << 3, month: 1 << 1, year: 1 << 2 };
const FIELDS = Object.keys(FIELD_BITS) as (keyof typeof FIELD_BITS)[];

function intervalType([fields, digits]: readonly number[]): SqlType {
  const lastField = FIELDS.find((field) => fields & FIELD_BITS[field]) ?? 'second';
  const startsWithMinutes = fields === (FIELD_BITS.minute | FIELD_BITS.second);
  return { kind: 'interval', resolution: { digits: secondDigits(digits), lastField, startsWithMinutes } };
}

function textType(form: 'varchar' | 'char', [length, extra]: readonly number[]): TextType {
  if (extra !== undefined || length < 1 || length > LONGEST_DECLARED_LENGTH) {
    const message = `${form.toUpperCase()} takes one length, from 1 to ${LONGEST_DECLARED_LENGTH}.`;
    throw new QuoinError('invalid_type_modifier', message);
  }
  return { kind: 'text', form, length };
}

function decimalType(modifiers: readonly number[]): SqlType {
  if (modifiers.length === 0) return NUMERIC;
  const [precision, scale = 0] = modifiers;
  if (modifiers.length > 2 || precision < 1) {
    throw new QuoinError('invalid_type_modifier', 'DECIMAL takes a precision of at least 1, and a scale.');
  }
  if (precision > MAX_DECIMAL_DIGITS || scale < 0 || scale > precision) {
    const advice = `The precision goes up to ${MAX_DECIMAL_DIGITS}, and the scale from 0 to the precision.`;
    throw unsupported(`DECIMAL(${precision},${scale})`, advice);
  }
  return decimal(precision, scale);
}
