import { QuoinError } from '../core/errors.ts';
import { jsonArrayText, jsonObjectText } from '../core/types/jsonb.ts';
import { BYTEA, DOUBLE } from '../core/types/sql-type.ts';
import { jsonbOfValue } from './json-text.ts';
import { inputError, LOAD_LIMITS } from './source-batch.ts';

/** With the `u` flag, this matches a surrogate only where its other half is missing. UTF-8 has no form for that. */
export const HALF_CHARACTER = /\p{Surrogate}/u;
export const HALF_CHARACTER_REASON =
  'a string holds half of a character, as when an emoji is cut in two. Mend it with toWellFormed()';

function storable(text: string): string {
  if (HALF_CHARACTER.test(text)) throw inputError(HALF_CHARACTER_REASON);
  if (text.includes('\0')) throw inputError('a string holds a NUL character, which JSONB cannot store');
  return text;
}

/** How the texts of an array's elements, or of an object's members, are joined. */
interface Layout {
  array(elements: readonly string[]): string;
  object(members: ReadonlyMap<string, string>): string;
}

const AS_JSONB: Layout = { array: jsonArrayText, object: jsonObjectText };
const COMPACT: Layout = {
  array: (elements) => `[${elements}]`,
  object: (members) => `{${Array.from(members, ([key, value]) => `${JSON.stringify(key)}:${value}`)}}`,
};

/** A JS value as JSONB text. It follows `JSON.stringify`, but keeps bigints, Maps, Sets, bytes and NaN. */
export const jsonbOfJs = (value: unknown): string => textOf(value, AS_JSONB, []);
/** The same with no spaces, and with keys in their own order. */
export const jsonOfJs = (value: unknown): string => textOf(value, COMPACT, []);

function textOf(value: unknown, layout: Layout, ancestors: object[]): string {
  if (typeof value === 'string') return JSON.stringify(storable(value));
  if (typeof value === 'number') return jsonbOfValue(value, DOUBLE);
  if (typeof value === 'bigint' || typeof value === 'boolean') return String(value);
  if (typeof value !== 'object' || value === null) return 'null';
  if (value instanceof Uint8Array) return jsonbOfValue(value, BYTEA);
  if (ancestors.length >= LOAD_LIMITS.nesting) {
    if (new Set(ancestors).size < ancestors.length) throw inputError('the value contains itself');
    throw new QuoinError('LIMIT', `a value may be nested at most ${LOAD_LIMITS.nesting} levels deep`);
  }
  ancestors.push(value);
  const json = containerText(value, layout, ancestors);
  ancestors.pop();
  return json;
}

function containerText(value: object, layout: Layout, ancestors: object[]): string {
  if ('toJSON' in value && typeof value.toJSON === 'function') return textOf(value.toJSON(), layout, ancestors);
  if (Array.isArray(value) || value instanceof Set || ArrayBuffer.isView(value)) {
    return layout.array(Array.from(value as Iterable<unknown>, (item) => textOf(item, layout, ancestors)));
  }
  const members = new Map<string, string>();
  for (const [key, member] of value instanceof Map ? value : Object.entries(value)) {
    const isLeftOut = member === undefined || typeof member === 'function' || typeof member === 'symbol';
    if (!isLeftOut) members.set(storable(String(key)), textOf(member, layout, ancestors));
  }
  return layout.object(members);
}
