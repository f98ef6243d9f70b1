import { QuoinError } from '../../../core/errors.ts';
import { endOfValue, skipSpace, stringOf } from '../../../core/types/json-text.ts';
import { JSON_TYPE } from '../../../core/types/sql-type.ts';
import { invalidText } from '../../../core/types/value-errors.ts';
import { kindOf } from '../json/document.ts';

// Takes a JSON text apart one level at a time. Each part is as it was written, without the spaces around it.

export const kindOfText = (json: string): string => kindOf(json.charAt(skipSpace(json, 0)));

export function requireKindOfText(json: string, wanted: 'array' | 'object'): string {
  if (kindOfText(json) === wanted) return json;
  throw new QuoinError(
    'invalid_parameter_value',
    `A JSON ${wanted} is needed here, but one value is a JSON ${kindOfText(json)}. Test with json_typeof first.`,
  );
}

/** The elements of an array, or the keys and values of an object in turn. */
export function partsOfText(json: string): string[] {
  const parts: string[] = [];
  let position = skipSpace(json, skipSpace(json, 0) + 1);
  if (json[position] === ']' || json[position] === '}') return parts;
  for (;;) {
    const end = endOfValue(json, position);
    parts.push(json.slice(position, end));
    const mark = skipSpace(json, end);
    if (json[mark] !== ',' && json[mark] !== ':') return parts;
    position = skipSpace(json, mark + 1);
  }
}

/** In the order in which they were written, with any that repeat a key. */
export function membersOfText(json: string): [key: string, value: string][] {
  const parts = partsOfText(json);
  return Array.from({ length: parts.length / 2 }, (_, index) => [stringOf(parts[2 * index]), parts[2 * index + 1]]);
}

/** What `->>` gives: a string's content, NULL for null, and other values as they are written. */
export function contentOf(json: string): string | null {
  return json === 'null' ? null : json[0] === '"' ? stringOf(json) : json;
}

const ESCAPES = /\\(?:ud[89ab]..\\ud[c-f]..|(u0000|ud[89a-f]..)|.)/gi;

/** As in PostgreSQL, a document cannot be taken apart if any of its strings has no form as TEXT. */
export function readable(json: string): string {
  if (!json.includes('\\u')) return json;
  for (const { 1: fault, index } of json.matchAll(ESCAPES)) {
    if (!fault) continue;
    const condition = fault === 'u0000' ? 'untranslatable_character' : undefined;
    throw invalidText(json, JSON_TYPE, `the \\${fault} at character ${index + 1} cannot be read as text`, condition);
  }
  return json;
}
