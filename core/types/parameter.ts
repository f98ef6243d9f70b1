import { QuoinError } from '../errors.ts';
import { checkLimit, LIMITS } from '../limits.ts';

/** A value with no SQL type yet. Numbers travel as their shortest decimal text, which keeps 0.1 exact. */
export type ScalarParameter =
  | { readonly kind: 'null' }
  | { readonly kind: 'boolean' | 'number' | 'bigint' | 'string'; readonly text: string }
  | { readonly kind: 'date'; readonly epochMillis: number }
  | { readonly kind: 'bytes'; readonly bytes: Uint8Array };

/** The value of a `$n`, as plain data that can cross threads. */
export type Parameter = ScalarParameter | { readonly kind: 'array'; readonly items: readonly ScalarParameter[] };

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
  const what = Array.isArray(value) ? 'a nested array' : `of type ${typeof value}`;
  throw new QuoinError(
    'INPUT',
    `A parameter is ${what}. Pass null, a boolean, number, bigint, string, Date or Uint8Array, or an array of those.`,
  );
}

/** Text that is equal for equal parameters. */
export function parameterKey(parameter: Parameter): string {
  if (parameter.kind === 'array') return JSON.stringify(parameter.items.map(parameterKey));
  if (parameter.kind === 'bytes') return `bytes ${Buffer.from(parameter.bytes).toString('latin1')}`;
  return `${parameter.kind} ${'text' in parameter ? parameter.text : 'epochMillis' in parameter ? parameter.epochMillis : ''}`;
}
