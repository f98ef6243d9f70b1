import { errorOf, type Fault, fault, QuoinError } from '../errors.ts';
import type { Condition } from '../sql-states.ts';
import { type SqlType, typeName } from './sql-type.ts';
import { finiteRangeOf } from './value.ts';

const LONGEST_QUOTE = 80;

/** Shows a user's text in a message: escaped, and cut if it is long. */
export function quoteText(text: string): string {
  return JSON.stringify(text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text);
}

function isTemporal({ kind }: SqlType): boolean {
  return kind === 'date' || kind === 'interval' || kind.startsWith('time');
}

export function invalidText(
  text: string,
  type: SqlType,
  hint?: string,
  condition: Condition = isTemporal(type) ? 'invalid_datetime_format' : 'invalid_text_representation',
): QuoinError {
  return new QuoinError(condition, `${quoteText(text)} is not a valid ${typeName(type)}${hint ? `: ${hint}` : ''}.`);
}

export function overflowOf(type: SqlType, what = 'A value'): Fault {
  const condition = isTemporal(type) ? 'datetime_field_overflow' : 'numeric_value_out_of_range';
  return fault(condition, `${what} is out of range for ${typeName(type)}.`);
}

export function outOfRange(type: SqlType, text?: string): QuoinError {
  return errorOf(overflowOf(type, text === undefined ? undefined : quoteText(text)));
}

/** Returns the value if it is a finite value of its type. `text` is what the user wrote, if anything. */
export function withinType(value: bigint, type: SqlType, text?: string): bigint {
  const range = finiteRangeOf(type);
  if (range && (value < range.min || value > range.max)) throw outOfRange(type, text);
  return value;
}
