import { QuoinError } from '../../../planner/errors.ts';
import { powerOfTen, readExactNumber } from '../../../planner/types/decimal.ts';
import { formatValue } from '../../../planner/types/format-value.ts';
import { canonicalJson, jsonArrayText, jsonObjectText } from '../../../planner/types/jsonb.ts';
import { BOOLEAN, INTEGER, isExactNumber, JSONB, type SqlType, TEXT } from '../../../planner/types/sql-type.ts';
import type { Value } from '../../../planner/types/value.ts';
import { alias, hosted, hostedWithTypes, NEVER_FAILS, scalar } from '../define.ts';
import type { ScalarFunction } from '../definition.ts';
import { asText, elementsOf, isContainer, itemsOf, kindOf, membersOf } from './document.ts';

function arrayLength(json: string): bigint {
  if (kindOf(json) !== 'array') throw new QuoinError('DATA', `A JSON ${kindOf(json)} has no array length.`);
  return BigInt(itemsOf(json).length);
}

function hasKey(json: string, key: string): boolean {
  return membersOf(json).has(key) || elementsOf(json).includes(JSON.stringify(key));
}

/** 1.50 equals 1.5. */
function sameScalar(a: string, b: string): boolean {
  const [x, y] = [readExactNumber(a), readExactNumber(b)];
  return x && y ? x.unscaled * powerOfTen(y.scale) === y.unscaled * powerOfTen(x.scale) : a === b;
}

function containsPart(whole: string, part: string): boolean {
  if (kindOf(whole) !== kindOf(part)) return false;
  if (!isContainer(part)) return sameScalar(whole, part);
  if (kindOf(part) === 'array') {
    const elements = itemsOf(whole);
    return itemsOf(part).every((wanted) => elements.some((element) => containsPart(element, wanted)));
  }
  const members = membersOf(whole);
  return [...membersOf(part)].every(
    ([key, wanted]) => members.has(key) && containsPart(members.get(key) ?? '', wanted),
  );
}

/** At the top level only, an array also contains its scalars. */
function contains(whole: string, part: string): boolean {
  return containsPart(whole, kindOf(whole) === 'array' && !isContainer(part) ? jsonArrayText([part]) : part);
}

function merge(a: string, b: string): string {
  if (kindOf(a) === 'object' && kindOf(b) === 'object')
    return jsonObjectText(new Map([...membersOf(a), ...membersOf(b)]));
  return jsonArrayText([a, b].flatMap((json) => (kindOf(json) === 'array' ? itemsOf(json) : [json])));
}

function without(json: string, key: string | bigint): string {
  if (kindOf(json) === 'object' && typeof key === 'string') {
    return jsonObjectText(new Map([...membersOf(json)].filter(([name]) => name !== key)));
  }
  if (kindOf(json) !== 'array') throw new QuoinError('DATA', `Cannot delete ${key} from a JSON ${kindOf(json)}.`);
  const elements = itemsOf(json);
  if (typeof key === 'string') return jsonArrayText(elements.filter((element) => element !== JSON.stringify(key)));
  const place = Number(key) + (key < 0n ? elements.length : 0);
  return jsonArrayText(elements.filter((_, index) => index !== place));
}

function stripNulls(json: string): string {
  if (kindOf(json) === 'array') return jsonArrayText(itemsOf(json).map(stripNulls));
  if (kindOf(json) !== 'object') return json;
  const kept = [...membersOf(json)].filter(([, value]) => value !== 'null');
  return jsonObjectText(new Map(kept.map(([key, value]) => [key, stripNulls(value)])));
}

function toJson(value: Value, type: SqlType): string {
  if (value === null) return 'null';
  const text = formatValue(value, type);
  if (type.kind === 'jsonb' || type.kind === 'boolean' || isExactNumber(type)) return text;
  if (typeof value === 'number' && Number.isFinite(value)) return canonicalJson(text);
  const isTimestamp = type.kind === 'timestamp' || type.kind === 'timestamptz';
  return JSON.stringify(isTimestamp ? text.replace(' ', 'T').replace('+00', '+00:00') : text);
}

function buildObject(args: readonly Value[], types: readonly SqlType[]): string {
  const members = new Map<string, string>();
  for (let index = 0; index < args.length; index += 2) {
    const key = asText(toJson(args[index], types[index]));
    if (key === null || index + 1 === args.length) {
      throw new QuoinError('DATA', 'jsonb_build_object takes keys and values in turn, and no key may be NULL.');
    }
    members.set(key, toJson(args[index + 1], types[index + 1]));
  }
  return jsonObjectText(members);
}

const buildArray = (args: readonly Value[], types: readonly SqlType[]): string =>
  jsonArrayText(args.map((value, index) => toJson(value, types[index])));

const inspections: readonly ScalarFunction[] = [
  scalar('jsonb_typeof', ['jsonb'], TEXT, hosted(kindOf), NEVER_FAILS),
  scalar('jsonb_array_length', ['jsonb'], INTEGER, hosted(arrayLength)),
];

export const JSON_OPERATIONS: readonly ScalarFunction[] = [
  ...inspections,
  ...inspections.map((overload) => alias(overload.traits.name.replace('jsonb', 'json'), overload)),
  scalar('?', ['jsonb', 'text'], BOOLEAN, hosted(hasKey), NEVER_FAILS),
  scalar('@>', ['jsonb', 'jsonb'], BOOLEAN, hosted(contains), NEVER_FAILS),
  scalar(
    '<@',
    ['jsonb', 'jsonb'],
    BOOLEAN,
    hosted((part: string, whole: string) => contains(whole, part)),
    NEVER_FAILS,
  ),
  scalar('||', ['jsonb', 'jsonb'], JSONB, hosted(merge), NEVER_FAILS),
  scalar('-', ['jsonb', 'text'], JSONB, hosted(without)),
  scalar('-', ['jsonb', 'integer'], JSONB, hosted(without)),
  scalar('jsonb_strip_nulls', ['jsonb'], JSONB, hosted(stripNulls), NEVER_FAILS),
  scalar(
    'to_jsonb',
    ['any'],
    JSONB,
    hostedWithTypes(([value], [type]) => toJson(value, type)),
    NEVER_FAILS,
  ),
  ...Object.entries({ jsonb_build_object: buildObject, jsonb_build_array: buildArray }).flatMap(([name, build]) => [
    scalar(name, [], JSONB, hostedWithTypes(build), NEVER_FAILS),
    scalar(name, ['any'], JSONB, hostedWithTypes(build), { strict: false, variadic: true }),
  ]),
];
