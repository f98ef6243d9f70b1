/**
 * Quoin has no array type. Within one expression, the array of a call such as `string_to_array` is a list: a BYTEA
 * with the number of items, then each one's offset and length (-1 for NULL), then their texts. So an item is found in
 * constant time, and unnesting is a series over the list's length.
 */

import { QuoinError } from '../../core/errors.ts';
import { joinIfRoom } from '../../core/js-heap.ts';
import { jsonObjectText } from '../../core/types/jsonb.ts';
import { BOOLEAN, BYTEA, INTEGER, JSONB, TEXT } from '../../core/types/sql-type.ts';
import type { FunctionBuilder } from '../../wasm/function-builder.ts';
import { load } from '../../wasm/memory.ts';
import { type I32, i32 } from '../../wasm/scalars.ts';
import { copyBytes } from '../values/byte-strings.ts';
import { bytesDatum, intDatum } from '../values/datum.ts';
import { always, bytesOf, guarded, HOSTED, hosted, intOf, NEVER_FAILS, type Options, scalar } from './define.ts';
import type { Emitter, Implementation, Inline, ScalarFunction } from './definition.ts';
import { asText, itemsOf, type JsonKind, kindOf, membersOf } from './json/document.ts';
import { listOfGroups, splitByRegex } from './regex/functions.ts';
import type { Group } from './regex/search.ts';
import { findBytes } from './search.ts';
import { append, type Bytes, between, endOf } from './text/utf8.ts';

type Item = string | null;

const COUNT_BYTES = 4;
const ENTRY_BYTES = 8;

/** The texts are encoded in one call, which costs about as much as each would. */
function pack(items: readonly Item[]): Uint8Array {
  const texts = items.join('');
  const textBytes = Buffer.byteLength(texts);
  let end = COUNT_BYTES + ENTRY_BYTES * items.length;
  const list = Buffer.allocUnsafe(end + textBytes);
  list.writeInt32LE(items.length);
  list.write(texts, end);
  for (const [index, item] of items.entries()) {
    const length = item === null ? -1 : textBytes === texts.length ? item.length : Buffer.byteLength(item);
    list.writeInt32LE(end, COUNT_BYTES + ENTRY_BYTES * index);
    list.writeInt32LE(length, COUNT_BYTES + ENTRY_BYTES * index + 4);
    end += Math.max(length, 0);
  }
  return list;
}

function packInline({ f, allocate }: Emitter, items: readonly Group[]): Bytes {
  const headerBytes = COUNT_BYTES + ENTRY_BYTES * items.length;
  const list = f.let(allocate(items.reduce((size, item) => size.add(item.length), i32(headerBytes))));
  const end = f.variable(list.add(headerBytes));
  f.store(list, i32(items.length));
  for (const [index, item] of items.entries()) {
    f.store(list, end.sub(list), COUNT_BYTES + ENTRY_BYTES * index);
    f.store(list, item.length.sub(item.isNull), COUNT_BYTES + ENTRY_BYTES * index + 4);
    append(f, end, item);
  }
  return between(list, end);
}

function unpack({ buffer, byteOffset, byteLength }: Uint8Array): Item[] {
  const list = Buffer.from(buffer, byteOffset, byteLength);
  return Array.from({ length: list.readInt32LE() }, (_, index) => {
    const [start, length] = [0, 4].map((field) => list.readInt32LE(COUNT_BYTES + ENTRY_BYTES * index + field));
    return length < 0 ? null : list.toString('utf8', start, start + length);
  });
}

const length: Implementation = always(
  guarded((_, [list]) => intDatum(load.i32(bytesOf(list).address).toI64U()), { min: 0n, max: 2n ** 31n - 1n }),
);

/** Counts from 0, and gives NULL past either end. */
const item: Implementation = always(
  guarded(({ f }, [list, index]) => {
    const { address } = bytesOf(list);
    const [start, size] = [f.variable(address), f.variable(i32(-1))];
    f.if(intOf(index).ltU(load.i32(address).toI64U()), () => {
      const entry = f.let(address.add(intOf(index).toI32().mul(ENTRY_BYTES)));
      f.increment(start, load.i32(entry, COUNT_BYTES));
      f.set(size, load.i32(entry, COUNT_BYTES + 4));
    });
    const isNull = f.let(size.eq(-1));
    return { ...bytesDatum(start, size.add(isNull)), isNull };
  }),
);

function listing<Args extends (string | null | undefined)[]>(
  items: (...args: Args) => readonly Item[] | null,
): Implementation {
  return hosted((...args: Args) => {
    const found = items(...args);
    return found && pack(found);
  });
}

function split(text: Item, separator: Item, asNull: Item = null): Item[] | null {
  if (text === null || text === '') return text === null ? null : [];
  const parts = separator === null ? [...text] : separator === '' ? [text] : text.split(separator);
  return parts.map((part) => (part === asNull ? null : part));
}

