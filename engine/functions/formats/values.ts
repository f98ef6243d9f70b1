import { QuoinError } from '../../../core/errors.ts';
import { checkRoomForText } from '../../../core/js-heap.ts';
import { unpackArray } from '../../../core/types/array.ts';
import type { ExactNumber } from '../../../core/types/decimal.ts';
import { magnitudeOf } from '../../../core/types/decimal.ts';
import { formatValue } from '../../../core/types/format-value.ts';
import { digitsAt } from '../../../core/types/numeric.ts';
import { parseValue } from '../../../core/types/parse-value.ts';
import { BIGINT, INTEGER, itemTypeOf, NUMERIC, type SqlType, TEXT } from '../../../core/types/sql-type.ts';
import type { Value } from '../../../core/types/value.ts';
import { hosted, hostedWithTypes, NEVER_FAILS, scalar } from '../define.ts';
import type { ScalarFunction } from '../definition.ts';
import { outputText } from '../text/build.ts';
import { repeat } from '../text/reshape.ts';

// Writes a value as a SQL literal or name, into the template of `format`, as a size, or in another base.

function quoteLiteral(text: string): string {
  return `${text.includes('\\') ? 'E' : ''}'${text.replace(/['\\]/g, '$&$&')}'`;
}

const quoteValue = hostedWithTypes(([value], [type]) =>
  value === null ? 'NULL' : quoteLiteral(formatValue(value, type)),
);

/** The keywords that cannot stand everywhere as a name. */
const RESERVED: ReadonlySet<string> = new Set(
  `all analyse analyze and any array as asc asymmetric authorization between bigint binary bit boolean both case cast
  char character check coalesce collate collation column concurrently constraint create cross current_catalog
  current_date current_role current_schema current_time current_timestamp current_user dec decimal default
  deferrable desc distinct do else end except exists extract false fetch float for foreign freeze from full grant
  greatest group grouping having ilike in initially inner inout int integer intersect interval into is isnull join
  json json_array json_arrayagg json_exists json_object json_objectagg json_query json_scalar json_serialize
  json_table json_value lateral leading least left like limit localtime localtimestamp merge_action national natural
  nchar none normalize not notnull null nullif numeric offset on only or order out outer overlaps overlay placing
  position precision primary real references returning right row select session_user setof similar smallint some
  substring symmetric system_user table tablesample then time timestamp to trailing treat trim true union unique
  user using values varchar variadic verbose when where window with xmlattributes xmlconcat xmlelement xmlexists
  xmlforest xmlnamespaces xmlparse xmlpi xmlroot xmlserialize xmltable`.split(/\s+/),
);

function quoteIdentifier(name: string): string {
  return /^[a-z_][a-z\d_]*$/.test(name) && !RESERVED.has(name) ? name : `"${name.replaceAll('"', '""')}"`;
}

const FORMAT_FIELD = /%(?:%|(?:(\d+)\$)?(-*)(?:(\*)(?:(\d+)\$)?|(\d*))(.?))/gs;

function inStyle(style: string, text: string | undefined): string {
  if (style === 's') return text ?? '';
  if (style === 'L') return text === undefined ? 'NULL' : quoteLiteral(text);
  if (text === undefined) throw new QuoinError('null_value_not_allowed', 'format cannot write NULL as a name.');
  return quoteIdentifier(text);
}

function format([template, ...args]: readonly Value[], [, ...types]: readonly SqlType[]): Value {
  if (typeof template !== 'string') return null;
  let [next, length] = [0, template.length];
  const textAt = (position: string | undefined): string | undefined => {
    const index = position === undefined ? next : Number(position) - 1;
    if (args[index] === undefined)
      throw new QuoinError('invalid_parameter_value', `format has no argument number ${index + 1}.`);
    next = index + 1;
    return args[index] === null ? undefined : outputText(args[index], types[index]);
  };
  return template.replace(FORMAT_FIELD, (field, ...groups: (string | undefined)[]) => {
    if (field === '%%') return '%';
    const [position, flag, star, widthPosition, digits = '', style = ''] = groups;
    if (!/[sIL]/.test(style))
      throw new QuoinError('invalid_parameter_value', 'A % in format must start %s, %I, %L or %%.');
    const width = star ? (parseValue(textAt(widthPosition) ?? '0', INTEGER) as bigint) : BigInt(digits);
    const text = inStyle(style, textAt(position));
    const padding = repeat(' ', magnitudeOf(width) - BigInt([...text].length));
    length += text.length + padding.length;
    checkRoomForText(length);
    return flag || width < 0n ? text + padding : padding + text;
  });
}

const SIZE_UNITS = ['kB', 'MB', 'GB', 'TB', 'PB'];

/** In the first unit of which there are under 10,240. */
function prettySize(size: ExactNumber): string {
  const bytes = magnitudeOf(digitsAt(size, 0, 'towardZero'));
  if (bytes < 10_240n) return `${formatValue(size, NUMERIC)} bytes`;
  let [halves, unit] = [bytes >> 9n, 0];
  for (; halves >= 2n * 10_240n - 1n && unit < SIZE_UNITS.length - 1; unit++) halves >>= 10n;
  return `${size.unscaled < 0n ? '-' : ''}${(halves + 1n) / 2n} ${SIZE_UNITS[unit]}`;
}

function inBase(name: string, radix: number): ScalarFunction[] {
  return [INTEGER, BIGINT].map(({ kind }, index) => {
    const write = hosted((value: bigint) => BigInt.asUintN(32 << index, value).toString(radix));
    return scalar(name, [kind], TEXT, write, NEVER_FAILS);
  });
}

export const VALUE_FORMATS: readonly ScalarFunction[] = [
  scalar('quote_literal', ['any'], TEXT, quoteValue, NEVER_FAILS),
  scalar('quote_nullable', ['any'], TEXT, quoteValue, { ...NEVER_FAILS, strict: false }),
  scalar('quote_ident', ['text'], TEXT, hosted(quoteIdentifier), NEVER_FAILS),
  scalar('pg_size_pretty', ['numeric'], TEXT, hosted(prettySize), NEVER_FAILS),
  scalar('format', ['text'], TEXT, hostedWithTypes(format)),
  scalar('format', ['text', 'any'], TEXT, hostedWithTypes(format), { strict: false, variadic: true, makesNulls: true }),
  ...inBase('to_hex', 16),
  ...inBase('to_oct', 8),
  ...inBase('to_bin', 2),
];

/** `format(template, VARIADIC array)`. A NULL array has no items. */
export const FORMAT_ITEMS: ScalarFunction = scalar(
  'format_items',
  ['text', 'array'],
  TEXT,
  hostedWithTypes(([template, array], [, type]) => {
    const item = itemTypeOf(type);
    const values = array === null ? [] : unpackArray(array as Uint8Array, item);
    return format([template, ...values], [TEXT, ...values.map(() => item)]);
  }),
  { strict: false, makesNulls: true },
);
