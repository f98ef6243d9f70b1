// PostgreSQL's text for an array of one dimension: `{1,"a b",NULL}`, or `[0:2]={1,2,3}` with its subscripts.

import { QuoinError } from '../errors.ts';
import { checkJsHeap, JS_BYTES_PER_TERM } from '../js-heap.ts';
import { checkLimit, LIMITS } from '../limits.ts';
import { quoteText } from './value-errors.ts';

export interface ArrayTexts {
  readonly items: (string | null)[];
  /** The first item's subscript. */
  readonly lower: number;
}

const SPACES = ' \t\n\r\v\f';
const BOUNDS = /\[(?:([+-]?\d+):)?([+-]?\d+)\]/y;
const NEEDS_QUOTES = /^(?:null)?$|["\\{}, \t\n\r\v\f]/i;

export function severalDimensions(): QuoinError {
  return new QuoinError('UNSUPPORTED', 'An array of several dimensions is not supported. Use JSONB.');
}

export function formatArray({ items, lower }: ArrayTexts): string {
  const written = items.map((item) =>
    item === null ? 'NULL' : NEEDS_QUOTES.test(item) ? `"${item.replace(/["\\]/g, '\\$&')}"` : item,
  );
  return `${lower === 1 ? '' : `[${lower}:${lower + items.length - 1}]=`}{${written.join()}}`;
}

/** The items' texts, whatever their subscripts. */
export const parseArray = (text: string): (string | null)[] => parseArrayWithBounds(text).items;

export const parseArrayWithBounds = (text: string): ArrayTexts => new ArrayParser(text).parse();

class ArrayParser {
  private at = 0;

  constructor(private readonly text: string) {}

  parse(): ArrayTexts {
    const bounds = this.peek() === '[' ? this.readBounds() : undefined;
    this.expect('{');
    if (this.peek() === '{') throw severalDimensions();
    const items: (string | null)[] = [];
    while (this.peek() !== '}') {
      if (items.length > 0) this.expect(',', '"," or "}"');
      items.push(this.readItem());
      checkLimit(items.length, LIMITS.listItems, 'values in the text of an array');
    }
    if (bounds && bounds.count !== items.length) throw this.malformed(`${bounds.count} items`);
    this.at++;
    if (this.peek() !== undefined) throw this.malformed('nothing more');
    checkJsHeap(items.length * JS_BYTES_PER_TERM, 'An array');
    return { items, lower: bounds?.lower ?? 1 };
  }

  private readBounds(): { lower: number; count: number } {
    BOUNDS.lastIndex = this.at;
    const [written, first = '1', last] = BOUNDS.exec(this.text) ?? [];
    if (!written) throw this.malformed('bounds such as [1:3]');
    const [lower, upper] = [Number(first), Number(last)];
    if ((lower | 0) !== lower || (upper | 0) !== upper)
      throw new QuoinError('LIMIT', `The bounds ${quoteText(written)} of an array do not fit an INTEGER.`);
    if (upper < lower)
      throw new QuoinError('array_subscript_error', `The bounds ${quoteText(written)} of an array are backwards.`);
    this.at += written.length;
    if (this.peek() === '[') throw severalDimensions();
    this.expect('=');
    return { lower, count: upper - lower + 1 };
  }

  private readItem(): string | null {
    const { text } = this;
    const isQuoted = this.peek() === '"';
    if (isQuoted) this.at++;
    const start = this.at;
    const stops = isQuoted ? '"' : ',{}"';
    // Spaces after a bare item do not count, unless they are escaped.
    let [end, hasEscapes] = [start, false];
    while (this.at < text.length && !stops.includes(text[this.at])) {
      const character = text[this.at];
      hasEscapes ||= character === '\\';
      this.at += character === '\\' ? 2 : 1;
      if (isQuoted || !SPACES.includes(character)) end = this.at;
    }
    if (isQuoted) this.expect('"', 'a closing quote');
    else if (end === start) throw this.malformed('an item');
    const item = text.slice(start, end);
    if (hasEscapes) return item.replace(/\\(.)/gs, '$1');
    return !isQuoted && /^null$/i.test(item) ? null : item;
  }

  /** The next character that is not a space. */
  private peek(): string | undefined {
    while (this.at < this.text.length && SPACES.includes(this.text[this.at])) this.at++;
    return this.text[this.at];
  }

  private expect(character: string, description = `"${character}"`): void {
    if (this.peek() !== character) throw this.malformed(description);
    this.at++;
  }

  private malformed(expected: string): QuoinError {
    const place = this.at < this.text.length ? `at character ${this.at + 1}` : 'at its end';
    const message = `${quoteText(this.text)} is not an array: expected ${expected} ${place}. Write it like '{1,2,3}'.`;
    return new QuoinError('invalid_text_representation', message);
  }
}