/** Visits the start and the end of each part of a text. Empty text has none. */
function forEachPart(f: FunctionBuilder, text: Bytes, separator: Bytes, visit: (start: I32, end: I32) => void): void {
  const start = f.variable(text.address);
  const goesOn = f.variable(text.length);
  f.while(goesOn, () => {
    const [found] = f.call(findBytes, start, endOf(text), separator.address, separator.length);
    visit(start, found.select(found, endOf(text)));
    f.set(start, found.add(separator.length));
    f.set(goesOn, found);
  });
}

/** The list holds the whole text, separators and all, and its entries point at the parts. */
const splitByConstant: Inline = guarded((emitter, args) => {
  const { f } = emitter;
  const { isNull } = args[0];
  const [given, separator] = args.map(bytesOf);
  const text = bytesDatum(given.address, f.let(isNull?.select(i32(0), given.length) ?? given.length));
  const count = f.variable(i32(0));
  forEachPart(f, text, separator, () => f.increment(count));
  const textOffset = f.let(count.mul(ENTRY_BYTES).add(COUNT_BYTES));
  const list = f.let(emitter.allocate(textOffset.add(text.length)));
  f.store(list, count);
  copyBytes(f, f.let(list.add(textOffset)), text.address, text.length);
  const entry = f.variable(list);
  forEachPart(f, text, separator, (start, end) => {
    f.store(entry, start.sub(text.address).add(textOffset), COUNT_BYTES);
    f.store(entry, end.sub(start), COUNT_BYTES + 4);
    f.increment(entry, ENTRY_BYTES);
  });
  return { ...bytesDatum(list, textOffset.add(text.length)), isNull };
});

const splitting: Implementation = {
  ...listing(split),
  specialize: ([, separator, asNull]) =>
    !asNull && separator.varying?.decide((text) => text !== '') ? splitByConstant : HOSTED,
};

function requireKind(json: string, wanted: JsonKind): string {
  if (kindOf(json) === wanted) return json;
  throw new QuoinError(
    'invalid_parameter_value',
    `A JSON ${wanted} is needed here, but one value is a JSON ${kindOf(json)}. Test with jsonb_typeof first.`,
  );
}

const elements = (json: string): string[] => itemsOf(requireKind(json, 'array'));
const members = (json: string): [string, string][] => [...membersOf(requireKind(json, 'object'))];

const mergeObjects = (json: string): string => jsonObjectText(new Map(elements(json).flatMap(members)));

function contains(list: Uint8Array | null, wanted: Item): boolean | null {
  if (list === null) return null;
  const items = unpack(list);
  if (wanted === null) return items.length > 0 ? null : false;
  return items.includes(wanted) || (items.includes(null) ? null : false);
}

function position(list: Uint8Array | null, wanted: Item): bigint | null {
  const index = list ? unpack(list).indexOf(wanted) : -1;
  return index < 0 ? null : BigInt(index + 1);
}

function join(list: Uint8Array | null, separator: Item, forNull: Item = null): Item {
  if (list === null || separator === null) return null;
  const texts = unpack(list).flatMap((text) => text ?? forNull ?? []);
  return joinIfRoom(texts, separator);
}

const MAY_MISS: Options = { makesNulls: true, canFail: false };
const SEES_NULLS: Options = { ...MAY_MISS, strict: false };
const TWO_AND_THREE_TEXTS = [
  ['text', 'text'],
  ['text', 'text', 'text'],
] as const;

/** Those that make a list have the name of the SQL function that they serve. Of an object, keys and values alternate. */
export const LIST_FUNCTIONS: readonly ScalarFunction[] = [
  scalar('cardinality', ['bytea'], INTEGER, length, NEVER_FAILS),
  scalar('text_item', ['bytea', 'bigint'], TEXT, item, MAY_MISS),
  scalar('any', ['bytea', 'text'], BOOLEAN, hosted(contains), SEES_NULLS),
  scalar('array_position', ['bytea', 'text'], INTEGER, hosted(position), SEES_NULLS),
  scalar('array_to_string', ['bytea', 'text'], TEXT, hosted(join), SEES_NULLS),
  scalar('array_to_string', ['bytea', 'text', 'text'], TEXT, hosted(join), SEES_NULLS),
  scalar('jsonb_object_agg', ['jsonb'], JSONB, hosted(mergeObjects), NEVER_FAILS),
  ...TWO_AND_THREE_TEXTS.flatMap((parameters) => [
    ...['array', 'table'].flatMap((form) => [
      scalar(`string_to_${form}`, parameters, BYTEA, splitting, SEES_NULLS),
      scalar(`regexp_split_to_${form}`, parameters, BYTEA, listing(splitByRegex)),
    ]),
    scalar('regexp_match', parameters, BYTEA, listOfGroups(pack, packInline), { makesNulls: true }),
  ]),
  ...Object.entries<(json: string) => Item[]>({
    jsonb_array_elements: elements,
    jsonb_array_elements_text: (json) => elements(json).map(asText),
    jsonb_object_keys: (json) => members(json).map(([key]) => key),
    jsonb_each: (json) => members(json).flat(),
    jsonb_each_text: (json) => members(json).flatMap(([key, value]) => [key, asText(value)]),
  }).map(([name, items]) => scalar(name, ['jsonb'], BYTEA, listing(items))),
];
