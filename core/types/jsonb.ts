import { tapeOfText, textOfTape } from '../json/convert.ts';
import { FAULT, jsonError } from '../json/faults.ts';

// JSONB values in JavaScript, where they are PostgreSQL's text.

/** ASCII that JSON writes as it is. */
const PLAIN_TEXT = /^[ !#-[\]-~]*$/;

/** The position after the string whose opening quote is at `start`, or past the text if it is never closed. */
export function endOfJsonString(text: string, start: number): number {
  let position = start + 1;
  while (position < text.length && text[position] !== '"') position += text[position] === '\\' ? 2 : 1;
  return position + 1;
}

/** A text as a JSONB string. TEXT may hold a NUL, but a document with one could not be read again. */
export function jsonString(text: string): string {
  const nul = text.indexOf('\0');
  if (nul >= 0) throw jsonError(FAULT.nul, JSON.stringify(text), [...JSON.stringify(text.slice(0, nul))].length);
  return JSON.stringify(text);
}

/** Writes an object from its members' canonical texts. PostgreSQL orders keys by length in bytes, then by bytes. */
export function jsonObjectText(members: ReadonlyMap<string, string>): string {
  const keys = [...members.keys()];
  const arePlain = keys.every((key) => PLAIN_TEXT.test(key));
  let text = '';
  for (const key of keys.sort(arePlain ? compareAsciiKeys : compareKeys)) {
    text += `${text && ', '}${arePlain ? `"${key}"` : jsonString(key)}: ${members.get(key)}`;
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

/** Checks JSON and rewrites it as PostgreSQL prints JSONB. */
export function canonicalJson(text: string): string {
  return textOfTape(tapeOfText(text));
}

/** The same for the text of a finite float, most of which stay as they are. */
export function canonicalNumber(text: string): string {
  return text === '-0' || text.includes('e') ? canonicalJson(text) : text;
}

const STRING_OR_FRACTION = /"[^"\\]*(?:\\.[^"\\]*)*"|\.\d+/g;

/** Canonical texts of equal documents differ only in the zeros that end their numbers. */
export function withoutTrailingZeros(json: string): string {
  return json.replace(STRING_OR_FRACTION, (token) => {
    let end = token.length;
    while (token[end - 1] === '0') end--;
    return end === 1 ? '' : token.slice(0, end);
  });
}

/** In canonical text, the elements of an array, or the `"key": value` pairs of an object. */
export function itemsOf(json: string): string[] {
  const items: string[] = [];
  let [start, depth] = [1, 0];
  for (let position = 1; position < json.length - 1; position++) {
    const mark = json[position];
    if (mark === '"') position = endOfJsonString(json, position) - 1;
    else if (mark === '{' || mark === '[') depth++;
    else if (mark === '}' || mark === ']') depth--;
    else if (mark === ',' && depth === 0) {
      items.push(json.slice(start, position));
      start = position + ', '.length;
    }
  }
  return json.length > 2 ? [...items, json.slice(start, -1)] : items;
}
