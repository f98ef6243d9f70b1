/**
 * Upper bounds on what one call of a function costs, given bounds on the lengths of its arguments. They only choose the
 * thread that runs it. A function that is not named here is taken to be written in JavaScript, and to give at most a
 * few times what it takes.
 */

import { MOST_TEXT_PER_BYTE } from '../../core/json/write.ts';
import { cardinalityOf, itemWidthOf, unpackArray } from '../../core/types/array.ts';
import {
  holdsRows,
  INTEGER,
  isBytes,
  isComposite,
  itemTypeOf,
  type SqlType,
  typeName,
} from '../../core/types/sql-type.ts';
import type { Value } from '../../core/types/value.ts';
import { bytesAsJsonb } from '../../planner/typing/costly-literals.ts';
import { costOfJsonTable, costOfPath } from './path-costs.ts';

/** No value is longer, since a heap is not. */
export const ANY_LENGTH: number = 2 ** 32;

export interface SizedOperand {
  readonly type: SqlType;
  /** The most bytes that it has. For a type of fixed width, those of its text. */
  readonly bytes: number;
  readonly constant?: Value;
}

export interface Cost {
  /** A step is about a nanosecond of work, on the worst input. */
  readonly steps: number;
  /** The most bytes that the result has. */
  readonly bytes: number;
}

/** `total` is the bytes of all the arguments together. */
type Rule = (args: readonly SizedOperand[], total: number) => Cost;

/** Escaping is what grows a text most: JSON writes a control character as six bytes. */
const ESCAPED = 6;
const LONGEST_NUMBER = 64;
/** A JSON number of eight characters may have 131,072 digits. */
const EXPONENT_GROWTH = 16_384;
const MOST_REPETITIONS = 1000;
const LONGEST_READ_AHEAD = 1024;
const MOST_STATES_READ_AHEAD = 4096;

/** Some of JavaScript is quadratic, such as reading a long integer, which shows from a few kilobytes on. */
const stepsInJs = (bytes: number): number => bytes * (50 + bytes / 8);

const general: Rule = (_, total) => ({ steps: stepsInJs(total), bytes: ESCAPED * total + LONGEST_NUMBER });

const linear =
  (stepsPerByte: number, growth = 1): Rule =>
  (_, total) => ({ steps: stepsPerByte * total, bytes: growth * total });

/** It may compare each place in the first argument with all of the second, and gives a part of the first. */
const search =
  (stepsPerPair: number): Rule =>
  ([text, sought]) => ({ steps: text.bytes * (2 + stepsPerPair * (sought?.bytes ?? 1)), bytes: text.bytes });

/** Adds the bytes that `added` says to what a rule gives. */
const growing =
  (rule: Rule, added: (args: readonly SizedOperand[]) => number): Rule =>
  (args, total) => {
    const { steps, bytes } = rule(args, total);
    return { steps, bytes: bytes + added(args) };
  };

const countIn = ({ constant }: SizedOperand): number =>
  typeof constant === 'bigint' ? Math.max(Number(constant), 0) : ANY_LENGTH;

const sum = (numbers: readonly number[]): number => numbers.reduce((all, number) => all + number, 0);
const numbersIn = (text: string, pattern: RegExp): number[] => (text.match(pattern) ?? []).map(Number);

/** The most states that a regular expression has, once counted repetitions such as `a{200}` are written out. */
function statesOf(pattern: string): number {
  if (!pattern.includes('{')) return pattern.length;
  let [states, copies] = [pattern.length, 1];
  for (const [, group, least, most] of pattern.matchAll(/(\)\s*)?\{(\d+),?(\d*)/g)) {
    const count = Math.max(Number(least), Number(most), 1);
    if (group) copies *= count;
    else states += count;
  }
  return states * copies;
}

/** Whether a function may study a constant as its code is generated, which happens on the coordinator's thread. */
export function mayReadAhead(constant: Value): boolean {
  if (typeof constant !== 'string') return !(constant instanceof Uint8Array) || constant.length <= LONGEST_READ_AHEAD;
  return constant.length <= LONGEST_READ_AHEAD && statesOf(constant) <= MOST_STATES_READ_AHEAD;
}

