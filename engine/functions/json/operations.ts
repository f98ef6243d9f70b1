import { QuoinError } from '../../../core/errors.ts';
import { joinIfRoom } from '../../../core/js-heap.ts';
import { unpackArray } from '../../../core/types/array.ts';
import { formatValue } from '../../../core/types/format-value.ts';
import { canonicalNumber, itemsOf, jsonArrayText, jsonObjectText, jsonString } from '../../../core/types/jsonb.ts';
import { parseArray } from '../../../core/types/parse-array.ts';
import { isExactOrNumeric, isTimestamp, JSONB, type SqlType, TEXT } from '../../../core/types/sql-type.ts';
import type { Value } from '../../../core/types/value.ts';
import { quoteText } from '../../../core/types/value-errors.ts';
import { hosted, NEVER_FAILS, scalar } from '../define.ts';
import type { ScalarFunction } from '../definition.ts';
import { BUILD_ARRAY, BUILD_OBJECT, TO_DOCUMENT } from './build.ts';
import { asText, isContainer, isIndex, kindOf, membersOf } from './document.ts';

// The JSONB functions that run in JavaScript.

function stripNulls(json: string, inArrays: boolean = false): string {
  if (kindOf(json) === 'array') {
    const kept = itemsOf(json).filter((element) => !inArrays || element !== 'null');
    return jsonArrayText(kept.map((element) => stripNulls(element, inArrays)));
  }
  if (kindOf(json) !== 'object') return json;
  const kept = [...membersOf(json)].filter(([, value]) => value !== 'null');
  return jsonObjectText(new Map(kept.map(([key, value]) => [key, stripNulls(value, inArrays)])));
}

function toJson(value: Value, type: SqlType): string {
  if (value === null) return 'null';
  if (type.kind === 'array')
    return jsonArrayText(unpackArray(value as Uint8Array, type.item).map((item) => toJson(item, type.item)));
  const text = formatValue(value, type);
  if (type.kind === 'jsonb' || type.kind === 'boolean' || isExactOrNumeric(type)) return text;
  if (typeof value === 'number' && Number.isFinite(value)) return canonicalNumber(text);
  return jsonString(isTimestamp(type) ? text.replace(' ', 'T').replace('+00', '+00:00') : text);
}

function keyText(value: Value, type: SqlType): string {
  const key = typeof value === 'number' ? formatValue(value, type) : asText(toJson(value, type));
  if (key === null) throw new QuoinError('invalid_parameter_value', 'The key of a JSON object cannot be NULL.');
  return key;
}

function buildObject(args: readonly Value[], types: readonly SqlType[]): string {
  if (args.length % 2 !== 0)
    throw new QuoinError('invalid_parameter_value', 'jsonb_build_object takes keys and values in turn.');
  const members = new Map<string, string>();
  for (let index = 0; index < args.length; index += 2) {
    members.set(keyText(args[index], types[index]), toJson(args[index + 1], types[index + 1]));
  }
  return jsonObjectText(members);
}

const buildArray = (args: readonly Value[], types: readonly SqlType[]): string =>
  jsonArrayText(args.map((value, index) => toJson(value, types[index])));

/** Changes the value at a path: `change` is given undefined for a missing last step, and gives it to remove one. */
function edited(
  json: string,
  [key, ...deeper]: readonly (string | null)[],
  change: (old?: string) => string | undefined,
): string {
  if (key === null) throw new QuoinError('null_value_not_allowed', 'No step of a path may be NULL.');
  if (key === undefined || !isContainer(json)) return json;
  const next = (old?: string): string | undefined =>
    deeper.length === 0 ? change(old) : old && edited(old, deeper, change);
  if (kindOf(json) === 'object') {
    const members = membersOf(json);
    const value = next(members.get(key));
    if (value === undefined) members.delete(key);
    else members.set(key, value);
    return jsonObjectText(members);
  }
  if (json === '[]' && change() === undefined) return json;
  if (!isIndex(key))
    throw new QuoinError(
      'invalid_text_representation',
      `The step ${quoteText(key)} of a path is not an index of an array.`,
    );
  const elements = itemsOf(json);
  const place = Number(key) + (Number(key) < 0 ? elements.length : 0);
  const value = next(elements[place]);
  return jsonArrayText(
    elements.toSpliced(Math.max(place, 0), place < 0 ? 0 : 1, ...(value === undefined ? [] : [value])),
  );
}

/** The path is an array, or its text. */
export function editPath(
  json: string,
  path: string | Uint8Array,
  change: (old?: string) => string | undefined,
): string {
  if (!isContainer(json))
    throw new QuoinError('invalid_parameter_value', `A JSON ${kindOf(json)} has no path to change.`);
  return edited(
    json,
    typeof path === 'string' ? parseArray(path) : (unpackArray(path, TEXT) as (string | null)[]),
    change,
  );
}

const setPath = hosted((json: string, path: string | Uint8Array, value: string, creates: boolean = true) =>
  editPath(json, path, (old) => (old !== undefined || creates ? value : undefined)),
);
const removePath = hosted((json: string, path: string | Uint8Array) => editPath(json, path, () => undefined));

function pretty(json: string, indent = ''): string {
  if (!isContainer(json)) return json;
  const inner = `${indent}    `;
  const items =
    kindOf(json) === 'array'
      ? itemsOf(json).map((element) => pretty(element, inner))
      : Array.from(membersOf(json), ([key, value]) => `${JSON.stringify(key)}: ${pretty(value, inner)}`);
  const lines = items.map((item) => `\n${inner}${item}`);
  return `${json[0]}${joinIfRoom(lines, ',')}\n${indent}${json.at(-1)}`;
}

export const JSON_OPERATIONS: readonly ScalarFunction[] = [
  ...(['text', 'text[]'] as const).flatMap((path) => [
    scalar('jsonb_set', ['jsonb', path, 'jsonb'], JSONB, setPath),
    scalar('jsonb_set', ['jsonb', path, 'jsonb', 'boolean'], JSONB, setPath),
    scalar('#-', ['jsonb', path], JSONB, removePath),
  ]),
  scalar('jsonb_pretty', ['jsonb'], TEXT, hosted(pretty), NEVER_FAILS),
  scalar('jsonb_strip_nulls', ['jsonb'], JSONB, hosted(stripNulls), NEVER_FAILS),
  scalar('jsonb_strip_nulls', ['jsonb', 'boolean'], JSONB, hosted(stripNulls), NEVER_FAILS),
  scalar('to_jsonb', ['any'], JSONB, { specialize: TO_DOCUMENT, host: ([value], [type]) => toJson(value, type) }),
  ...Object.entries({
    jsonb_build_object: { specialize: BUILD_OBJECT, host: buildObject },
    jsonb_build_array: { specialize: BUILD_ARRAY, host: buildArray },
  }).flatMap(([name, build]) => [
    scalar(name, [], JSONB, build, NEVER_FAILS),
    scalar(name, ['any'], JSONB, build, { strict: false, variadic: true }),
  ]),
];
