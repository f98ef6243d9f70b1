import { QuoinError } from '../errors.ts';
import { type SqlType, typeName } from './sql-type.ts';
import { finiteRangeOf } from './value.ts';

const LONGEST_QUOTE = 80;

/** Shows a user's text in a message: escaped, and cut if it is long. */
export function quoteText(text: string): string {
  return JSON.stringify(text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text);
}

export function invalidText(text: string, type: SqlType, hint?: string): QuoinError {
  return new QuoinError('DATA', `${quoteText(text)} is not a valid ${typeName(type)}${hint ? `: ${hint}` : ''}.`);
}

export function outOfRangeMessage(type: SqlType, what = 'A value'): string {
  return `${what} is out of range for ${typeName(type)}.`;
}

export function outOfRange(type: SqlType, text?: string): QuoinError {
  return new QuoinError('DATA', outOfRangeMessage(type, text === undefined ? undefined : quoteText(text)));
}

/** Returns the value if it is a finite value of its type. `text` is what the user wrote, if anything. */
export function withinType(value: bigint, type: SqlType, text?: string): bigint {
  const range = finiteRangeOf(type);
  if (range && (value < range.min || value > range.max)) throw outOfRange(type, text);
  return value;
}
