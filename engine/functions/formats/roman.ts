import { QuoinError } from '../../../core/errors.ts';
import { quoteText } from '../../../core/types/value-errors.ts';

// Roman numerals, for the number template RN.

export const ROMAN_WIDTH = 15;
const MOST = 3999;
const FORMS = ['', 'a', 'aa', 'aaa', 'ab', 'b', 'ba', 'baa', 'baaa', 'ac'];
const LETTERS = 'IVXLCDM';

export function toRoman(number: number): string {
  if (!(number >= 1 && number <= MOST)) return '#'.repeat(ROMAN_WIDTH);
  const digits = [...String(number)].reverse();
  const parts = digits.map((digit, place) =>
    FORMS[Number(digit)].replace(/./g, (letter) => LETTERS[2 * place + 'abc'.indexOf(letter)]),
  );
  return parts.reverse().join('');
}

/** Reads the numeral that a text starts with. */
export function fromRoman(text: string): number {
  const numeral = /^\s*([ivxlcdm]{0,15})/i.exec(text)?.[1].toUpperCase() ?? '';
  const values = Array.from(numeral, (letter) => [1, 5, 10, 50, 100, 500, 1000][LETTERS.indexOf(letter)]);
  const number = values.reduce((sum, value, place) => sum + (value < values[place + 1] ? -value : value), 0);
  if (toRoman(number) === numeral) return number;
  throw new QuoinError('invalid_text_representation', `${quoteText(text)} is not a Roman numeral.`);
}
