import { QuoinError } from '../errors.ts';
import { formatDecimal, readExactNumber } from './decimal.ts';
import { JSONB } from './sql-type.ts';
import { invalidText } from './value-errors.ts';

const MAX_DEPTH = 1000;
const SPACES = ' \t\n\r';
/** ASCII that JSON writes as it is. */
const PLAIN_TEXT = /^[ !#-[\]-~]*$/;
const SCALAR = /true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const NOT_STORABLE = /[\0\p{Surrogate}]/u;

/** The position after the string whose opening quote is at `start`, or past the text if it is never closed. */
export function endOfJsonString(text: string, start: number): number {
  let position = start + 1;
  while (position < text.length && text[position] !== '"') position += text[position] === '\\' ? 2 : 1;
  return position + 1;
}

/** Writes an object from its members' canonical texts. PostgreSQL orders keys by length in bytes, then by bytes. */
export function jsonObjectText(members: ReadonlyMap<string, string>): string {
  const keys = [...members.keys()];
  const arePlain = keys.every((key) => PLAIN_TEXT.test(key));
  let text = '';
  for (const key of keys.sort(arePlain ? compareAsciiKeys : compareKeys)) {
    text += `${text && ', '}${arePlain ? `"${key}"` : JSON.stringify(key)}: ${members.get(key)}`;
  }
  return `{${text}}`;
}

function compareAsciiKeys(a: string, b: string): number {
  return a.length - b.length || (a < b ? -1 : 1);
}

function compareKeys(a: string, b: string): number {
  return Buffer.byteLength(a) - Buffer.byteLength(b) || Buffer.compare(Buffer.from(a), Buffer.from(b));
}

export function jsonArrayText(elements: readonly string[]): string {
  return `[${elements.join(', ')}]`;
}

/** Checks JSON and rewrites it as PostgreSQL prints JSONB. `JSON.parse` would lose the digits of long numbers. */
export function canonicalJson(text: string): string {
  let position = 0;
  const refuse = (): never => {
    throw invalidText(text, JSONB, `it goes wrong at character ${Math.min(position, text.length) + 1}`);
  };
  const skipSpace = (): void => {
    while (position < text.length && SPACES.includes(text[position])) position++;
  };
  const skip = (mark: string): boolean => {
    skipSpace();
    if (text[position] !== mark) return false;
    position++;
    return true;
  };
  /** Gives a string's content, and its canonical text. */
  const readString = (): [content: string, json: string] => {
    const end = endOfJsonString(text, position - 1);
    const written = text.slice(position - 1, end);
    let content = written.slice(1, -1);
    const isPlain = end <= text.length && PLAIN_TEXT.test(content);
    try {
      if (!isPlain) content = JSON.parse(written);
    } catch {
      refuse();
    }
    if (!isPlain && NOT_STORABLE.test(content)) refuse();
    position = end;
    return [content, isPlain ? written : JSON.stringify(content)];
  };
  const readList = (close: string, readItem: () => void): void => {
    if (skip(close)) return;
    do readItem();
    while (skip(','));
    if (!skip(close)) refuse();
  };
  const readValue = (depth: number): string => {
    if (depth > MAX_DEPTH) throw new QuoinError('LIMIT', `JSON may be nested at most ${MAX_DEPTH} levels deep.`);
    if (skip('"')) return readString()[1];
    if (skip('[')) {
      const elements: string[] = [];
      readList(']', () => elements.push(readValue(depth + 1)));
      return jsonArrayText(elements);
    }
    if (skip('{')) {
      const members = new Map<string, string>();
      readList('}', () =>
        members.set(skip('"') ? readString()[0] : refuse(), skip(':') ? readValue(depth + 1) : refuse()),
      );
      return jsonObjectText(members);
    }
    SCALAR.lastIndex = position;
    const scalar = SCALAR.exec(text)?.[0] ?? refuse();
    position += scalar.length;
    if (!/^-0|\d[eE]/.test(scalar)) return scalar;
    const { unscaled, scale } = readExactNumber(scalar) ?? refuse();
    return formatDecimal(unscaled, scale);
  };
  const canonical = readValue(0);
  skipSpace();
  return position === text.length ? canonical : refuse();
}
