import { QuoinError } from '../../../core/errors.ts';
import { joinIfRoom } from '../../../core/js-heap.ts';
import type { Condition } from '../../../core/sql-states.ts';
import { unpackArray } from '../../../core/types/array.ts';
import { formatValue } from '../../../core/types/format-value.ts';
import { repeatedKey, stringOf } from '../../../core/types/json-text.ts';
import { unpackRecord } from '../../../core/types/parse-value.ts';
import type { SqlType } from '../../../core/types/sql-type.ts';
import {
  isDocument,
  isExactOrNumeric,
  isTimestamp,
  itemTypeOf,
  JSON_TYPE,
  TEXT_ARRAY,
} from '../../../core/types/sql-type.ts';
import type { Value } from '../../../core/types/value.ts';
import { load } from '../../../wasm/memory.ts';
import { i32 } from '../../../wasm/scalars.ts';
import { asForm, bytesDatum } from '../../values/datum.ts';
import { bytesOf, guarded, HOSTED, hosted, hostedWithTypes, IDENTITY, NEVER_FAILS, orHost, scalar } from '../define.ts';
import type { Emitter, Implementation, ScalarFunction } from '../definition.ts';
import type { Bytes } from '../text/utf8.ts';
import { append, between } from '../text/utf8.ts';
import { textWriter } from '../text/write.ts';
import { partsOfText } from './parts.ts';

// Writes SQL values as JSON, with PostgreSQL's spacing.

const LINE_SEPARATOR = ',\n ';
const QUOTE = 0x22;
const BACKSLASH = 0x5c;

function itemsAsJson(array: Value, type: SqlType): string[] {
  const item = itemTypeOf(type);
  return unpackArray(array as Uint8Array, item).map((value) => toJson(value, item));
}

/** The separator is that of the outermost array or row. */
function toJson(value: Value, type: SqlType, separator = ','): string {
  if (value === null) return 'null';
  if (type.kind === 'array') return `[${joinIfRoom(itemsAsJson(value, type), separator)}]`;
  if (type.kind === 'record') {
    const values = unpackRecord(value as string, type);
    const members = type.fields.map(
      (field, place) => `${JSON.stringify(field.name)}:${toJson(values[place], field.type)}`,
    );
    return `{${joinIfRoom(members, separator)}}`;
  }
  const text = formatValue(value, type);
  if (isDocument(type) || typeof value === 'boolean' || isExactOrNumeric(type) || Number.isFinite(value)) return text;
  if (isTimestamp(type)) return `"${text.replace(' ', 'T').replace('+00', '+00:00')}"`;
  return JSON.stringify(text);
}

function quoted({ f, allocate }: Emitter, text: Bytes): Bytes {
  const start = f.let(allocate(text.length.add(2)));
  const end = f.variable(start.add(1));
  f.storeNarrow(1, start, i32(QUOTE));
  append(f, end, text);
  f.storeNarrow(1, end, i32(QUOTE));
  return between(start, end.add(1));
}

/** A text with anything to escape is left to the host. */
const plainString = guarded((emitter, args) =>
  orHost(emitter, args, 'bytes', (giveUp) => {
    const { f } = emitter;
    const text = bytesOf(args[0]);
    f.forRange(0, text.length, (index) => {
      const byte = f.let(load.u8(text.address.add(index)));
      f.jumpIf(byte.ltU(0x20).or(byte.eq(QUOTE)).or(byte.eq(BACKSLASH)), giveUp);
    });
    return quoted(emitter, text);
  }),
);

const plainBoolean = guarded(({ constantBytes }, [{ datum }]) => {
  const { bit } = asForm('bool', datum);
  return bytesDatum(
    constantBytes(Buffer.from('falsetrue')).add(bit.select(i32(5), i32(0))),
    bit.select(i32(4), i32(5)),
  );
});

