import { QuoinError } from '../errors.ts';
import { type SqlType, type TextType, typeName } from './sql-type.ts';
import { quoteText } from './value-errors.ts';

export const LONGEST_DECLARED_LENGTH = 10_485_760;

const PLAIN_TEXT: TextType = { kind: 'text' };

/** A type's length, padding and collation. Other kinds have none. */
export const modifiersOf = (type: SqlType): TextType => (type.kind === 'text' ? (type as TextType) : PLAIN_TEXT);

/** Whether values are held with trailing spaces that do not count: a CHAR without a length. */
export function holdsPadding(type: SqlType): boolean {
  const { form, length } = modifiersOf(type);
  return form === 'char' && length === undefined;
}

/** Like `typeName`, but it tells collations apart. */
export function typeKey(type: SqlType): string {
  if (type.kind === 'array') return `${typeKey(type.item)}[]`;
  const { collation } = modifiersOf(type);
  return collation === undefined ? typeName(type) : `${typeName(type)} ${collation}`;
}

export function withoutPadding(text: string): string {
  let end = text.length;
  while (text[end - 1] === ' ') end--;
  return text.slice(0, end);
}

export function firstCharacters(text: string, count: number): string {
  if (text.length <= count) return text;
  let end = 0;
  for (let left = count; left > 0 && end < text.length; left--) end += (text.codePointAt(end) ?? 0) > 0xffff ? 2 : 1;
  return text.slice(0, end);
}

/** Cuts a text to its type's length, which it may exceed only by spaces. */
export function withinLength(text: string, type: SqlType): string {
  const kept = firstCharacters(text, modifiersOf(type).length ?? text.length);
  if (withoutPadding(text).length <= kept.length) return kept;
  throw new QuoinError('string_data_right_truncation', `${quoteText(text)} is too long for ${typeName(type)}.`);
}
