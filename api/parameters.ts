import { QuoinError } from '../core/errors.ts';
import { checkLimit, LIMITS } from '../core/limits.ts';
import type { Parameter, ScalarParameter } from '../core/types/parameter.ts';
import { jsonOfJs } from '../formats/js-json.ts';
import { locatedError } from '../formats/source-batch.ts';
import { SqlFragment } from './sql.ts';

/** What is taken for JSON. A promise, say, would only be `{}`. */
const DOCUMENT_TAGS = /^\[object (?:Object|Array|Map|Set)\]$/;

/** Throws INPUT for a value that SQL has no place for. */
export function toParameter(value: unknown): Parameter {
  if (!Array.isArray(value)) return toScalarParameter(value);
  checkLimit(value.length, LIMITS.listItems, 'values in an array parameter');
  return { kind: 'array', items: Array.from(value, toScalarParameter) };
}

function toScalarParameter(value: unknown): ScalarParameter {
  if (value === null) return { kind: 'null' };
  if (typeof value === 'string') return { kind: 'string', text: value };
  if (typeof value === 'number') return { kind: 'number', text: Object.is(value, -0) ? '-0' : String(value) };
  if (typeof value === 'bigint') return { kind: 'bigint', text: String(value) };
  if (typeof value === 'boolean') return { kind: 'boolean', text: String(value) };
  // Tags, unlike instanceof, also recognise values made in another realm, such as a test runner's sandbox.
  const tag = Object.prototype.toString.call(value);
  if (tag === '[object Uint8Array]') return { kind: 'bytes', bytes: new Uint8Array(value as Uint8Array) };
  if (tag === '[object Date]') {
    const epochMillis = (value as Date).getTime();
    if (Number.isNaN(epochMillis)) throw new QuoinError('INPUT', 'A parameter is an invalid Date.');
    return { kind: 'date', epochMillis };
  }
  if (value === undefined) throw new QuoinError('INPUT', 'A parameter is undefined. Pass null for SQL NULL.');
  if (DOCUMENT_TAGS.test(tag)) return { kind: 'json', text: parameterJson(value) };
  const what = typeof value === 'object' ? `a ${tag.slice('[object '.length, -1)}` : `of type ${typeof value}`;
  throw new QuoinError(
    'INPUT',
    `A parameter is ${what}. Pass null, a boolean, number, bigint, string, Date, Uint8Array, object or array.`,
  );
}

function parameterJson(value: unknown): string {
  if (value instanceof SqlFragment)
    throw new QuoinError('INPUT', 'A parameter is a sql`…` fragment. Put it inside another.');
  try {
    return jsonOfJs(value);
  } catch (error) {
    throw error instanceof QuoinError ? locatedError('A parameter', error) : error;
  }
}
