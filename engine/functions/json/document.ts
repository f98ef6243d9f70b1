import { endOfJsonString, itemsOf } from '../../../core/types/jsonb.ts';

// Takes canonical JSON text apart one level at a time. The parts stay text, so numbers keep their digits.

export type JsonKind = 'object' | 'array' | 'string' | 'number' | 'boolean' | 'null';

/** By the first character. Any other starts a number. */
const KINDS: Readonly<Record<string, JsonKind>> = {
  '{': 'object',
  '[': 'array',
  '"': 'string',
  t: 'boolean',
  f: 'boolean',
  n: 'null',
};

/** A step of a path that an array takes as an index. */
export const INDEX = /^\s*[+-]?\d+$/;

export const isIndex = (step: string): boolean => INDEX.test(step) && Math.abs(Number(step)) < 2 ** 31;

export const kindOf = (json: string): JsonKind => KINDS[json[0]] ?? 'number';
export const isContainer = (json: string): boolean => json[0] === '{' || json[0] === '[';

/** Empty unless it is an object. */
export function membersOf(json: string): Map<string, string> {
  const pairs = (kindOf(json) === 'object' ? itemsOf(json) : []).map((pair): [string, string] => {
    const keyEnd = endOfJsonString(pair, 0);
    return [JSON.parse(pair.slice(0, keyEnd)), pair.slice(keyEnd + ': '.length)];
  });
  return new Map(pairs);
}

/** What `->>` gives: a string's content, NULL for null, and other values as they are written. */
export function asText(json: string | null): string | null {
  return json === null || json === 'null' ? null : kindOf(json) === 'string' ? JSON.parse(json) : json;
}
