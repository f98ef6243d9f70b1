import { unpackArray } from '../../../core/types/array.ts';
import { checkedJson, isJsonText, stringOf } from '../../../core/types/json-text.ts';
import { BOOLEAN, INTEGER, JSON_TYPE, TEXT } from '../../../core/types/sql-type.ts';
import type { Value } from '../../../core/types/value.ts';
import type { Options } from '../define.ts';
import { hosted, NEVER_FAILS, scalar, unlessInvalid } from '../define.ts';
import type { Implementation, ScalarFunction } from '../definition.ts';
import { isIndex } from '../json/document.ts';
import { contentOf, kindOfText, membersOfText, partsOfText, readable, requireKindOfText } from './parts.ts';

// The operators and functions that read a value of the type JSON.

type Step = string | null;

function memberOf(json: string, key: string): string | undefined {
  return kindOfText(json) === 'object' ? membersOfText(json).findLast(([name]) => name === key)?.[1] : undefined;
}

function elementOf(json: string, index: bigint | string): string | undefined {
  return kindOfText(json) === 'array' ? partsOfText(json).at(Number(index)) : undefined;
}

/** Where a key repeats, the last of its values that has the rest of the path counts. */
function follow(json: string, path: readonly Step[], depth = 0): string | undefined {
  if (depth === path.length) return json.trim();
  const step = path[depth];
  if (step === null) return undefined;
  if (kindOfText(json) !== 'object') {
    const element = isIndex(step) ? elementOf(json, step) : undefined;
    return element && follow(element, path, depth + 1);
  }
  for (const [key, value] of membersOfText(json).reverse()) {
    const found = key === step ? follow(value, path, depth + 1) : undefined;
    if (found) return found;
  }
}

/** Like PostgreSQL, it also drops all spaces and writes each string anew. */
function withoutNulls(json: string, inArrays: boolean): string {
  const kind = kindOfText(json);
  if (kind === 'array') {
    const kept = partsOfText(json).filter((element) => !inArrays || element !== 'null');
    return `[${kept.map((element) => withoutNulls(element, inArrays))}]`;
  }
  if (kind !== 'object') return kind === 'string' ? JSON.stringify(stringOf(json.trim())) : json.trim();
  const kept = membersOfText(json).filter(([, value]) => value !== 'null');
  return `{${kept.map(([key, value]) => `${JSON.stringify(key)}:${withoutNulls(value, inArrays)}`)}}`;
}

const stripNulls = hosted((json: string, inArrays: boolean = false) => withoutNulls(readable(json), inArrays));
const arrayLength = hosted((json: string) => BigInt(partsOfText(requireKindOfText(json, 'array')).length));

function accessors(wantsText: boolean): ScalarFunction[] {
  const [type, arrow, suffix] = wantsText ? [TEXT, '>>', '_text'] : [JSON_TYPE, '>', ''];
  const giving = <Keys extends Value[]>(find: (json: string, ...keys: Keys) => string | undefined): Implementation =>
    hosted((json: string, ...keys: Keys) => {
      const found = find(readable(json), ...keys);
      return found === undefined ? null : wantsText ? contentOf(found) : found;
    });
  const [member, element] = [giving(memberOf), giving<[bigint]>(elementOf)];
  const byKeys = giving((json, ...path: string[]) => follow(json, path));
  const byPath = giving((json, path: Uint8Array) => follow(json, unpackArray(path, TEXT) as Step[]));
  const mayMiss: Options = { makesNulls: true };
  return [
    ...[`-${arrow}`, `json_object_field${suffix}`].map((name) => scalar(name, ['json', 'text'], type, member, mayMiss)),
    ...[`-${arrow}`, `json_array_element${suffix}`].map((name) =>
      scalar(name, ['json', 'integer'], type, element, mayMiss),
    ),
    scalar(`#${arrow}`, ['json', 'text[]'], type, byPath, mayMiss),
    scalar(`json_extract_path${suffix}`, ['json', 'text'], type, byKeys, { ...mayMiss, variadic: true }),
  ];
}

const ACCESSORS = [false, true].flatMap(accessors);
const isNamed = ({ traits }: ScalarFunction): boolean => traits.name.startsWith('json');

export const JSON_TEXT_OPERATORS: readonly ScalarFunction[] = ACCESSORS.filter((accessor) => !isNamed(accessor));

export const JSON_TEXT_READING: readonly ScalarFunction[] = [
  ...ACCESSORS.filter(isNamed),
  scalar('json_typeof', ['json'], TEXT, hosted(kindOfText), NEVER_FAILS),
  scalar('json_array_length', ['json'], INTEGER, arrayLength),
  scalar('json_strip_nulls', ['json'], JSON_TYPE, stripNulls),
  scalar('json_strip_nulls', ['json', 'boolean'], JSON_TYPE, stripNulls),
];

/** `wanted` is `any`, `object`, `array` or `scalar`. */
function isJson(text: string, wanted: string, needsUniqueKeys: boolean): boolean {
  if (!isJsonText(text, needsUniqueKeys) || (needsUniqueKeys && !unlessInvalid(() => readable(text)))) return false;
  const kind = kindOfText(text);
  return wanted === 'any' || wanted === (kind === 'object' || kind === 'array' ? kind : 'scalar');
}

/** What `IS JSON` and `JSON(… WITH UNIQUE KEYS)` become. */
export const JSON_TEXT_CHECKS: readonly ScalarFunction[] = [
  scalar('is_json', ['text', 'text', 'boolean'], BOOLEAN, hosted(isJson)),
  scalar(
    'unique_json',
    ['text'],
    JSON_TYPE,
    hosted((text: string) => checkedJson(text, true)),
  ),
];
