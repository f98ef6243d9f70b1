import { QuoinError } from '../errors.ts';
import { formatDecimal, readExactNumber } from './decimal.ts';
import { JSONB } from './sql-type.ts';
import { invalidText } from './value-errors.ts';

const MAX_DEPTH = 1000;
const SPACE = /[ \t\n\r]*/y;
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
  const sorted = Array.from(members, ([key, value]) => ({ bytes: Buffer.from(key), key, value })).sort(
    (a, b) => a.bytes.length - b.bytes.length || Buffer.compare(a.bytes, b.bytes),
  );
  return `{${sorted.map(({ key, value }) => `${JSON.stringify(key)}: ${value}`).join(', ')}}`;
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
  const take = (pattern: RegExp): string => {
    pattern.lastIndex = position;
    const match = pattern.exec(text)?.[0] ?? refuse();
    position += match.length;
    return match;
  };
  const skip = (mark: string): boolean => {
    take(SPACE);
    if (text[position] !== mark) return false;
    position++;
    return true;
  };
  const readString = (): string => {
    const start = position - 1;
    const end = endOfJsonString(text, start);
    let value: string;
    try {
      value = JSON.parse(text.slice(start, end));
    } catch {
      return refuse();
    }
    if (NOT_STORABLE.test(value)) refuse();
    position = end;
    return value;
  };
  const readList = (close: string, readItem: () => void): void => {
    if (skip(close)) return;
    do readItem();
    while (skip(','));
    if (!skip(close)) refuse();
  };
  const readValue = (depth: number): string => {
    if (depth > MAX_DEPTH) throw new QuoinError('LIMIT', `JSON may be nested at most ${MAX_DEPTH} levels deep.`);
    if (skip('"')) return JSON.stringify(readString());
    if (skip('[')) {
      const elements: string[] = [];
      readList(']', () => elements.push(readValue(depth + 1)));
      return jsonArrayText(elements);
    }
    if (skip('{')) {
      const members = new Map<string, string>();
      readList('}', () =>
        members.set(skip('"') ? readString() : refuse(), skip(':') ? readValue(depth + 1) : refuse()),
      );
      return jsonObjectText(members);
    }
    const scalar = take(SCALAR);
    if (!/^-0|\d[eE]/.test(scalar)) return scalar;
    const { unscaled, scale } = readExactNumber(scalar) ?? refuse();
    return formatDecimal(unscaled, scale);
  };
  const canonical = readValue(0);
  take(SPACE);
  return position === text.length ? canonical : refuse();
}
