import { parseArray } from '../../core/types/parse-array.ts';
import type { SqlType } from '../../core/types/sql-type.ts';

/** Documents and byte strings are read in linear time, and are often long. */
const LONGEST_DOCUMENT = 64 * 1024;
const LONGEST_SCALAR = 1024;
const LONGEST_PATH = 16 * 1024;
const LARGE_EXPONENT = /(?:^|[\s,:[])-?[\d.]+e[+-]?(\d{2,})(?=[\s,\]}]|$)/gi;

/** The most bytes that JSON text can take as JSONB, which spaces it out and spells a number such as `1e9999` in full. */
export function bytesAsJsonb(text: string): number {
  let bytes = 4 * Buffer.byteLength(text);
  if (/e[+-]?\d\d/i.test(text)) for (const [, exponent] of text.matchAll(LARGE_EXPONENT)) bytes += Number(exponent);
  return bytes;
}

/** Whether reading the text as a type could hold up the planner. Such a literal is cast when the query runs. */
export function isCostlyToRead(text: string, type: SqlType): boolean {
  const { kind } = type;
  if (kind === 'array') return parseArray(text).some((item) => item !== null && isCostlyToRead(item, type.item));
  if (kind === 'text') return false;
  if (kind === 'bytea' || kind === 'json') return text.length > LONGEST_DOCUMENT;
  if (kind === 'jsonpath') return text.length > LONGEST_PATH;
  if (kind !== 'jsonb') return text.length > LONGEST_SCALAR;
  return text.length > LONGEST_DOCUMENT || bytesAsJsonb(text) > 8 * text.length + LONGEST_SCALAR;
}
