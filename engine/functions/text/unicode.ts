import { QuoinError } from '../../../core/errors.ts';
import { BOOLEAN, TEXT } from '../../../core/types/sql-type.ts';
import { hosted, NEVER_FAILS, scalar } from '../define.ts';
import type { ScalarFunction } from '../definition.ts';

// Unicode's normal forms and escapes.

function normalize(text: string, form: string = 'NFC'): string {
  if (!/^NFK?[CD]$/i.test(form))
    throw new QuoinError('invalid_parameter_value', 'The normal form must be NFC, NFD, NFKC or NFKD.');
  return text.normalize(form.toUpperCase());
}

const isNormalized = (text: string, form?: string): boolean => normalize(text, form) === text;

const ESCAPE = /\\(?:\\|u?([\da-fA-F]{4})|\+([\da-fA-F]{6})|U([\da-fA-F]{8}))?/g;

function unistr(text: string): string {
  const result = text.replace(ESCAPE, (written, short?: string, long?: string, longest?: string) => {
    if (written === '\\\\') return '\\';
    const code = Number.parseInt(short ?? long ?? longest ?? '', 16);
    if (Number.isNaN(code))
      throw new QuoinError(
        'invalid_unicode_escape',
        String.raw`A Unicode escape is \XXXX, \+XXXXXX, \uXXXX or \UXXXXXXXX.`,
      );
    if (code === 0 || code > 0x10ffff)
      throw new QuoinError('invalid_parameter_value', `No character has the code ${written}.`);
    return String.fromCodePoint(code);
  });
  if (/\p{Cs}/u.test(result)) throw new QuoinError('invalid_unicode_escape', 'Half of a surrogate pair stands alone.');
  return result;
}

export const UNICODE: readonly ScalarFunction[] = [
  scalar('normalize', ['text'], TEXT, hosted(normalize), NEVER_FAILS),
  scalar('normalize', ['text', 'text'], TEXT, hosted(normalize)),
  scalar('is_normalized', ['text'], BOOLEAN, hosted(isNormalized), NEVER_FAILS),
  scalar('is_normalized', ['text', 'text'], BOOLEAN, hosted(isNormalized)),
  scalar(
    'unicode_assigned',
    ['text'],
    BOOLEAN,
    hosted((text: string) => !/\p{Cn}/u.test(text)),
    NEVER_FAILS,
  ),
  scalar('unistr', ['text'], TEXT, hosted(unistr)),
];
