// Fills a row from the members of a JSON object, for `json_populate_record` and `json_to_record`.

import { QuoinError } from '../../../core/errors.ts';
import { checkRoomForText, NEGLIGIBLE_JS_BYTES } from '../../../core/js-heap.ts';
import { checkLimit, LIMITS } from '../../../core/limits.ts';
import { packArray } from '../../../core/types/array.ts';
import { stringOf } from '../../../core/types/json-text.ts';
import { severalDimensions } from '../../../core/types/parse-array.ts';
import { parseField, parseValue, unpackRecord } from '../../../core/types/parse-value.ts';
import { packRecord } from '../../../core/types/record-text.ts';
import type { RecordType, SqlType } from '../../../core/types/sql-type.ts';
import { arrayOf, BOOLEAN, isDocument } from '../../../core/types/sql-type.ts';
import type { Value } from '../../../core/types/value.ts';
import { quoteText } from '../../../core/types/value-errors.ts';
import { hostedWithTypes, scalar, unlessInvalid } from '../define.ts';
import type { ScalarFunction } from '../definition.ts';
import { contentOf, kindOfText, membersOfText, partsOfText, readable, requireKindOfText } from './parts.ts';

/** Padding and exponents make values far longer than their JSON, so their size is checked as they are made. */
function arrayFrom(elements: readonly string[], item: SqlType, read: (json: string) => Value): Uint8Array {
  let [length, checked] = [0, 0];
  const values = elements.map((element) => {
    const value = read(element);
    if (typeof value === 'string') length += value.length;
    if (length > 2 * checked + NEGLIGIBLE_JS_BYTES) {
      checkLimit(length, LIMITS.arrayBytes, 'bytes in an array');
      checkRoomForText(2 * length);
      checked = length;
    }
    return value;
  });
  return packArray(values, item);
}

/** A string is read as the text of a value, even for an array or a row. `base` has the fields that a row may lack. */
function fieldValue(json: string, type: SqlType, key: string, base: Value = null): Value {
  const text = contentOf(json);
  if (text === null) return null;
  if (isDocument(type)) return parseValue(json[0] === '"' ? JSON.stringify(stringOf(json)) : json, type);
  if (json[0] === '"') return parseField(text, type);
  if (type.kind === 'record') return populated(base, json, type);
  if (type.kind !== 'array') return parseField(text, type);
  if (json[0] !== '[') {
    const message = `The value of ${quoteText(key)} must be a JSON array, not a JSON ${kindOfText(json)}.`;
    throw new QuoinError('invalid_text_representation', message);
  }
  const [elements, item] = [partsOfText(json), type.item];
  if (elements[0]?.[0] === '[') throw severalDimensions();
  return arrayFrom(elements, item, (element) => fieldValue(element, item, key));
}

function populated(base: Value, json: string, type: RecordType): string {
  const members = new Map(membersOfText(requireKindOfText(json, 'object')));
  const defaults = base === null ? [] : unpackRecord(base as string, type);
  const values = type.fields.map((field, place) => {
    const [member, fallback = null] = [members.get(field.name), defaults[place]];
    return member === undefined ? fallback : fieldValue(member, field.type, field.name, fallback);
  });
  return packRecord(values, type);
}

const populateRecord = hostedWithTypes(([base, json], [type]) =>
  json === null ? base : populated(base, readable(json as string), type as RecordType),
);

const populateRecords = hostedWithTypes(([base, json], [type]) => {
  const objects = json === null ? [] : partsOfText(requireKindOfText(readable(json as string), 'array'));
  return arrayFrom(objects, type, (object) => populated(base, object, type as RecordType));
});

const canPopulate = hostedWithTypes(
  ([base, json], [type]) =>
    json === null || unlessInvalid(() => populated(base, json as string, type as RecordType)) !== undefined,
);

export const JSON_POPULATING: readonly ScalarFunction[] = [
  scalar('populate_record', ['record', 'json'], ([{ type }]) => type, populateRecord, {
    strict: false,
    makesNulls: true,
  }),
  scalar('populate_recordset', ['record', 'json'], ([{ type }]) => arrayOf(type), populateRecords, { strict: false }),
  scalar('populate_record_valid', ['record', 'json'], BOOLEAN, canPopulate, { strict: false, canFail: false }),
];