const regex: Rule = ([text, { bytes, constant }]) => {
  const isKnown = typeof constant === 'string' && mayReadAhead(constant);
  const states = isKnown ? statesOf(constant) : bytes * MOST_REPETITIONS;
  return { steps: stepsInJs(text.bytes) + 10 * (text.bytes + 20) * states, bytes: text.bytes };
};

export const mostItemsIn = (array: SqlType, bytes: number): number => bytes / (itemWidthOf(itemTypeOf(array)) ?? 4);

/** An array of texts has four bytes and a bit for each. */
const listing = (rule: Rule): Rule => growing(rule, ([text]) => 5 * (text.bytes + 2));

/** One NULL adds a bit for every item. */
const building: Rule = (args, total) => ({ steps: 4 * total, bytes: 1.125 * total + 5 * args.length + 8 });

function lengthIn({ constant }: SizedOperand): number {
  if (!(constant instanceof Uint8Array) || cardinalityOf(constant) !== 1) return ANY_LENGTH;
  return Math.abs(Number(unpackArray(constant, INTEGER)[0]));
}

const containment: Rule = (args, total) => search(args[0].type.kind === 'array' ? 1 : 20)(args, total);

const everyByteReplaced = ([text, , replacement]: readonly SizedOperand[]): number =>
  (text.bytes + 1) * replacement.bytes;

/** Each field may have a width, and may repeat any argument. */
function formatted([template, ...args]: readonly SizedOperand[]): number {
  const { constant } = template;
  if (typeof constant !== 'string' || !mayReadAhead(constant) || constant.includes('*')) return ANY_LENGTH;
  const widths = sum(numbersIn(constant, /(?<=[%$-])\d+/g));
  const fields = constant.split('%').length - 1;
  return widths + fields * (2 * Math.max(0, ...args.map(({ bytes }) => bytes)) + 4);
}

/** Both name a function: one searches by a pattern, and the other cuts at positions. */
const substring: Rule = (args, total) => (args[1].type.kind === 'text' ? regex : linear(1))(args, total);

const concatenation: Rule = (args, total) =>
  args.every(({ type }) => type.kind === 'jsonb')
    ? { steps: 10 * total, bytes: total + 5 }
    : args.some(({ type }) => type.kind === 'array')
      ? building(args, total)
      : { steps: total, bytes: total };

/** The names of a row's fields are in its type, and are written for each row. */
const writingJson: Rule = (args, total) => {
  const [{ type }] = args;
  if (!isComposite(type)) return growing(linear(20, ESCAPED), () => LONGEST_NUMBER)(args, total);
  return growing(general, () => (holdsRows(type) ? typeName(type).length * total : 0))(args, total);
};

