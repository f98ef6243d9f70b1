import { QuoinError } from '../errors.ts';
import { checkLimit } from '../limits.ts';
import type { Condition } from '../sql-states.ts';
import { canonicalJson } from '../types/jsonb.ts';
import { quoteText } from '../types/value-errors.ts';
import { PATH_LIMITS } from './tree.ts';

export interface Token {
  readonly kind: 'mark' | 'word' | 'string' | 'variable' | 'integer' | 'number' | 'end';
  /** Without quotes and escapes. A number is as JSONB writes it. */
  readonly text: string;
  readonly start: number;
}

const BLANKS = /(?:[ \t\n\r\f]+|\/\*[\s\S]*?\*\/)*/y;
const MARK = /&&|\|\||\*\*|<=|>=|==|<>|!=|[?%$.[\]{}()|&!=<>@#,*:+/-]/y;
const WORD_CHARACTERS = /[^?%$.[\]{}()|&!=<>@#,*:+/\\" \t\n\r\f-]+/y;
const STRING_CHARACTERS = /[^"\\]+/y;
const IN_OTHER_BASE = /0(?:x[\da-f](?:_?[\da-f])*|o[0-7](?:_?[0-7])*|b[01](?:_?[01])*)/iy;
const DIGITS = String.raw`\d(?:_?\d)*`;
const DECIMAL = new RegExp(
  String.raw`(?:(?:0|[1-9](?:_?\d)*)(?:\.(?:${DIGITS})?)?|\.${DIGITS})(?:e[+-]?${DIGITS})?`,
  'iy',
);
const ESCAPE = /\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|u\{[\da-fA-F]{1,6}\}|[^xu\n])/uy;
const ESCAPED: Readonly<Record<string, string>> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };
const SHOWN_CHARACTERS = 20;

/** Cuts the text of a path into tokens, one ahead of its reader. */
export class Scanner {
  token: Token;
  private position = 0;
  private numberCharacters = 0;

  constructor(private readonly text: string) {
    checkLimit(text.length, PATH_LIMITS.characters, 'characters in a JSON path');
    this.token = this.scan();
  }

  advance(): Token {
    const { token } = this;
    this.token = this.scan();
    return token;
  }

  /** The error for a fault at a place, by default that of the next token. */
  fault(
    reason: string,
    start = this.token.start,
    condition: Condition | 'SYNTAX' | 'UNSUPPORTED' = 'SYNTAX',
  ): QuoinError {
    const { text } = this;
    const character = text.slice(0, start).replace(/[\udc00-\udfff]/g, '').length + 1;
    const place =
      start < text.length
        ? `character ${character}, ${quoteText(text.slice(start, start + SHOWN_CHARACTERS))}`
        : 'its end';
    return new QuoinError(condition, `The JSON path ${quoteText(text)} goes wrong at ${place}: ${reason}.`);
  }

  private scan(): Token {
    this.take(BLANKS);
    const start = this.position;
    const token = (kind: Token['kind'], text: string): Token => ({ kind, text, start });
    if (start === this.text.length) return token('end', '');
    if (this.text.startsWith('/*', start)) throw this.fault('the comment is not closed', start);
    if (this.text[start] === '"') return token('string', this.string());
    const number = this.take(IN_OTHER_BASE) ?? this.take(DECIMAL);
    if (number) return token(/^0[xob]|^[\d_]+$/i.test(number) ? 'integer' : 'number', this.number(number, start));
    const mark = this.take(MARK);
    if (!mark) return token('word', this.characters(WORD_CHARACTERS));
    if (mark !== '$') return token('mark', mark === '<>' ? '!=' : mark);
    const name = this.text[this.position] === '"' ? this.string() : this.take(WORD_CHARACTERS);
    return name === undefined ? token('mark', mark) : token('variable', name);
  }

  private number(written: string, start: number): string {
    if (this.take(WORD_CHARACTERS)) throw this.fault('a number runs into other characters', start);
    const plain = written.replaceAll('_', '');
    const json = /^0[xob]/i.test(plain) ? String(BigInt(plain)) : plain.replace(/^\./, '0.').replace(/\.(?!\d)/, '');
    const spelled = /e/i.test(json) ? canonicalJson(json) : json;
    this.numberCharacters += spelled.length;
    checkLimit(this.numberCharacters, PATH_LIMITS.characters, 'digits in a JSON path');
    return spelled;
  }

  private string(): string {
    const start = this.position++;
    const text = this.characters(STRING_CHARACTERS);
    if (this.text[this.position++] !== '"') throw this.fault('the string is not closed', start);
    return text;
  }

  /** A run of plain characters and escapes. */
  private characters(plain: RegExp): string {
    const start = this.position;
    let text = this.take(plain) ?? '';
    while (this.text[this.position] === '\\') text += this.escape() + (this.take(plain) ?? '');
    if (text.includes('\0')) throw this.fault('text cannot hold \\u0000', start, 'untranslatable_character');
    if (!/\p{Surrogate}/u.test(text)) return text;
    throw this.fault('it has half of a surrogate pair', start, 'invalid_text_representation');
  }

  private escape(): string {
    const start = this.position;
    const written = this.take(ESCAPE)?.slice(1);
    if (written === undefined) throw this.fault('the escape is not complete', start);
    if (!/^[xu]/.test(written)) return ESCAPED[written] ?? written;
    const code = Number.parseInt(written.replace(/[xu{}]/g, ''), 16);
    if (code > 0x10ffff) throw this.fault('there is no such character', start);
    return String.fromCodePoint(code);
  }

  private take(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.position;
    const match = pattern.exec(this.text)?.[0];
    if (match !== undefined) this.position = pattern.lastIndex;
    return match;
  }
}
