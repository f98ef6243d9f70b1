import { QuoinError } from '../../../core/errors.ts';
import { invalidRegex } from './syntax.ts';

const SIMILAR_MARKS: ReadonlyMap<string, string> = new Map(Object.entries({ '%': '.*', _: '.', '(': '(?:' }));

/** The regular expression that a SIMILAR TO pattern stands for. Escaped double quotes mark its one group. */
export function similarToRegex(pattern: string, escapeMark = '\\'): string {
  if ([...escapeMark].length > 1)
    throw new QuoinError('invalid_escape_sequence', 'The ESCAPE of SIMILAR TO must be one character, or empty.');
  const separators = ['){1,1}?(', '){1,1}(?:'];
  let [body, isEscaped, brackets] = ['', false, 0];
  for (const character of pattern) {
    if (isEscaped) {
      const separator = character === '"' && brackets === 0 ? separators.shift() : `\\${character}`;
      if (!separator) throw invalidRegex('it has more than two escaped double quotes');
      body += separator;
      isEscaped = false;
    } else if (character === escapeMark) isEscaped = true;
    else if (brackets > 0 || character === '[') {
      if (character === '[') brackets++;
      if (character === ']' && !/\[\^?$/.test(body.slice(-2))) brackets--;
      body += character === '\\' ? '\\\\' : character;
    } else {
      body += SIMILAR_MARKS.get(character) ?? character.replace(/[\\.^$]/, '\\$&');
    }
  }
  return `^(?:${body})$`;
}