const RULES: readonly (readonly [Rule, names: string])[] = [
  [linear(0), 'octet_length bit_length jsonb_typeof json_typeof'],
  [linear(0), 'cardinality array_length array_lower array_upper array_ndims subscript unnested as_texts unranked'],
  [building, 'array array_append array_prepend array_cat array_reverse slice trim_array'],
  [linear(8, 4), 'order_key ranked first_true every_true'],
  [linear(100), 'sorted'],
  [growing(building, ([item, lengths]) => (item.bytes + 5) * lengthIn(lengths)), 'array_fill'],
  [
    growing(general, () => ANY_LENGTH),
    'format_items set_item set_slice jsonb_assign populate_record populate_recordset',
  ],
  [linear(0), 'as_json'],
  [(args, total) => general(args, EXPONENT_GROWTH * total), 'populate_record_valid'],
  [writingJson, 'to_json row_to_json array_to_json json_build_array json_build_object json_agg'],
  [growing(general, (args) => ESCAPED * sum(args.map(({ bytes }) => bytes))), 'row'],
  [linear(0), 'num_nulls num_nonnulls extract date_part date_trunc date_diff'],
  [linear(1), 'length char_length character_length substr left right starts_with ^@ greatest least concat'],
  [linear(4), 'reverse jsonb_array_length json_array_length'],
  [linear(20), '-> #> ? jsonb_extract_path json_extract_path'],
  [linear(20, MOST_TEXT_PER_BYTE), '->> #>> jsonb_as_text jsonb_extract_path_text json_extract_path_text'],
  [
    growing(linear(20, 12), () => LONGEST_NUMBER),
    'jsonb_array_elements jsonb_array_elements_text jsonb_object_keys jsonb_each jsonb_each_text',
  ],
  [linear(20, 2), 'upper lower'],
  [growing(linear(4, 0), () => LONGEST_NUMBER), 'md5 sha224 sha256 sha384 sha512'],
  [search(1), 'like position strpos split_part btrim ltrim rtrim'],
  [search(4), 'ilike'],
  [() => ({ steps: ANY_LENGTH, bytes: LONGEST_NUMBER }), 'series_length series_value'],
  [containment, '@> <@ &&'],
  [costOfPath, '@? @@ json_answer jsonb_path_exists jsonb_path_match jsonb_path_query_array jsonb_path_query_first'],
  [costOfPath, 'jsonb_path_exists_tz jsonb_path_match_tz jsonb_path_query_array_tz jsonb_path_query_first_tz'],
  [costOfJsonTable, 'json_table_rows'],
  [linear(20), 'json_answer_text'],
  [() => ({ steps: 10_000, bytes: LONGEST_NUMBER }), 'erf erfc gamma lgamma'],
  [substring, 'substring'],
  [concatenation, '||'],
  [growing(linear(1), (args) => args.length * args[0].bytes), 'concat_ws'],
  [growing(search(1), everyByteReplaced), 'replace'],
  [growing(linear(0, 0), ([text, count]) => text.bytes * countIn(count)), 'repeat'],
  [growing(linear(50), ([, length]) => 4 * countIn(length)), 'lpad rpad'],
  [growing(linear(50), formatted), 'format'],
  [growing(linear(4), ([array, ...texts]) => (array.bytes / 4) * sum(texts.map(({ bytes }) => bytes))), 'join_texts'],
  [growing(general, ([document]) => 2 * document.bytes ** 2), 'jsonb_pretty'],
  [growing(general, ([text]) => 12 * text.bytes), 'normalize'],
  [growing(general, (args) => 10 * sum(args.map(({ bytes }) => bytes))), 'strftime'],
  [regex, '~ ~* !~ !~* regexp_like regexp_count regexp_instr regexp_substr'],
  [growing(regex, everyByteReplaced), 'regexp_replace'],
  [growing(regex, ([text, pattern]) => (text.bytes + 8) * (pattern.bytes + 1)), 'regexp_match'],
  [listing(regex), 'regexp_split_to_array'],
  [growing(regex, ([text, pattern]) => 8 * (text.bytes + 2) * (pattern.bytes + 2)), 'every_match'],
  [listing(search(10)), 'string_to_array'],
];

const RULES_BY_NAME: ReadonlyMap<string, Rule> = new Map(
  RULES.flatMap(([rule, names]) => names.split(' ').map((name) => [name, rule] as const)),
);

export function costOfCall(name: string, args: readonly SizedOperand[]): Cost {
  const total = sum(args.map(({ bytes }) => bytes));
  // These share their names with functions of other types that are generated code.
  const isHosted = args[0]?.type.kind === 'json' || (name === 'order_key' && args[0].type.kind === 'record');
  return ((isHosted ? undefined : RULES_BY_NAME.get(name)) ?? general)(args, total);
}

export function costOfCast(operand: SizedOperand, to: SqlType): Cost {
  const { type, bytes, constant } = operand;
  if (type.kind === 'jsonb' && isBytes(to)) return linear(10, MOST_TEXT_PER_BYTE)([operand], bytes);
  if (type.kind === 'array')
    return to.kind === 'array' ? { steps: 0, bytes } : { steps: stepsInJs(bytes), bytes: 8 * bytes };
  if (to.kind === 'array')
    return growing(
      () => costOfCast(operand, to.item),
      () => 10 * bytes,
    )([operand], bytes);
  if (to.kind === 'text') return linear(1, type.kind === 'bytea' || type.kind === 'uuid' ? 3 : 1)([operand], bytes);
  if (to.kind === 'json') return linear(20, type.kind === 'jsonb' ? MOST_TEXT_PER_BYTE : 1)([operand], bytes);
  if (to.kind !== 'jsonb' && to.kind !== 'jsonpath') return general([operand], bytes);
  const steps = stepsInJs(bytes);
  return {
    steps,
    bytes: typeof constant === 'string' && steps < ANY_LENGTH ? bytesAsJsonb(constant) : EXPONENT_GROWTH * bytes,
  };
}
