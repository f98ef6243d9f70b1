import { QuoinError } from '../errors.ts';
import { endOfJsonString } from '../types/jsonb.ts';
import { quoteText } from '../types/value-errors.ts';
import { bufferOf, codesOf, isValid } from '../vectors/read.ts';
import type { Vector } from '../vectors/vector.ts';

/** A JS number holds every whole number that has fewer digits. */
const UNSAFE_DIGITS = 16;
const STRING_START_OR_NUMBER = /"|[\d.][\d.eE+-]*/g;
const WHOLE_NUMBER = /^(\d+)(?:\.0*)?$/;

/** As with a BIGINT, a whole number in a JSON column that `JSON.parse` would turn into another is an error. */
export function checkJsonNumbers(vector: Vector, rowCount: number, column: string): void {
  if (vector.layout !== 'bytes' && vector.layout !== 'dictionary') return;
  const { offsets, values } = vector.layout === 'bytes' ? vector : vector.dictionary;
  const codes = vector.layout === 'dictionary' ? codesOf(vector) : undefined;
  for (let row = 0; row < rowCount; row++) {
    if (!isValid(vector.validity, row)) continue;
    const entry = codes ? codes[row] : row;
    if (!hasLongDigitRun(values, offsets[entry], offsets[entry + 1])) continue;
    const rounded = firstRoundedNumber(bufferOf(values).toString('latin1', offsets[entry], offsets[entry + 1]));
    if (rounded === undefined) continue;
    throw new QuoinError(
      'numeric_value_out_of_range',
      `Column ${JSON.stringify(column)} holds JSON with the number ${quoteText(rounded)}, which a JS number cannot hold exactly. Pass { exact: true } to get JSON text.`,
    );
  }
}

const isDigit = (byte: number): boolean => byte >= 0x30 && byte <= 0x39;

/** It looks back from where a run would end, and so skips most of the bytes. */
function hasLongDigitRun(bytes: Uint8Array, start: number, end: number): boolean {
  for (let last = start + UNSAFE_DIGITS - 1; last < end; ) {
    let index = last;
    while (index > last - UNSAFE_DIGITS && isDigit(bytes[index])) index--;
    if (index === last - UNSAFE_DIGITS) return true;
    last = index + UNSAFE_DIGITS;
  }
  return false;
}

function firstRoundedNumber(text: string): string | undefined {
  const tokens = STRING_START_OR_NUMBER;
  tokens.lastIndex = 0;
  for (let token = tokens.exec(text); token; token = tokens.exec(text)) {
    const [written] = token;
    if (written === '"') tokens.lastIndex = endOfJsonString(text, token.index);
    else if (written.length >= UNSAFE_DIGITS && isRounded(written)) return written;
  }
  return undefined;
}

/** A number survives if JS prints the same digits for it, as it does for 1e21 written out in full. */
function isRounded(written: string): boolean {
  const digits = WHOLE_NUMBER.exec(written)?.[1];
  if (digits === undefined) return false;
  const [mantissa, exponent] = Number(digits).toExponential().split('e');
  return mantissa.replace('.', '').padEnd(Number(exponent) + 1, '0') !== digits;
}
