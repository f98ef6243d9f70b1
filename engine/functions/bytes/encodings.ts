import { QuoinError } from '../../../core/errors.ts';
import { parseEscapedBytes, parseHex } from '../../../core/types/parse-value.ts';
import { BYTEA, INTEGER, TEXT } from '../../../core/types/sql-type.ts';
import { invalidText, quoteText } from '../../../core/types/value-errors.ts';
import { hosted, scalar } from '../define.ts';
import type { ScalarFunction } from '../definition.ts';

// Bytes as text: in an encoding such as base64, or in a character set.

function unknownEncoding(name: string): QuoinError {
  return new QuoinError(
    'invalid_parameter_value',
    `The encoding ${quoteText(name)} is not known. Use 'hex', 'base64', 'base64url', 'base32hex' or 'escape'.`,
  );
}

/** Cuts a run of bits anew, from pieces of one width into pieces of another. Bits left over are dropped. */
function regrouped(pieces: Uint8Array, from: number, to: number): Uint8Array {
  const result = new Uint8Array(Math.floor((pieces.length * from) / to));
  let [held, bits, count] = [0, 0, 0];
  for (const piece of pieces) {
    held = (held << from) | piece;
    for (bits += from; bits >= to; bits -= to) result[count++] = (held >> (bits - to)) & ((1 << to) - 1);
  }
  return result;
}

const BASE32_DIGITS = Buffer.from('0123456789ABCDEFGHIJKLMNOPQRSTUV');

function toBase32(bytes: Uint8Array): string {
  const count = Math.ceil((bytes.length * 8) / 5);
  const digits = regrouped(Buffer.concat([bytes], bytes.length + 1), 8, 5).map((digit) => BASE32_DIGITS[digit]);
  return Buffer.from(digits)
    .toString('latin1', 0, count)
    .padEnd(8 * Math.ceil(count / 8), '=');
}

function fromBase32(text: string): Uint8Array {
  const [, digits, padding] = /^([\da-v]*)(=*)$/i.exec(text.replace(/[ \t\n\r]/g, '')) ?? [];
  if (digits === undefined || (padding && ![2, 4, 5, 7].includes(digits.length % 8)))
    throw invalidText(text, BYTEA, 'expected base32hex', 'invalid_parameter_value');
  return regrouped(
    Buffer.from(digits.toUpperCase()).map((digit) => BASE32_DIGITS.indexOf(digit)),
    5,
    8,
  );
}

function encode(bytes: Uint8Array, encoding: string): string {
  const buffer = Buffer.from(bytes);
  switch (encoding.toLowerCase()) {
    case 'hex':
      return buffer.toString('hex');
    case 'base64':
      return buffer.toString('base64').replace(/.{75}[^=]/g, '$&\n');
    case 'base64url':
      return buffer.toString('base64url');
    case 'base32hex':
      return toBase32(bytes);
    case 'escape':
      return buffer
        .toString('latin1')
        .replace(
          /[\0\x80-\xff\\]/g,
          (byte) => `\\${byte === '\\' ? byte : byte.charCodeAt(0).toString(8).padStart(3, '0')}`,
        );
    default:
      throw unknownEncoding(encoding);
  }
}

function decode(text: string, encoding: string): Uint8Array {
  switch (encoding.toLowerCase()) {
    case 'hex':
      return parseHex(text);
    case 'base64': {
      const digits = text.replace(/[ \t\n\r]/g, '');
      if (digits.length % 4 !== 0 || !/^[a-z\d+/]*={0,2}$/i.test(digits))
        throw invalidText(text, BYTEA, 'expected base64', 'invalid_parameter_value');
      return Buffer.from(digits, 'base64');
    }
    case 'base64url': {
      const digits = text.replace(/[ \t\n\r]/g, '');
      const isWhole = digits.endsWith('=') ? digits.length % 4 === 0 : digits.length % 4 !== 1;
      if (!isWhole || !/^[\w+/-]*={0,2}$/.test(digits))
        throw invalidText(text, BYTEA, 'expected base64url', 'invalid_parameter_value');
      return Buffer.from(digits, 'base64url');
    }
    case 'base32hex':
      return fromBase32(text);
    case 'escape':
      return parseEscapedBytes(text);
    default:
      throw unknownEncoding(encoding);
  }
}

const CHARACTER_SETS: ReadonlyMap<string, 'utf8' | 'latin1'> = new Map([
  ['utf8', 'utf8'],
  ['unicode', 'utf8'],
  ['latin1', 'latin1'],
  ['iso88591', 'latin1'],
]);

function bufferEncodingOf(name: string): 'utf8' | 'latin1' {
  const encoding = CHARACTER_SETS.get(name.toLowerCase().replace(/[-_]/g, ''));
  if (encoding) return encoding;
  throw new QuoinError('UNSUPPORTED', `The character set ${quoteText(name)} is not supported. Use 'UTF8' or 'LATIN1'.`);
}

function convertTo(text: string, characterSet: string): Uint8Array {
  const encoding = bufferEncodingOf(characterSet);
  const [stray] = (encoding === 'latin1' && /[^\0-\xff]/u.exec(text)) || [];
  if (stray) throw new QuoinError('untranslatable_character', `LATIN1 has no character ${quoteText(stray)}.`);
  return Buffer.from(text, encoding);
}

function convertFrom(bytes: Uint8Array, characterSet: string): string {
  const encoding = bufferEncodingOf(characterSet);
  const text = Buffer.from(bytes).toString(encoding);
  if (bytes.includes(0) || !Buffer.from(text, encoding).equals(bytes))
    throw new QuoinError('character_not_in_repertoire', `The bytes are not ${encoding.toUpperCase()} text.`);
  return text;
}

const convert = (bytes: Uint8Array, from: string, to: string): Uint8Array => convertTo(convertFrom(bytes, from), to);
const lengthIn = (bytes: Uint8Array, characterSet: string): bigint =>
  BigInt([...convertFrom(bytes, characterSet)].length);

export const ENCODINGS: readonly ScalarFunction[] = [
  scalar('encode', ['bytea', 'text'], TEXT, hosted(encode)),
  scalar('decode', ['text', 'text'], BYTEA, hosted(decode)),
  scalar('convert_to', ['text', 'text'], BYTEA, hosted(convertTo)),
  scalar('convert_from', ['bytea', 'text'], TEXT, hosted(convertFrom)),
  scalar('convert', ['bytea', 'text', 'text'], BYTEA, hosted(convert)),
  scalar('length', ['bytea', 'text'], INTEGER, hosted(lengthIn)),
];