const anyValue: Implementation = {
  host: ([value], [type]) => toJson(value, type),
  specialize: ([domain]) => {
    const { type } = domain;
    if (type.kind === 'text') return plainString;
    if (type.kind === 'boolean') return plainBoolean;
    const write =
      type.kind === 'json' || isExactOrNumeric(type) || type.kind === 'date' ? textWriter(domain) : undefined;
    if (!write) return HOSTED;
    return guarded((emitter, [{ datum }]) =>
      type.kind === 'date' ? quoted(emitter, write(emitter, datum)) : write(emitter, datum),
    );
  },
};

const inLinesIfAsked = hostedWithTypes(([value, wantsLines], [type]) =>
  toJson(value, type, wantsLines ? LINE_SEPARATOR : ','),
);

function objectOf(keys: readonly string[], values: readonly string[]): string {
  const members = keys.map((key, place) => {
    if (key === 'null') throw new QuoinError('null_value_not_allowed', 'The key of a JSON object cannot be NULL.');
    return `${key[0] === '"' ? key : `"${key}"`} : ${values[place]}`;
  });
  return `{${joinIfRoom(members, ', ')}}`;
}

function objectOfPairs(unpaired: Condition): Implementation {
  return hostedWithTypes(([array], [type]) => {
    const items = itemsAsJson(array, type);
    if (items.length % 2 !== 0) throw new QuoinError(unpaired, 'The array must have keys and values in turn.');
    return objectOf(
      items.filter((_, place) => place % 2 === 0),
      items.filter((_, place) => place % 2 === 1),
    );
  });
}

const objectOfLists = hostedWithTypes((arrays) => {
  const [keys, values] = arrays.map((array) => itemsAsJson(array, TEXT_ARRAY));
  if (keys.length === values.length) return objectOf(keys, values);
  throw new QuoinError('array_subscript_error', `There are ${keys.length} keys for ${values.length} values.`);
});

const arrayOfItems = hostedWithTypes(([array], [type]) => `[${joinIfRoom(itemsAsJson(array, type), ', ')}]`);

/** What `json_agg` writes for the items. */
const aggregated = hostedWithTypes(([array, skipsNulls], [type]) => {
  const item = itemTypeOf(type);
  const values = unpackArray(array as Uint8Array, item).filter((value) => value !== null || !skipsNulls);
  const separatorBefore = (value: Value): string => (item.kind === 'record' && value !== null ? ', \n ' : ', ');
  const texts = values.map((value, place) => (place > 0 ? separatorBefore(value) : '') + toJson(value, item));
  return `[${joinIfRoom(texts, '')}]`;
});

function withUniqueKeys(object: string, keys: string): string {
  const seen = new Set<string>();
  for (const key of partsOfText(keys)) {
    if (seen.has(key)) throw repeatedKey(stringOf(key));
    seen.add(key);
  }
  return object;
}

export const JSON_TEXT_WRITING: readonly ScalarFunction[] = [
  scalar('to_json', ['any'], JSON_TYPE, anyValue, NEVER_FAILS),
  ...(['array', 'record'] as const).flatMap((kind) => {
    const name = kind === 'array' ? 'array_to_json' : 'row_to_json';
    return [[kind], [kind, 'boolean'] as const].map((parameters) =>
      scalar(name, parameters, JSON_TYPE, inLinesIfAsked, NEVER_FAILS),
    );
  }),
  scalar('json_object', ['text[]'], JSON_TYPE, objectOfPairs('array_subscript_error')),
  scalar('json_object', ['text[]', 'text[]'], JSON_TYPE, objectOfLists),
];

/** The parts that the binder builds JSON from. Those that take an array serve VARIADIC and DISTINCT. */
export const JSON_TEXT_PIECES: readonly ScalarFunction[] = [
  scalar('as_json', ['text'], JSON_TYPE, IDENTITY, NEVER_FAILS),
  scalar('json_with_unique_keys', ['json', 'text'], JSON_TYPE, hosted(withUniqueKeys)),
  scalar('json_build_array', ['array'], JSON_TYPE, arrayOfItems, NEVER_FAILS),
  scalar('json_build_object', ['array'], JSON_TYPE, objectOfPairs('invalid_parameter_value')),
  scalar('json_agg', ['array', 'boolean'], JSON_TYPE, aggregated, NEVER_FAILS),
];
